//! Drives `client.js`, and keeps all that it has told.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};
use tandem_harness::{PATIENCE, Project, Reply, Request};

use crate::scenario::{done, string};

pub struct Client<'a> {
    project: &'a Project,
    node: Child,
    lines: Receiver<Value>,
    told: RefCell<Vec<Value>>,
    requests: Cell<u64>,
    questions: Cell<u64>,
}

pub struct Session<'a> {
    client: &'a Client<'a>,
    pub id: String,
}

/// Something in `.tools`.
pub fn installed(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools").join(name);
    assert!(path.exists(), "{name} is missing: tests/run installs it");
    path.to_string_lossy().into()
}

impl<'a> Client<'a> {
    /// An editor that offers its files and forms.
    pub fn start(project: &'a Project) -> Self {
        Self::with_habits(project, json!({}))
    }

    pub fn with_habits(project: &'a Project, habits: Value) -> Self {
        let fs = json!({"readTextFile": true, "writeTextFile": true});
        Self::launch(project, json!({"fs": fs, "elicitation": {"form": {}}}), habits)
    }

    pub fn launch(project: &'a Project, capabilities: Value, habits: Value) -> Self {
        let mut node = project.command(installed("acp/node"));
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/acp/client.js"));
        node.arg(project.binary()).arg(habits.to_string()).current_dir(project.home());
        node.env("NODE_PATH", installed("acp/node_modules"));
        let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(node.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let (told, requests, questions) = Default::default();
        let client = Self { project, node, lines, told, requests, questions };
        let hello = json!({"protocolVersion": 1, "clientCapabilities": capabilities});
        assert_eq!(client.call("initialize", hello)["protocolVersion"], 1);
        client
    }

    #[track_caller]
    pub fn wait(&self, what: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(found) = self.told.borrow().iter().find(|line| is_it(line)) {
                return found.clone();
            }
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("gave up waiting for {what}, after {}", json!(*self.told.borrow()));
            };
            assert!(line["fault"].is_null(), "{line}");
            self.told.borrow_mut().push(line);
        }
    }

    pub fn send(&self, method: &str, params: Value) -> u64 {
        let id = self.requests.replace(self.requests.get() + 1);
        let line = json!({"id": id, "method": method, "params": params}).to_string();
        writeln!(self.node.stdin.as_ref().unwrap(), "{line}").unwrap();
        id
    }

    #[track_caller]
    pub fn result(&self, id: u64) -> Value {
        let response = self.wait("a response", |line| line["id"] == id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        self.result(self.send(method, params))
    }

    /// The code and the message.
    #[track_caller]
    pub fn error(&self, id: u64) -> String {
        let response = self.wait("a response", |line| line["id"] == id);
        format!("{} {}", response["error"]["code"], string(&response["error"]["message"]))
    }

    /// What opens a session in the project, with `more`.
    pub fn opening(&self, more: Value) -> Value {
        merged(json!({"cwd": self.project.root(), "mcpServers": []}), more)
    }

    #[track_caller]
    pub fn open(&'a self, more: Value) -> Session<'a> {
        let id = string(&self.call("session/new", self.opening(more))["sessionId"]).to_owned();
        Session { client: self, id }
    }

    #[track_caller]
    pub fn session(&'a self, mode: &str) -> Session<'a> {
        let session = self.open(json!({}));
        self.result(session.send("session/set_mode", json!({"modeId": mode})));
        session
    }

    #[track_caller]
    pub fn load(&'a self, method: &str, id: &str) -> Session<'a> {
        self.call(method, self.opening(json!({"sessionId": id})));
        Session { client: self, id: id.to_owned() }
    }

    /// The parameters of each message of this method so far.
    pub fn heard(&self, method: &str) -> Vec<Value> {
        let told = self.told.borrow();
        told.iter().filter(|line| line["heard"] == method).map(|l| l["params"].clone()).collect()
    }

    /// The next permission request or form.
    #[track_caller]
    pub fn question(&self) -> Value {
        let number = self.questions.replace(self.questions.get() + 1);
        self.wait("a question", |line| line["question"] == number)["params"].clone()
    }

    /// Answers the last [`Self::question`].
    pub fn answer(&self, response: Value) {
        self.call("answer", json!({"question": self.questions.get() - 1, "response": response}));
    }

    pub fn choose(&self, option: &str) {
        self.answer(json!({"outcome": {"outcome": "selected", "optionId": option}}));
    }

    /// Gives a buffer unsaved text.
    pub fn type_in(&self, name: &str, text: &str) {
        self.call("type", json!({"path": self.project.path(name), "text": text}));
    }

    pub fn buffer(&self, name: &str) -> Value {
        self.call("buffer", json!({"path": self.project.path(name)}))
    }

    pub fn pid(&self) -> u32 {
        self.wait("the id", |line| line["pid"].is_u64())["pid"].as_u64().unwrap() as u32
    }

    /// Closes Tandem's input, and sees it end well.
    #[track_caller]
    pub fn quit(&self) {
        self.send("quit", json!({}));
        assert_eq!(self.wait("the exit", |line| line.get("exit").is_some())["exit"], 0);
    }

    pub fn crash(&mut self) {
        self.node.kill().unwrap();
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        let pid = self.told.borrow().first().and_then(|line| line["pid"].as_u64());
        let _ = self.node.kill().and_then(|()| self.node.wait());
        // It must be done with the scratch folder before that goes.
        if let Some(pid) = pid.filter(|_| !std::thread::panicking()) {
            crate::scenario::wait_for_death(pid as u32);
        }
    }
}

impl Session<'_> {
    pub fn send(&self, method: &str, params: Value) -> u64 {
        self.client.send(method, merged(json!({"sessionId": self.id}), params))
    }

    pub fn prompt(&self, text: &str) -> u64 {
        self.send("session/prompt", json!({"prompt": [{"type": "text", "text": text}]}))
    }

    /// Starts a turn of these replies and a last one.
    pub fn begin(&self, replies: impl IntoIterator<Item = Reply>) -> u64 {
        self.client.project.model.script(replies.into_iter().chain([done()]));
        self.prompt("Go.")
    }

    /// Returns the model's last request.
    #[track_caller]
    pub fn finish(&self, prompt: u64) -> Request {
        assert_eq!(self.client.result(prompt)["stopReason"], "end_turn");
        self.client.project.model.last_request()
    }

    #[track_caller]
    pub fn turn(&self, replies: impl IntoIterator<Item = Reply>) -> Request {
        self.finish(self.begin(replies))
    }

    /// Returns what the command says.
    #[track_caller]
    pub fn slash(&self, command: &str) -> String {
        let before = self.text("agent_message_chunk").len();
        assert_eq!(self.client.result(self.prompt(command))["stopReason"], "end_turn");
        self.text("agent_message_chunk").split_off(before)
    }

    pub fn updates(&self, kind: &str) -> Vec<Value> {
        let own = self.client.heard("session/update").into_iter();
        let own = own.filter(|one| one["sessionId"] == self.id).map(|one| one["update"].clone());
        own.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    /// Waits for an update whose JSON holds `text`.
    #[track_caller]
    pub fn update(&self, kind: &str, text: &str) -> Value {
        let is_it = |line: &Value| {
            let (id, update) = (&line["params"]["sessionId"], &line["params"]["update"]);
            *id == self.id && update["sessionUpdate"] == kind && update.to_string().contains(text)
        };
        self.client.wait(text, is_it)["params"]["update"].clone()
    }

    pub fn text(&self, kind: &str) -> String {
        self.updates(kind).iter().map(|chunk| string(&chunk["content"]["text"])).collect()
    }

    /// The tool calls, as their updates have left them.
    pub fn cards(&self) -> Vec<Value> {
        let mut cards = self.updates("tool_call");
        for update in self.updates("tool_call_update") {
            let card = cards.iter_mut().find(|card| card["toolCallId"] == update["toolCallId"]);
            let card = card.expect("an update of a call that was announced");
            *card = merged(card.take(), update);
        }
        cards
    }
}

fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}
