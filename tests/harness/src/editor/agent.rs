//! Using the agent from the editor: commands, events, diagnostics and code actions.

use serde_json::{Value, json};

use super::Editor;
use super::session::Session;

impl Editor<'_> {
    #[track_caller]
    pub fn execute(&self, command: &str, arguments: Value) -> Result<Value, String> {
        let params = json!({"command": command, "arguments": arguments});
        self.request("workspace/executeCommand", params)
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) {
        self.command("tandem.prompt", json!([text]));
    }

    #[track_caller]
    pub fn prompt_with(&self, text: &str, options: Value) {
        self.command("tandem.prompt", json!([text, options]));
    }

    #[track_caller]
    pub fn cancel(&self) {
        self.command("tandem.cancel", json!([]));
    }

    /// Answers an `approval` event with one of its choices.
    #[track_caller]
    pub fn approve(&self, approval: &Value, choice: &str) {
        self.command("tandem.approve", json!([approval["id"], choice]));
    }

    #[track_caller]
    pub fn reject(&self, approval: &Value, comment: &str) {
        self.command("tandem.reject", json!([approval["id"], comment]));
    }

    /// The events of one type so far. Only a plugin gets events.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.received("tandem/event").into_iter().filter(|event| event["type"] == kind).collect()
    }

    /// Waits for the first event of this type that the test has not yet taken.
    #[track_caller]
    pub fn next_event(&self, kind: &str) -> Value {
        self.next(&format!("the event {kind}"), "tandem/event", |event| event["type"] == kind)
    }

    /// Whether [`Self::next_event`] would return at once.
    pub fn has_next_event(&self, kind: &str) -> bool {
        let taken = self.taken.borrow().get(&format!("the event {kind}")).copied().unwrap_or(0);
        self.session.with(|session| {
            session.params("tandem/event").filter(|event| event["type"] == kind).count() > taken
        })
    }

    /// Waits for the next end of a turn. With a plugin its reason must be `done`; without one, all
    /// that an editor sees is the end of the progress.
    #[track_caller]
    pub fn finish_turn(&self) {
        if self.session.with(|session| session.setup.plugin) {
            let ended = self.next_event("turnEnded");
            assert_eq!(ended["reason"], "done", "{ended}");
        } else {
            self.next("the end of progress", "$/progress", |p| p["value"]["kind"] == "end");
        }
    }

    /// Waits until the person has been shown `text`, in a notice or by `window/showMessage`.
    #[track_caller]
    pub fn wait_for_notice(&self, text: &str) -> String {
        self.wait(&format!("a notice with {text:?}"), |session| {
            let notices = session.params("tandem/event").filter(|event| event["type"] == "notice");
            let messages = session.params("window/showMessage").map(|shown| &shown["message"]);
            let mut shown = notices.map(|notice| &notice["text"]).chain(messages);
            shown.find_map(|shown| Some(shown.as_str().filter(|s| s.contains(text))?.to_owned()))
        })
    }

    /// Waits until a file has a diagnostic, and returns the first.
    #[track_caller]
    pub fn diagnostic(&self, name: &str) -> Value {
        let uri = self.project.uri(name);
        let what = format!("a diagnostic in {name}");
        self.wait(&what, |session| diagnostics(session, &uri).first().cloned())
    }

    /// Waits until a file has exactly `count` diagnostics, and returns them.
    #[track_caller]
    pub fn diagnostics(&self, name: &str, count: usize) -> Vec<Value> {
        let uri = self.project.uri(name);
        self.wait(&format!("{count} diagnostics in {name}"), |session| {
            Some(diagnostics(session, &uri).to_vec()).filter(|all| all.len() == count)
        })
    }

    /// Does something, and waits for the first notice or `window/showMessage` after that.
    #[track_caller]
    pub fn notice_after(&self, act: impl FnOnce()) -> String {
        let start = self.session.with(|session| session.received.len());
        act();
        self.wait("a notice", |session| {
            session.received[start..].iter().find_map(|message| {
                let (params, method) = (&message["params"], &message["method"]);
                let is_notice = method == "tandem/event" && params["type"] == "notice";
                let is_message = method == "window/showMessage" && !session.setup.plugin;
                let text = &params[if is_notice { "text" } else { "message" }];
                Some(text.as_str().filter(|_| is_notice || is_message)?.to_owned())
            })
        })
    }

    #[track_caller]
    pub fn wait_for_no_diagnostics(&self, name: &str) {
        let uri = self.project.uri(name);
        let what = format!("the diagnostics of {name} to clear");
        self.wait(&what, |session| diagnostics(session, &uri).is_empty().then_some(()));
    }

    /// The code actions with the cursor at the start of a file.
    #[track_caller]
    pub fn code_actions(&self, name: &str) -> Vec<Value> {
        self.code_actions_in(name, self.range_of(name, ""), json!({"diagnostics": []}))
    }

    #[track_caller]
    pub fn code_actions_in(&self, name: &str, range: Value, context: Value) -> Vec<Value> {
        let params = json!({
            "textDocument": {"uri": self.project.uri(name)},
            "range": range,
            "context": context,
        });
        let actions = self.request("textDocument/codeAction", params).expect("codeAction failed");
        actions.as_array().cloned().unwrap_or_default()
    }

    /// Runs the first code action whose title begins with `title`.
    #[track_caller]
    pub fn pick_action(&self, name: &str, title: &str) {
        self.pick(&self.code_actions(name), title);
    }

    /// Runs the first of `actions` whose title begins with `title`.
    #[track_caller]
    pub fn pick(&self, actions: &[Value], title: &str) {
        let fits = |action: &&Value| action["title"].as_str().is_some_and(|t| t.starts_with(title));
        let Some(action) = actions.iter().find(fits) else { panic!("no {title:?} in {actions:?}") };
        let command = action["command"]["command"].as_str().expect("the action has a command");
        self.command(command, action["command"]["arguments"].clone());
    }

    #[track_caller]
    fn command(&self, command: &str, arguments: Value) {
        let declared = &self.capabilities()["executeCommandProvider"]["commands"];
        let is_declared = declared.as_array().is_some_and(|all| all.contains(&command.into()));
        assert!(is_declared, "the server does not declare {command}");
        if let Err(message) = self.execute(command, arguments) {
            panic!("{command} failed: {message}");
        }
    }
}

fn diagnostics<'s>(session: &'s Session, uri: &str) -> &'s [Value] {
    let published = session.params("textDocument/publishDiagnostics");
    let latest = published.filter(|params| params["uri"] == uri).last();
    latest.and_then(|params| params["diagnostics"].as_array()).map_or(&[], Vec::as_slice)
}
