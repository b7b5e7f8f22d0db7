//! The language server's handshake, progress and exit.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup, Signal};

use crate::scenario::*;

/// Starts a turn with one background and one foreground command, and returns their children.
fn with_children(project: &Project, setup: Setup) -> (Editor<'_>, [u32; 2]) {
    let editor = setup.mode(BYPASS).start(project);
    let background = json!({"command": ENDLESS, "run_in_background": true});
    turn(project, &editor, [Reply::call("Bash", background)]);
    let first = child_pid(project);
    std::fs::remove_file(project.path("../child.pid")).unwrap();
    project.model.script([Reply::bash(ENDLESS)]);
    editor.prompt("More.");
    (editor, [first, child_pid(project)])
}

#[test]
fn the_handshake_declares_what_an_editor_needs() {
    let project = project();
    let capabilities = Setup::plugin().start(&project).capabilities();
    assert_eq!(capabilities["textDocumentSync"]["change"], 2);
    assert_eq!(capabilities["workspace"]["workspaceFolders"]["supported"], true);
    assert_eq!(capabilities["experimental"]["tandem"]["protocol"], 1);
    assert!(![Value::Null, json!(false)].contains(&capabilities["codeActionProvider"]));
    assert!(project.logs().is_empty());
}

#[test]
fn a_turn_is_progress_only_for_editors_that_support_it() {
    let project = project();
    let editor = Setup::plain().start(&project);
    turn(&project, &editor, []);
    assert_eq!(editor.received("$/progress")[0]["value"]["kind"], "begin");

    let editor = Setup::plugin().without_progress().start(&project);
    turn(&project, &editor, [Reply::read("a.txt").fresh_prefix()]);
    assert!(editor.received("$/progress").is_empty());
}

#[test]
fn wrong_requests_are_errors_and_the_server_lives_on() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    for arguments in [json!([]), json!([7]), json!([" "]), json!(["Go.", {"attach": 3}])] {
        assert!(editor.execute("tandem.prompt", arguments.clone()).is_err(), "{arguments}");
    }
    assert!(editor.execute("tandem.nonsense", json!([])).is_err());
    assert!(editor.request("nonsense/method", json!({})).is_err());
    turn(&project, &editor, []);
}

#[test]
fn exit_in_the_middle_of_a_turn_leaves_no_child_and_a_conversation_that_continues() {
    let project = project();
    let (editor, children) = with_children(&project, Setup::plugin());
    editor.quit();
    children.into_iter().for_each(wait_for_death);
    project.model.script([done()]);
    succeeds(project.run(&["Go on.", "--continue"]));
}

#[test]
fn an_editor_that_crashes_leaves_no_server_and_no_child() {
    let project = project();
    let (editor, children) = with_children(&project, Setup::plugin());
    assert!(editor.crash().is_some());
    children.into_iter().for_each(wait_for_death);
}

#[test]
fn an_editor_that_dies_while_its_pipe_stays_open_is_noticed() {
    let project = project();
    let stand_in = project.start(project.command("sleep").arg("120"), "");
    let (editor, children) = with_children(&project, Setup::plugin().process_id(stand_in.id()));
    drop(stand_in);
    assert!(editor.exit_code().is_some());
    children.into_iter().for_each(wait_for_death);
}

#[test]
fn a_signal_to_terminate_leaves_no_child() {
    for signal in [Signal::TERM, Signal::HUP] {
        let project = project();
        let (editor, children) = with_children(&project, Setup::plugin());
        editor.signal_server(signal);
        editor.exit_code();
        children.into_iter().for_each(wait_for_death);
    }
}

#[test]
fn exit_does_not_wait_for_an_unanswered_edit() {
    let project = project();
    let editor = with_unanswered_edit(&project);
    editor.quit();
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn a_run_that_ends_takes_its_background_commands_with_it() {
    let project = project();
    let gate = project.model.gate();
    let background = Reply::call("Bash", json!({"command": ENDLESS, "run_in_background": true}));
    project.model.script([background, done().held(&gate)]);
    let run = project.spawn(&["Go.", "--mode", BYPASS]);
    let child = child_pid(&project);
    gate.open();
    succeeds(run.finish());
    wait_for_death(child);
}
