//! Just enough of an HTTP server to misbehave on purpose: one request a connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Take, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

pub struct Request {
    pub method: String,
    /// The path with its query.
    pub target: String,
    pub path: String,
    headers: BTreeMap<String, String>,
    pub body: Take<BufReader<TcpStream>>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// Passes the request on as it is to the server at `HOST:PORT`, and gives that one's answer.
    pub fn forward(&mut self, server: &str) -> io::Result<Response> {
        let mut head = format!("{} {} HTTP/1.0\r\n", self.method, self.target);
        for (name, value) in self.headers.iter().filter(|(name, _)| *name != "connection") {
            head += &format!("{name}: {value}\r\n");
        }
        let mut whole = format!("{head}\r\n").into_bytes();
        self.body.read_to_end(&mut whole)?;
        let mut stream = TcpStream::connect(server)?;
        // A server that refuses a request may hang up without reading all of it.
        let _ = stream.write_all(&whole);

        let mut reader = BufReader::new(stream);
        let mut answer = String::new();
        let mut length = u64::MAX;
        for line in
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty())
        {
            if let Some(value) = line.strip_prefix("Content-Length: ") {
                length = value.parse().unwrap();
            }
            answer += &format!("{line}\r\n");
        }
        if self.method == "HEAD" || answer.starts_with("HTTP/1.0 204") {
            length = 0;
        }
        let mut answer = format!("{answer}connection: close\r\n\r\n").into_bytes();
        reader.take(length).read_to_end(&mut answer)?;
        Ok(Response { is_whole: true, ..Response::new(0, answer) })
    }

    pub fn query(&self, name: &str) -> &str {
        let mut pairs = self.target.split(['?', '&']).filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }
}

pub struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// Whether the body is all that is sent, as it has a head of its own.
    is_whole: bool,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: String::new(), body: body.into(), is_whole: false }
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::new(status, body.to_string())
    }

    pub fn header(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

/// Serves on loopback, and gives the address. If `handler` gives nothing, it hangs up.
pub fn listen(
    handler: impl Fn(&mut Request) -> Option<Response> + Send + Sync + 'static,
) -> String {
    let (listener, handler) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handler));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handler = handler.clone();
            std::thread::spawn(move || serve(stream, &*handler));
        }
    });
    url
}

fn serve(
    mut stream: TcpStream,
    handler: &dyn Fn(&mut Request) -> Option<Response>,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let words: Vec<&str> = head.iter().take(1).flat_map(|line| line.split(' ')).collect();
    let &[method, target, _] = words.as_slice() else { return Ok(()) };
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<String, String> =
        headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let body =
        reader.take(headers.get("content-length").map_or(0, |length| length.parse().unwrap()));
    let path = percent_decode_str(target.split('?').next().unwrap()).decode_utf8_lossy().into();
    let Some(Response { status, headers, body, is_whole }) =
        handler(&mut Request { method: method.into(), target: target.into(), path, headers, body })
    else {
        return Ok(());
    };
    if is_whole {
        return stream.write_all(&body);
    }
    let head = format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat())
}
