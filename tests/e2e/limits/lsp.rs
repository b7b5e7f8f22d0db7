//! An LSP editor that talks nonsense, or answers wrongly. The agent's `timing` tests have the long
//! waits for one that never answers.

use tandem_harness::Request;

use super::wire::{Wire, error};
use super::*;

const EDIT: &str = "workspace/applyEdit";

fn start(project: &Project, capabilities: Value) -> Wire {
    let mut wire = Wire::start(project, "lsp");
    let settings = json!({"permissions": {"defaultMode": BYPASS}});
    let params = json!({
        "processId": null, "rootUri": project.uri(""), "capabilities": capabilities,
        "initializationOptions": settings,
    });
    assert!(wire.call("initialize", params)["result"].is_object());
    wire.send(json!({"method": "initialized", "params": {}}));
    wire
}

fn plugin(project: &Project) -> Wire {
    let mut wire = start(project, json!({"experimental": {"tandem": {"protocol": 1}}}));
    let report = json!({"unchecked": [project.uri("a.txt")], "notReady": [], "diagnostics": {}});
    wire.answers["tandem/diagnostics"] = json!({"result": report});
    wire
}

/// A plugin with `a.txt` open at version 5.
fn editing(project: &Project) -> Wire {
    project.write("a.txt", "one\nend\n");
    let wire = plugin(project);
    wire.send(opening(project, "one\nend\n"));
    wire
}

fn opening(project: &Project, text: &str) -> Value {
    let document =
        json!({"uri": project.uri("a.txt"), "languageId": "text", "version": 5, "text": text});
    json!({"method": "textDocument/didOpen", "params": {"textDocument": document}})
}

fn range(line: i64, from: u32, to: u32) -> Value {
    json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}})
}

fn change(project: &Project, version: i32, range: Value, text: &str) -> Value {
    let document = json!({"uri": project.uri("a.txt"), "version": version});
    let params =
        json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]});
    json!({"method": "textDocument/didChange", "params": params})
}

fn command(name: &str, arguments: Value) -> Value {
    json!({"command": name, "arguments": arguments})
}

fn prompting(arguments: Value) -> Value {
    let params = command("tandem.prompt", arguments);
    json!({"method": "workspace/executeCommand", "params": params, "id": 1})
}

fn edit() -> Reply {
    Reply::edit("a.txt", "one", "two")
}

#[track_caller]
fn begin(project: &Project, wire: &mut Wire, replies: impl IntoIterator<Item = Reply>) {
    project.model.script(replies.into_iter().chain([done()]));
    wire.send(prompting(json!(["Go."])));
    assert!(wire.response(1)["error"].is_null());
}

#[track_caller]
fn finish(project: &Project, wire: &mut Wire) -> Request {
    let ended = wire.next("the turn's end", |message| message["params"]["type"] == "turnEnded");
    assert_eq!(ended["params"]["reason"], "done");
    project.model.last_request()
}

#[track_caller]
fn turn(project: &Project, wire: &mut Wire, replies: impl IntoIterator<Item = Reply>) -> Request {
    begin(project, wire, replies);
    finish(project, wire)
}

