//! Just enough HTTP/1.1: one request a connection, answered whole or in chunks.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

pub(super) struct Connection(TcpStream);

pub(super) struct Received {
    /// The method and the path, such as `POST /v1/messages`.
    pub target: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Received {
    /// The target without its query.
    pub fn route(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }
}

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    pub fn receive(&mut self) -> io::Result<Received> {
        let mut reader = BufReader::new(&self.0);
        let mut next_line = || {
            let mut line = String::new();
            reader.read_line(&mut line)?;
            line.strip_suffix("\r\n").map(str::to_owned).ok_or(io::Error::other("cut short"))
        };
        let target = next_line()?.trim_end_matches(" HTTP/1.1").to_owned();
        let mut headers = BTreeMap::new();
        while let Some((name, value)) = next_line()?.split_once(':') {
            headers.insert(name.to_lowercase(), value.trim().to_owned());
        }
        let length = headers.get("content-length").and_then(|length| length.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        Ok(Received { target, headers, body })
    }

    pub fn respond(
        &mut self,
        status: u16,
        headers: &[String],
        json: impl AsRef<[u8]>,
    ) -> io::Result<()> {
        let json = json.as_ref();
        let framing = format!("content-type: application/json\r\ncontent-length: {}", json.len());
        self.head(status, &[headers, &[framing]].concat())?;
        self.0.write_all(json)
    }

    pub fn start_stream(&mut self) -> io::Result<()> {
        self.head(200, &["content-type: text/event-stream\r\ntransfer-encoding: chunked".into()])
    }

    /// Sends one chunk. An empty one ends the body.
    pub fn chunk(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
    }

    /// Watches the connection for a few milliseconds.
    pub fn hangs_up_soon(&mut self) -> bool {
        let _ = self.0.set_read_timeout(Some(Duration::from_millis(5)));
        let waiting = [ErrorKind::WouldBlock, ErrorKind::TimedOut, ErrorKind::Interrupted];
        match self.0.read(&mut [0]) {
            Ok(length) => length == 0,
            Err(error) => !waiting.contains(&error.kind()),
        }
    }

    fn head(&mut self, status: u16, headers: &[String]) -> io::Result<()> {
        let headers = headers.join("\r\n");
        let head = format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{headers}\r\n\r\n");
        self.0.write_all(head.as_bytes())
    }
}
