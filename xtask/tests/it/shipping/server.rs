//! A static web server on loopback, which can be made to misbehave.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// It ignores `Range`.
    NoRanges,
    /// It answers `Range` with this status.
    RefusesRanges(u16),
    /// It hangs up on `Range`.
    DropsRanges,
    /// It starts a range this many bytes away from where it was asked to, and says so.
    ShiftsRanges(i64),
    /// It calls the whole file a partial answer, and does not say where that starts.
    MislabelsRanges,
    /// It answers `Range` with these bytes of the file, whichever were asked for.
    FixesRanges(u64, u64),
    /// It answers `Range` with the right headers, and hangs up.
    CutsRanges,
    /// It sends the range, and calls it the whole file.
    CallsRangesWhole,
    /// It answers `Range` with a short page.
    PageForRanges,
    /// It answers everything with a short page.
    Page,
    /// It sends zeros for as long as they are taken, up to a gigabyte.
    Endless,
    /// It sends the headers and falls silent.
    Stall,
    /// It sends a byte every tenth of a second.
    Trickle,
    /// It hangs up after this many bytes.
    Cut(u64),
    /// It answers 503 once.
    BusyOnce,
}

#[derive(Default)]
struct Shared {
    /// The fault, and the end of the names that it applies to.
    fault: Option<(Fault, &'static str)>,
    requests: Vec<String>,
}

pub struct Server {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
}

impl Server {
    pub fn start(dir: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            shared: Arc::default(),
        };
        let shared = server.shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (dir, shared) = (dir.clone(), shared.clone());
                std::thread::spawn(move || serve(&stream, &dir, &shared));
            }
        });
        server
    }

    pub fn fail(&self, fault: Fault, names: &'static str) {
        self.shared.lock().unwrap().fault = Some((fault, names));
    }

    /// The requests since the last call, each as its first line and its range.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().unwrap().requests)
    }
}

fn serve(mut stream: &TcpStream, dir: &Path, shared: &Mutex<Shared>) -> io::Result<()> {
    let head: Vec<String> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let Some(first) = head.first() else { return Ok(()) };
    let range = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("range: bytes=").map(str::to_owned));
    let target = first.split(' ').nth(1).unwrap_or_default();
    let fault = {
        let mut shared = shared.lock().unwrap();
        shared.requests.push(format!("{first} {}", range.as_deref().unwrap_or("")));
        let fault = shared
            .fault
            .filter(|(_, names)| target.ends_with(names))
            .map_or(Fault::None, |(fault, _)| fault);
        shared.fault.take_if(|_| fault == Fault::BusyOnce);
        fault
    };
    // As a proxy, it tunnels to itself, whatever address was asked for.
    if first.starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return serve(stream, dir, shared);
    }
    let path = target
        .strip_prefix("http://")
        .and_then(|rest| rest.split_once('/'))
        .map_or(&target[1..], |(_, path)| path);
    let mut respond = |status: &str, more: String| {
        write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n{more}\r\n")
    };
    let page = if target.ends_with('/') { "index.html" } else { "" };
    let Ok(mut file) = std::fs::File::open(dir.join(format!("{path}{page}"))) else {
        return respond("404 Not Found", "Content-Length: 0\r\n".into());
    };
    let size = file.metadata()?.len();
    match fault {
        Fault::RefusesRanges(status) if range.is_some() => {
            return respond(&format!("{status} No"), "Content-Length: 0\r\n".into());
        }
        Fault::DropsRanges if range.is_some() => return Ok(()),
        Fault::Page | Fault::PageForRanges if range.is_some() || fault == Fault::Page => {
            respond("200 OK", String::new())?;
            return stream.write_all(b"<html>Sign in</html>");
        }
        _ => {}
    }
    let range = range.filter(|_| fault != Fault::NoRanges).map(|range| {
        let (start, last) = range.split_once('-').unwrap();
        (start.parse::<u64>().unwrap(), last.parse().map_or(size, |last: u64| size.min(last + 1)))
    });
    let (start, end) = match (range, fault) {
        (Some((start, end)), Fault::ShiftsRanges(by)) => (start.saturating_add_signed(by), end),
        (Some(_), Fault::FixesRanges(start, end)) => (start, end),
        (None, _) | (_, Fault::MislabelsRanges) => (0, size),
        (Some(range), _) => range,
    };
    let range = range.filter(|_| fault != Fault::CallsRangesWhole);
    let status = if range.is_some() { "206 Partial Content" } else { "200 OK" };
    let mut headers = format!("Content-Length: {}\r\n", end.saturating_sub(start));
    if range.is_some() && fault != Fault::MislabelsRanges {
        headers += &format!("Content-Range: bytes {start}-{}/{size}\r\n", end.saturating_sub(1));
    }
    match fault {
        Fault::BusyOnce => {
            return respond("503 Service Unavailable", "Content-Length: 0\r\n".into());
        }
        Fault::Endless => respond(status, String::new())?,
        _ => respond(status, headers)?,
    }
    file.seek(SeekFrom::Start(start))?;
    let mut body = file.take(end.saturating_sub(start));
    match fault {
        Fault::Endless => drop(io::copy(&mut io::repeat(0).take(1 << 30), &mut stream)?),
        // This returns when the client gives up.
        Fault::Stall => drop(stream.read(&mut [0])?),
        Fault::Trickle => {
            while io::copy(&mut body.by_ref().take(1), &mut stream)? > 0 {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Fault::CutsRanges if range.is_some() => {}
        Fault::Cut(bytes) => drop(io::copy(&mut body.take(bytes), &mut stream)?),
        _ => drop(io::copy(&mut body, &mut stream)?),
    }
    Ok(())
}
