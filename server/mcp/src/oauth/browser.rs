//! Sends the person's browser to a page, and waits on a loopback port for it to come back.

use std::io;
use std::net::Ipv4Addr;
use std::process::Stdio;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tandem_host::platform;
use tandem_model::key_variables;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

const LARGEST_REQUEST: u64 = 64 * 1024;

pub struct Callback {
    listener: TcpListener,
    pub address: String,
}

pub struct Visit {
    pub url: Url,
    stream: TcpStream,
}

/// The page is also shown to the person, so having no browser is no error.
pub fn open(page: &Url) -> Result<(), &'static str> {
    if !matches!(page.scheme(), "http" | "https") {
        return Err("its sign-in page is not a web address.");
    }
    if let Some(mut command) = platform::browser() {
        command.arg(page.as_str()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        key_variables().iter().for_each(|key| _ = command.env_remove(key));
        let _ = command.spawn();
    }
    Ok(())
}

impl Callback {
    pub async fn listen(port: Option<u16>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await;
        let listener = listener.map_err(|e| io::Error::other(format!("the callback port: {e}")))?;
        // Addresses with a fixed port are registered by hand, and by custom under this name.
        let host = if port.is_some() { "localhost" } else { "127.0.0.1" };
        let address = format!("http://{host}:{}/callback", listener.local_addr()?.port());
        Ok(Self { listener, address })
    }

    /// The request that carries the `state` of `page`. Browsers also open connections that they
    /// never use, and ask for icons.
    pub async fn visit_after(&self, page: &Url) -> io::Result<Visit> {
        let mut reading = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => reading.push(self.read(accepted?.0)),
                Some(visit) = reading.next() => match visit {
                    Some(visit) if value(&visit.url, "state") == value(page, "state") => {
                        return Ok(visit);
                    }
                    Some(stray) => stray.answer(false).await,
                    None => {}
                },
            }
        }
    }

    async fn read(&self, mut stream: TcpStream) -> Option<Visit> {
        let mut lines = BufReader::new((&mut stream).take(LARGEST_REQUEST)).lines();
        let first = lines.next_line().await.ok()??;
        while !lines.next_line().await.ok()??.is_empty() {}
        let url = Url::parse(&self.address).ok()?.join(first.split(' ').nth(1)?).ok()?;
        Some(Visit { url, stream })
    }
}

impl Visit {
    pub fn refusal(&self) -> Option<String> {
        let error = value(&self.url, "error")?;
        Some(format!("it was refused: {}", value(&self.url, "error_description").unwrap_or(error)))
    }

    pub async fn answer(mut self, is_signed_in: bool) {
        let (status, text) = match is_signed_in {
            true => ("200 OK", "Tandem is signed in. You can close this page."),
            false => ("400 Bad Request", "This did not sign Tandem in."),
        };
        let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close");
        let page = format!("{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
        let _ = self.stream.write_all(page.as_bytes()).await;
    }
}

fn value(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
