//! A web server, which can also stand for a proxy or a search service.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;
use tandem_harness::{Project, Reply};

pub struct Site {
    pub port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `answer` takes the request's target. At `/endless`, text follows until the client hangs up.
    pub fn start(mut answer: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), heads: Arc::default() };
        let heads = site.heads.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let target = head.split(' ').nth(1).unwrap_or_default().to_owned();
                heads.lock().unwrap().push(head);
                let _ = stream.write_all(&answer(&target));
                while target == "/endless" && stream.write_all(&[b'x'; 65_536]).is_ok() {}
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Of the requests so far.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

/// `head` is the status, and any headers on further lines.
pub fn answer(head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("HTTP/1.1 {}\r\nconnection: close\r\n\r\n", head.replace('\n', "\r\n"));
    [head.as_bytes(), body.as_ref()].concat()
}

pub fn typed(kind: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    answer(&format!("200 OK\ncontent-type: {kind}"), body)
}

pub fn redirect(to: &str) -> Vec<u8> {
    answer(&format!("302 Found\nlocation: {to}\nset-cookie: id=1"), "")
}

pub fn fetch(url: &str) -> Reply {
    Reply::call("WebFetch", json!({"url": url}))
}

pub fn allow(project: &Project, hosts: &[&str]) {
    let rules: Vec<_> = hosts.iter().map(|host| format!("WebFetch(domain:{host})")).collect();
    project.settings(json!({"permissions": {"allow": rules}}));
}
