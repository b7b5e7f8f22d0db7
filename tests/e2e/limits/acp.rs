//! An ACP client that talks nonsense, or answers wrongly or never.

use tandem_harness::Request;

use super::wire::{Wire, error};
use super::*;

const READ: &str = "fs/read_text_file";
const WRITE: &str = "fs/write_text_file";
const PERMISSION: &str = "session/request_permission";

struct Client<'a> {
    project: &'a Project,
    wire: Wire,
    session: Value,
}

impl<'a> Client<'a> {
    fn start(project: &'a Project, mode: &str) -> Self {
        project.write("a.txt", "one\n");
        project.settings(json!({"permissions": {"defaultMode": mode}}));
        let mut wire = Wire::start(project, "acp");
        wire.answers[READ] = json!({"error": {"code": -32002, "message": "no such file"}});
        let fs = json!({"readTextFile": true, "writeTextFile": true});
        let capabilities = json!({"fs": fs, "elicitation": {"form": {}}});
        wire.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        let opened = wire.call("session/new", json!({"cwd": project.root(), "mcpServers": []}));
        Self { project, wire, session: opened["result"]["sessionId"].clone() }
    }

    fn prompting(&self, text: &str) -> Value {
        let params = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": text}]});
        json!({"id": "turn", "method": "session/prompt", "params": params})
    }

    #[track_caller]
    fn turn(&mut self, replies: impl IntoIterator<Item = Reply>) -> Request {
        self.project.model.script(replies.into_iter().chain([done()]));
        self.wire.send(self.prompting("Go."));
        self.finish("end_turn")
    }

    #[track_caller]
    fn finish(&mut self, reason: &str) -> Request {
        assert_eq!(self.wire.response("turn")["result"]["stopReason"], reason);
        self.project.model.last_request()
    }

    /// Has the next request for `a.txt` that is of this method, and no other, go unanswered.
    #[track_caller]
    fn hold(&mut self, method: &str, replies: impl IntoIterator<Item = Reply>) -> Value {
        let usual = self.wire.answers.as_object_mut().unwrap().remove(method);
        self.project.model.script(replies);
        self.wire.left.clear();
        self.wire.send(self.prompting("Go."));
        let usual = usual.unwrap_or(json!({"result": {}}));
        loop {
            let request = self.wire.request(method);
            if string(&request["params"]["path"]).ends_with("a.txt") {
                self.wire.answers[method] = usual;
                return request;
            }
            self.wire.reply(&request, usual.clone());
        }
    }

    fn cancel(&self) {
        self.wire.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
    }
}

fn edit() -> Reply {
    Reply::edit("a.txt", "one", "two")
}

#[test]
fn a_message_that_cannot_be_read_costs_only_itself() {
    let project = project();
    let mut client = Client::start(&project, BYPASS);
    let prompt = client.prompting("HERE");
    let wire = &mut client.wire;
    for nonsense in ["{not json", "[1]", "7"] {
        wire.frame(&[nonsense]);
        error(&wire.response(Value::Null));
    }
    wire.frame(&[r#"{"id": 1, "method": "session/new", "params": "#, &nested(100_000), "}"]);
    assert_has(error(&wire.response(1)), &["recursion limit"]);
    wire.send_huge(prompt.clone());
    assert_has(error(&wire.response("turn")), &["larger than 128 MiB"]);
    wire.send_with(prompt.clone(), &["x".repeat(8 * MIB + 1)]);
    assert_has(error(&wire.response("turn")), &["larger than 8 MiB"]);
    wire.send(json!({"id": 99, "result": "never asked for"}));

    project.model.script([done()]);
    wire.send_with(prompt, &[br"half \ud83d stray ".as_slice(), b"\xff"]);
    assert_has(&client.finish("end_turn").user_text(), &["half \u{fffd} stray ?"]);
    assert_eq!(client.wire.hang_up(), Some(0));
}

#[test]
fn a_wrong_answer_about_a_file_never_costs_unsaved_text() {
    let project = project();
    let mut client = Client::start(&project, BYPASS);
    client.wire.answers[READ] = json!({"result": {"content": 7}});
    assert_eq!(client.turn([Reply::read("a.txt")]).result().ok(), "1\tone");

    client.wire.answers[READ] = json!({"result": {"content": "one\ntyped\n"}});
    for (answer, cause) in [
        (json!({"result": {}}), "has not shown it"),
        (json!({"error": "locked"}), "the editor refused (locked)"),
    ] {
        client.wire.answers[WRITE] = answer;
        assert_has(client.turn([edit()]).result().error(), &[cause]);
    }
    for answer in
        [json!({"result": {"content": 7}}), json!({"error": {"code": 1, "message": "busy"}})]
    {
        client.wire.answers[READ] = answer;
        assert_has(client.turn([edit()]).result().error(), &["the editor refused"]);
    }
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn a_cancel_ends_the_wait_for_a_file_and_a_late_answer_does_no_harm() {
    let project = project();
    let mut client = Client::start(&project, BYPASS);
    let read = client.hold(READ, [Reply::read("a.txt")]);
    client.cancel();
    client.finish("cancelled");
    client.wire.reply(&read, json!({"result": {"content": "late\n"}}));

    client.wire.answers[READ] = json!({"result": {"content": "one\n"}});
    let write = client.hold(WRITE, [edit()]);
    client.cancel();
    client.finish("cancelled");
    client.wire.reply(&write, json!({"result": {}}));
    let told = client.turn([]).told();
    assert_has(&told, &["has not shown it"]);
    assert_lacks(&told, &["1\tlate"]);
    assert_eq!(project.read("a.txt"), "one\n");

    client.hold(WRITE, [edit()]);
    assert_eq!(client.wire.hang_up(), Some(0));
}

#[test]
fn a_wrong_answer_to_a_question_allows_nothing() {
    let project = project();
    let mut client = Client::start(&project, "default");
    for answer in [json!({"result": "allow"}), json!({}), json!({"error": {"message": "no view"}})]
    {
        client.wire.answers[PERMISSION] = answer;
        assert_has(client.turn([Reply::write("b.txt", "new")]).result().error(), &["Denied"]);
        client.wire.hear("counts as a denial");
    }
    assert!(!project.exists("b.txt"));

    let outcome = json!({"outcome": "selected", "optionId": "write"});
    client.wire.answers[PERMISSION] = json!({"result": {"outcome": outcome}});
    client.wire.answers["elicitation/create"] = json!({"result": 7});
    let questions = json!({"questions": [{"question": "Which?", "options": [{"label": "This"}]}]});
    client.turn([Reply::call("AskUserQuestion", questions)]).result().error();
    client.wire.hear("counts as a denial");
}