#[test]
fn a_message_that_cannot_be_read_costs_only_itself() {
    let project = project();
    let mut wire = editing(&project);
    for nonsense in ["{not json", "[1]", "7", ""] {
        wire.frame(&[nonsense]);
        assert_has(error(&wire.response(Value::Null)), &["the message is"]);
    }
    wire.frame(&[r#"{"id": 1, "method": "tandem/complete", "params": "#, &nested(100_000), "}"]);
    assert_has(error(&wire.response(1)), &["recursion limit"]);
    wire.frame(&[r#"{"id": 1, "method": 7}"#]);
    assert_has(error(&wire.response(1)), &["malformed"]);
    wire.send_huge(prompting(json!(["HERE"])));
    assert_has(error(&wire.response(1)), &["larger than 128 MiB"]);
    wire.send(json!({"id": 99, "result": "never asked for"}));
    wire.write("content-length: 2\r\nContent-Type: text/json\r\nMore: yes\r\n\r\n[]");
    wire.response(Value::Null);
    assert_has(turn(&project, &mut wire, [Reply::read("a.txt")]).result().ok(), &["one"]);
}

#[test]
fn a_prompt_that_is_too_large_is_refused_while_the_editor_still_has_it() {
    let project = project();
    let mut wire = plugin(&project);
    wire.send_with(prompting(json!(["HERE"])), &["x".repeat(8 * MIB + 1)]);
    assert_has(error(&wire.response(1)), &["larger than 8 MiB"]);
    wire.send(prompting(json!(["Go.", {"attach": vec![json!({"uri": project.uri("a")}); 501]}])));
    assert_has(error(&wire.response(1)), &["more than 500 files"]);
    assert!(project.model.requests().is_empty());
}

#[test]
fn half_a_character_or_a_stray_byte_keeps_its_column() {
    let project = project();
    let mut wire = plugin(&project);
    wire.send_with(
        opening(&project, "HERE one\n"),
        &[br"\ud83d \ud83d\ude00 \\ud83d ".as_slice(), b"\xff"],
    );
    wire.answers[EDIT] = json!({"result": {"applied": false}});
    let told = turn(&project, &mut wire, [Reply::read("a.txt"), edit()]).all_results();
    assert_eq!(told[0].ok(), "1\t\u{fffd} 😀 \\ud83d ? one");
    let sent = &wire.request(EDIT)["params"]["edit"]["documentChanges"][0]["edits"][0];
    assert_eq!(sent["range"]["start"]["character"], 14);
}

#[test]
fn a_broken_frame_ends_the_server_and_its_children_and_the_conversation_goes_on() {
    let endless = "x".repeat(9000);
    for bytes in ["Content-Length: many\r\n\r\n", "Hello\r\n\r\n", &endless] {
        let project = project();
        let mut wire = plugin(&project);
        project.model.script([Reply::bash(ENDLESS)]);
        wire.send(prompting(json!(["Go."])));
        let child = child_pid(&project);
        wire.write(bytes);
        wire.hear("its input is not LSP: a message has no valid Content-Length");
        assert_eq!(wire.exit_code(), Some(1));
        wait_for_death(child);
        assert!(play(&project, &["--continue", "Again."], []).mentions("child.pid"));
    }
    let project = project();
    let mut wire = plugin(&project);
    wire.write("Content-Length: 99999999999\r\n\r\n{");
    assert_eq!(wire.hang_up(), Some(1));
    wire.hear("it ends in the middle of a message");
}

#[test]
fn an_editor_that_stops_reading_holds_up_neither_the_turn_nor_the_exit() {
    let project = project();
    let mut wire = plugin(&project);
    for id in 2..2000 {
        let params = command(&"x".repeat(500), json!([]));
        wire.send(json!({"id": id, "method": "workspace/executeCommand", "params": params}));
    }
    project.model.script([Reply::text("Busy.").and(Reply::bash(ENDLESS))]);
    wire.send(prompting(json!(["Go."])));
    let child = child_pid(&project);
    assert_eq!(wire.hang_up(), Some(1));
    wait_for_death(child);
}

#[test]
fn a_buffer_whose_changes_do_not_add_up_is_not_edited_until_it_is_opened_again() {
    let project = project();
    let mut wire = editing(&project);
    let typing = |version, line| change(&project, version, range(line, 0, 0), "HERE");
    let closing = json!({"textDocument": {"uri": project.uri("a.txt")}});
    type Fault<'a> = &'a dyn Fn(&Wire);
    let faults: [(&str, Fault); 5] = [
        ("out of order", &|wire| wire.send(typing(4, 0))),
        ("malformed", &|wire| wire.send(typing(6, -1))),
        ("not JSON", &|wire| wire.send_with(typing(6, 0), &["\""])),
        ("larger than 128 MiB", &|wire| wire.send_huge(typing(6, 0))),
        ("never its text", &|wire| {
            wire.send(json!({"method": "textDocument/didClose", "params": closing}));
            wire.send(typing(6, 0));
        }),
    ];
    for (cause, fault) in faults {
        fault(&wire);
        wire.send(typing(7, 0));
        let refused = turn(&project, &mut wire, [edit()]).result();
        assert_has(&wire.hear("lost track of the buffer of a.txt"), &[cause]);
        assert_has(refused.error(), &["a.txt was not changed", "lost track"]);
        assert_eq!(project.read("a.txt"), "one\nend\n");
        assert!(wire.left.iter().all(|message| message["method"] != EDIT));
        wire.send(opening(&project, "one\nend\n"));
    }
    wire.answers[EDIT] = json!({"result": {"applied": false}});
    assert_has(turn(&project, &mut wire, [edit()]).result().error(), &["the editor refused"]);
}

#[test]
fn a_change_that_overtakes_its_opening_is_no_fault() {
    let project = project();
    project.write("a.txt", "one\n");
    let mut wire = plugin(&project);
    wire.send(change(&project, 5, range(0, 0, 0), "typed "));
    wire.send(opening(&project, "typed one\n"));
    assert_has(turn(&project, &mut wire, [Reply::read("a.txt")]).result().ok(), &["typed one"]);
    assert!(!json!(wire.left).to_string().contains("lost track"));
}

#[test]
fn a_wrong_answer_to_an_edit_is_a_refusal() {
    let project = project();
    let mut wire = editing(&project);
    for (answer, cause) in [
        (json!({"result": "yes"}), "its answer cannot be read"),
        (json!({"result": {"applied": 1}}), "its answer cannot be read"),
        (json!({}), "its answer cannot be read"),
        (json!({"error": {"message": "locked", "stack": []}}), "locked"),
        (json!({"error": 7}), "it gave no reason"),
    ] {
        wire.answers[EDIT] = answer;
        let refused = turn(&project, &mut wire, [edit()]).result();
        assert_has(refused.error(), &["a.txt was not changed", cause]);
    }
    wire.answers.as_object_mut().unwrap().remove(EDIT);
    wire.left.clear();
    begin(&project, &mut wire, [edit()]);
    let request = wire.request(EDIT);
    wire.send_with(json!({"id": request["id"], "result": "HERE"}), &["\""]);
    assert_has(finish(&project, &mut wire).result().error(), &["not JSON"]);
    assert_eq!(project.read("a.txt"), "one\nend\n");
}

#[test]
fn an_edit_that_the_editor_puts_in_the_wrong_place_is_not_sent_again() {
    let project = project();
    let mut wire = editing(&project);
    begin(&project, &mut wire, [edit()]);
    let request = wire.request(EDIT);
    wire.send(change(&project, 6, range(1, 3, 3), "two"));
    wire.reply(&request, json!({"result": {"applied": true}}));
    let told = finish(&project, &mut wire);
    assert_has(&told.told(), &["is unconfirmed", "+endtwo"]);
    assert!(wire.left.iter().all(|message| message["method"] != EDIT));
}

#[test]
fn no_command_runs_after_a_save_that_was_only_claimed() {
    for (answer, cause) in [
        (json!({"result": {"done": true}}), "the file is unchanged"),
        (json!({"result": true}), "its answer cannot be read"),
    ] {
        let project = project();
        let mut wire = editing(&project);
        wire.answers["tandem/save"] = answer;
        begin(&project, &mut wire, [edit(), Reply::bash("touch ran")]);
        let request = wire.request(EDIT);
        wire.send(change(&project, 6, range(0, 0, 3), "two"));
        wire.reply(&request, json!({"result": {"applied": true}}));
        let refused = finish(&project, &mut wire).result();
        assert_has(refused.error(), &["did not run", "could not be saved", cause]);
        assert!(!project.exists("ran"));
    }
}

#[test]
fn a_reload_that_was_only_claimed_leaves_the_commands_change_alone() {
    for answer in [json!({"result": {"done": true}}), json!({"result": []})] {
        let project = project();
        let mut wire = editing(&project);
        wire.answers["tandem/reload"] = answer;
        let refused = turn(&project, &mut wire, [Reply::bash("echo more >> a.txt"), edit()]);
        assert_has(refused.result().error(), &["still shows the old text"]);
        wire.hear("Reload it");
        assert_eq!(project.read("a.txt"), "one\nend\nmore\n");
    }
}

#[test]
fn wrong_answers_about_code_change_nothing_and_cost_no_edit() {
    let project = project_with("one\n");
    let mut wire = plugin(&project);
    wire.answers["tandem/diagnostics"] = json!({"result": 7});
    let edits = |ranges: &[Value]| {
        let edits = ranges.iter().map(|range| json!({"range": range, "newText": "two"}));
        json!({"result": [{"result": {"changes": {project.uri("a.txt"): Vec::from_iter(edits)}}}]})
    };
    let rename =
        json!({"operation": "rename", "file_path": "a.txt", "symbol": "one", "new_name": "two"});
    for (answer, cause) in [
        (json!({"result": "none"}), "its answer cannot be read"),
        (edits(&[range(0, 0, 3), range(40, 0, 3)]), "outside the file"),
        (edits(&[range(0, 0, 3), range(0, 1, 2)]), "overlap"),
    ] {
        wire.answers["tandem/languageRequest"] = answer;
        let refused = turn(&project, &mut wire, [Reply::call("LSP", rename.clone())]).result();
        assert_has(refused.error(), &[cause]);
        assert_eq!(project.read("a.txt"), "one\n");
    }
    let told = turn(&project, &mut wire, [edit()]).told();
    assert_has(&told, &["Edited a.txt", "the editor gave no diagnostics"]);
}

#[test]
fn progress_and_a_document_to_show_need_no_answer() {
    let project = project();
    let mut wire = start(&project, json!({"window": {"workDoneProgress": true}}));
    begin(&project, &mut wire, []);
    wire.hear("Agent: Done.");
    let late = wire.request("window/workDoneProgress/create");
    wire.reply(&late, json!({"result": null}));
    wire.hear(r#""kind":"end""#);

    for _ in 0..2 {
        wire.call("workspace/executeCommand", command("tandem.chat", json!([])));
        assert_has(&wire.hear("Agent: open"), &["chat.md"]);
        wire.answers["window/showDocument"] = json!({"result": "shown"});
    }
}
