//! The editor's side of the connection: what it has received, and how it answers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::Sender;

use serde_json::{Value, json};

use super::buffers::{Buffer, Splice};
use super::position::Encoding;
use super::relay::Relay;
use super::setup::Setup;

pub(super) struct Session {
    pub setup: Setup,
    /// The server's capabilities.
    pub capabilities: Value,
    pub encoding: Encoding,
    /// Dropping it closes the server's standard input.
    pub outbox: Option<Sender<Value>>,
    pub buffers: BTreeMap<String, Buffer>,
    /// The parameters of each `didChange` not yet sent.
    pub unreported: Vec<Value>,
    /// Every message from the server, in order.
    pub received: Vec<Value>,
    /// The document edits that changed a buffer.
    pub applied: Vec<Value>,
    /// `Some` while edit requests wait for the test.
    pub held: Option<VecDeque<Value>>,
    pub formatter: Option<fn(&str) -> String>,
    pub save_failure: Option<String>,
    pub holds_saves: bool,
    pub relay: Relay,
    /// The splices that take back the last change of each buffer, in order.
    pub undo: BTreeMap<String, Vec<Splice>>,
    /// Whether the server's standard output has ended.
    pub ended: bool,
    /// Each progress token that was created, and whether its work has begun.
    tokens: BTreeMap<String, bool>,
}

impl Session {
    pub fn new(setup: Setup, outbox: Sender<Value>) -> Self {
        Self {
            setup,
            capabilities: Value::Null,
            encoding: Encoding::Utf16,
            outbox: Some(outbox),
            buffers: BTreeMap::new(),
            unreported: Vec::new(),
            received: Vec::new(),
            applied: Vec::new(),
            held: None,
            formatter: None,
            save_failure: None,
            holds_saves: false,
            relay: Relay::default(),
            undo: BTreeMap::new(),
            ended: false,
            tokens: BTreeMap::new(),
        }
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        if let Some(outbox) = &self.outbox {
            // A server that is gone is noticed by whoever waits for it.
            let _ = outbox.send(message);
        }
    }

    pub fn flush(&mut self) {
        for params in std::mem::take(&mut self.unreported) {
            self.send(json!({"method": "textDocument/didChange", "params": params}));
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.flush();
        self.send(json!({"method": method, "params": params}));
    }

    pub fn respond(&self, id: &Value, result: Value) {
        self.send(json!({"id": id, "result": result}));
    }

    pub fn respond_error(&self, id: &Value, message: &str) {
        self.send(json!({"id": id, "error": {"code": -32603, "message": message}}));
    }

    /// The parameters of each message with this method.
    pub fn params<'s>(&'s self, method: &'s str) -> impl Iterator<Item = &'s Value> {
        let matching = self.received.iter().filter(move |message| message["method"] == method);
        matching.map(|message| &message["params"])
    }

    /// Handles one message. An error is a rule that the server broke.
    pub fn receive(&mut self, message: Value) -> Result<(), String> {
        self.received.push(message.clone());
        let Some(method) = message["method"].as_str() else { return Ok(()) };
        let (id, params) = (&message["id"], &message["params"]);
        match method {
            "window/showMessage" | "window/logMessage" | "textDocument/publishDiagnostics" => {}
            "$/cancelRequest" => {}
            "window/showDocument" => self.respond(id, json!({"success": true})),
            "workspace/applyEdit" => match &mut self.held {
                Some(held) => held.push_back(message),
                None => self.apply_edit(&message)?,
            },
            "window/workDoneProgress/create" if self.setup.progress => {
                self.tokens.insert(params["token"].to_string(), false);
                self.respond(id, Value::Null);
            }
            "$/progress" => self.progress(params)?,
            "tandem/event" | "tandem/showDiff" if self.setup.plugin => {}
            "tandem/diagnostics" if self.setup.plugin => self.relay_diagnostics(message),
            "tandem/languageRequest" if self.setup.plugin => self.relay_request(&message),
            "tandem/save" if self.holds_saves => {}
            "tandem/save" | "tandem/reload" if self.setup.plugin => {
                let answer = match self.save_or_reload(method, params) {
                    Ok(()) => json!({"done": true}),
                    Err(reason) => json!({"done": false, "reason": reason}),
                };
                self.respond(id, answer);
            }
            _ => return Err(format!("the editor's capabilities do not allow {message}")),
        }
        Ok(())
    }

    fn progress(&mut self, params: &Value) -> Result<(), String> {
        let token = params["token"].to_string();
        match (self.tokens.get(&token), params["value"]["kind"].as_str()) {
            (Some(false), Some("begin")) => self.tokens.insert(token, true),
            (Some(true), Some("report")) => None,
            (Some(true), Some("end")) => self.tokens.remove(&token),
            _ => return Err(format!("progress is out of order or has no token: {params}")),
        };
        Ok(())
    }

    fn save_or_reload(&mut self, method: &str, params: &Value) -> Result<(), String> {
        let uri = params["uri"].as_str().unwrap_or_default();
        let buffer = self.buffers.get(uri).ok_or("the buffer is not open")?;
        match (method, &self.save_failure) {
            ("tandem/reload", _) if buffer.modified => return Err("the buffer is modified".into()),
            ("tandem/reload", _) => self.reload(uri),
            (_, Some(reason)) => return Err(reason.clone()),
            _ if params["version"].as_i64() < Some(buffer.version) => {
                return Err("the buffer has changed".into());
            }
            _ => self.save(uri),
        }
        Ok(())
    }
}
