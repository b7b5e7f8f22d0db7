//! An editor that checks nothing and can send anything, for LSP and ACP.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};

use tandem_harness::{PATIENCE, eventually};

use super::*;

pub struct Wire {
    server: Child,
    is_lsp: bool,
    /// Nothing is read but in [`Self::next`].
    incoming: Receiver<Value>,
    /// What has come, and has not been taken.
    pub left: Vec<Value>,
    /// By method, the fields of its answers.
    pub answers: Value,
}

impl Wire {
    pub fn start(project: &Project, protocol: &str) -> Self {
        let mut command = capped(project, protocol);
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (mut output, is_lsp) =
            (BufReader::new(server.stdout.take().unwrap()), protocol == "lsp");
        let (sender, incoming) = sync_channel(0);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output, is_lsp)).try_for_each(|one| sender.send(one))
        });
        Self { server, is_lsp, incoming, left: Vec::new(), answers: json!({}) }
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_ref().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// One message, made of these parts.
    pub fn frame(&self, parts: &[impl AsRef<[u8]>]) {
        let length: usize = parts.iter().map(|part| part.as_ref().len()).sum();
        self.write(if self.is_lsp {
            format!("Content-Length: {length}\r\n\r\n")
        } else {
            "".into()
        });
        parts.iter().for_each(|part| self.write(part));
        self.write(if self.is_lsp { "" } else { "\n" });
    }

    pub fn send(&self, message: Value) {
        self.send_with(message, &[] as &[&str]);
    }

    /// With `parts` in the place of the word HERE.
    pub fn send_with(&self, mut message: Value, parts: &[impl AsRef<[u8]>]) {
        message["jsonrpc"] = "2.0".into();
        let json = message.to_string();
        let (start, end) = json.split_once("HERE").unwrap_or((&json, ""));
        let parts = parts.iter().map(AsRef::as_ref);
        self.frame(&Vec::from_iter(
            [start.as_bytes()].into_iter().chain(parts).chain([end.as_bytes()]),
        ));
    }

    /// With more text in that place than the server may hold.
    pub fn send_huge(&self, message: Value) {
        self.send_with(message, &[&"x".repeat(MIB); MOST_MEMORY / MIB]);
    }

    pub fn reply(&self, request: &Value, mut fields: Value) {
        fields["id"] = request["id"].clone();
        self.send(fields);
    }

    #[track_caller]
    pub fn next(&mut self, what: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.left.iter().position(&is_it) {
                return self.left.remove(at);
            }
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else {
                panic!("gave up waiting for {what}, after {:.5000}", json!(self.left).to_string());
            };
            if let Some(fields) = message["method"].as_str().and_then(|name| self.answers.get(name))
            {
                self.reply(&message, fields.clone());
            }
            self.left.push(message);
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str) -> Value {
        self.next(method, |message| message["method"] == method)
    }

    #[track_caller]
    pub fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.next("a response", |message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": method, "method": method, "params": params}));
        self.response(method)
    }

    /// Waits for a message that holds the words.
    #[track_caller]
    pub fn hear(&mut self, words: &str) -> String {
        self.next(words, |message| message.to_string().contains(words)).to_string()
    }

    /// Closes the server's input, and returns its exit status.
    #[track_caller]
    pub fn hang_up(&mut self) -> Option<i32> {
        self.server.stdin = None;
        self.exit_code()
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the server to exit", || self.server.try_wait().unwrap()).code()
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn read(output: &mut BufReader<ChildStdout>, is_lsp: bool) -> Option<Value> {
    let line = output.lines().next()?.ok()?;
    if !is_lsp {
        return serde_json::from_str(&line).ok();
    }
    let length: u64 = line.strip_prefix("Content-Length: ")?.parse().ok()?;
    serde_json::from_reader(output.take(length + 2)).ok()
}

#[track_caller]
pub fn error(response: &Value) -> &str {
    string(&response["error"]["message"])
}
