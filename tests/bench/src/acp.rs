//! An ACP client with no capabilities, in a mode in which it is asked nothing.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use tandem_harness::{PATIENCE, Project};

use crate::BYPASS;

pub struct Acp {
    server: Child,
    messages: Receiver<Value>,
    session: Value,
}

impl Acp {
    pub fn start(project: &Project) -> Self {
        let mut tandem = project.tandem();
        let server = tandem.arg("acp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = server.expect("it starts");
        let output = BufReader::new(server.stdout.take().expect("piped")).lines();
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let parse = |line: String| serde_json::from_str(&line).expect("JSON");
            output.map_while(Result::ok).map(parse).try_for_each(|message| sender.send(message))
        });
        let mut acp = Self { server, messages, session: Value::Null };
        acp.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
        let mut made = acp.call("session/new", json!({"cwd": project.root(), "mcpServers": []}));
        acp.session = made["sessionId"].take();
        acp.call("session/set_mode", json!({"sessionId": acp.session, "modeId": BYPASS}));
        acp
    }

    pub fn server_id(&self) -> u32 {
        self.server.id()
    }

    pub fn prompt(&mut self, text: &str) {
        let prompt = [json!({"type": "text", "text": text})];
        self.send("session/prompt", json!({"sessionId": self.session, "prompt": prompt}));
    }

    /// Waits for the prompt's end, and returns the updates before it.
    pub fn finish_turn(&self) -> Vec<Value> {
        let (updates, answer) = self.answer();
        assert_eq!(answer["stopReason"], "end_turn");
        updates
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.answer().1
    }

    fn send(&mut self, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(self.server.stdin.as_mut().expect("piped"), "{request}").expect("it listens");
    }

    fn answer(&self) -> (Vec<Value>, Value) {
        let mut updates = Vec::new();
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("an answer");
            if message["method"].is_null() {
                assert!(message["error"].is_null(), "{message}");
                return (updates, message["result"].take());
            }
            updates.push(message);
        }
    }
}

impl Drop for Acp {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
