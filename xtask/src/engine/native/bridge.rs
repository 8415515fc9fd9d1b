//! Lets ccache keep its entries in the shared cache, through a server on loopback.
//!
//! ccache speaks neither HTTPS nor S3, and would pass the store's credentials on to every compiler.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fatship_packaging::Digest;

use crate::cache::entry::Blob;
use crate::cache::key_of;
use crate::cache::remote::{MAX_OBJECT_BYTES, Remote};

const MAX_HEAD_BYTES: u64 = 8 << 10;
const MAX_HEADERS: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Serves while `work` runs, which is given the server's address. Without a port to be had, it gets none.
pub fn serve<T>(remote: &Remote, work: impl FnOnce(Option<String>) -> T) -> T {
    let listen = || {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
        // Other users of this machine can reach the port, but do not know this path.
        let mut random = [0; 32];
        getrandom::fill(&mut random).ok()?;
        Some((listener.local_addr().ok()?, listener, format!("/{}/", Digest(random))))
    };
    let Some((address, listener, prefix)) = listen() else { return work(None) };
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for stream in
                listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst)).flatten()
            {
                // ccache takes a connection that is closed without an answer for a miss.
                scope.spawn(|| _ = answer(stream, &prefix, remote));
            }
        });
        let _stop = Stop { is_over: &is_over, address };
        work(Some(format!("http://{address}{prefix}")))
    })
}

/// Ends the server when it is dropped, so that a panic ends it too.
struct Stop<'a> {
    is_over: &'a AtomicBool,
    address: SocketAddr,
}

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        // This wakes the listener.
        let _ = TcpStream::connect(self.address);
    }
}

/// Answers one request: GET, HEAD or PUT of an entry.
fn answer(mut stream: TcpStream, prefix: &str, remote: &Remote) -> Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let mut input = BufReader::new(&stream).take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        ensure!(input.read_until(b'\n', &mut head)? > 0, "the request breaks off");
    }
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head)?;
    let name = request.path.and_then(|path| path.strip_prefix(prefix)).context("a wrong path")?;
    let key = key_of(&("ccache", name))?;

    let body = match request.method {
        Some("GET") => remote.entry(key).and_then(|blob| remote.object(blob)),
        Some("HEAD") => {
            remote.entry(key).filter(|blob| remote.has_object(*blob)).map(|_| Vec::new())
        }
        Some("PUT") => {
            let length = content_length(request.headers).context("no length")?;
            let mut bytes = Vec::new();
            input.set_limit(length.min(MAX_OBJECT_BYTES));
            input.read_to_end(&mut bytes)?;
            if bytes.len() as u64 == length && remote.put_object(&bytes) {
                remote.put_entry(key, &Blob::of(&bytes));
            }
            Some(Vec::new())
        }
        _ => None,
    };
    let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
    let body = body.unwrap_or_default();
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
    Ok(stream.write_all(&[head.as_bytes(), &body].concat())?)
}

fn content_length(headers: &[httparse::Header]) -> Option<u64> {
    let header =
        headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"))?;
    str::from_utf8(header.value).ok()?.parse().ok()
}
