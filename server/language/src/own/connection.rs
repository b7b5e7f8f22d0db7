//! JSON-RPC with one server process.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use tandem_agent::lock;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio::sync::{mpsc, oneshot};

use crate::one_line;

pub const METHOD_NOT_FOUND: i64 = -32601;
/// Cancelled by either side, or overtaken by a change.
const TRY_AGAIN: [i64; 3] = [-32800, -32801, -32802];
const LARGEST_HEADER: u64 = 8 << 10;
const LARGEST_MESSAGE: usize = 64 << 20;

pub enum Failure {
    Unsupported,
    /// Asking again may work.
    Interrupted,
    Refused(String),
    /// The server has ended.
    Closed,
}

type Waiter = oneshot::Sender<Result<Value, Failure>>;

pub struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    /// `None` once closed.
    waiting: Mutex<Option<HashMap<u64, Waiter>>>,
}

/// Cancels a request whose answer is no longer awaited.
struct Pending<'a>(&'a Connection, u64);

impl Connection {
    /// With the frames to write to the server.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, frames) = mpsc::unbounded_channel();
        (Self { outgoing, next_id: 1.into(), waiting: Mutex::new(Some(HashMap::new())) }, frames)
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let _ = self.outgoing.send(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&self, method: &str, params: Value) {
        let mut message = json!({"method": method});
        message["params"] = params;
        self.send(message);
    }

    pub async fn request(&self, method: &str, params: &Value) -> Result<Value, Failure> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (waiter, answer) = oneshot::channel();
        lock(&self.waiting).as_mut().ok_or(Failure::Closed)?.insert(id, waiter);
        let _pending = Pending(self, id);
        self.send(json!({"id": id, "method": method, "params": params}));
        answer.await.unwrap_or(Err(Failure::Closed))
    }

    pub fn deliver(&self, mut response: Value) {
        let Some(waiter) = response["id"].as_u64().and_then(|id| self.take(id)) else { return };
        let error = response["error"].take();
        let _ = waiter.send(match error["code"].as_i64() {
            _ if error.is_null() => Ok(response["result"].take()),
            Some(METHOD_NOT_FOUND) => Err(Failure::Unsupported),
            Some(code) if TRY_AGAIN.contains(&code) => Err(Failure::Interrupted),
            _ => Err(Failure::Refused(one_line(error["message"].as_str().unwrap_or("?"), 300))),
        });
    }

    pub fn close(&self) {
        lock(&self.waiting).take();
    }

    fn take(&self, id: u64) -> Option<Waiter> {
        lock(&self.waiting).as_mut()?.remove(&id)
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.0.take(self.1).is_some() {
            self.0.notify("$/cancelRequest", json!({"id": self.1}));
        }
    }
}

/// The next message, an object, or `None` at the end. An error says what the server did.
pub async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<Value>, &'static str> {
    const GARBLED: &str = "wrote something that is not LSP";
    let (mut header, mut length) = ((&mut *input).take(LARGEST_HEADER), None);
    let length: usize = loop {
        let mut line = String::new();
        if header.read_line(&mut line).await.map_err(|_| GARBLED)? == 0 {
            return if header.limit() == 0 { Err(GARBLED) } else { Ok(None) };
        }
        // Other lines are passed over: some servers greet on their standard output.
        match (line.to_ascii_lowercase().trim(), length) {
            ("", Some(length)) => break length,
            (line, _) => {
                let value = line.strip_prefix("content-length:");
                length = value.and_then(|value| value.trim().parse().ok()).or(length);
            }
        }
    };
    if length > LARGEST_MESSAGE {
        return Err("sent a message of more than 64 MiB");
    }
    let mut body = vec![0; length];
    if input.read_exact(&mut body).await.is_err() {
        return Ok(None);
    }
    serde_json::from_slice(&body).ok().filter(Value::is_object).map(Some).ok_or(GARBLED)
}
