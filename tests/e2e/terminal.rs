//! `tandem run` on a real terminal.

use serde_json::json;
use tandem_harness::{Project, Reply, Terminal, eventually};

use crate::scenario::*;
use crate::todos_and_questions::ask;

fn run_on_terminal(project: &Project, script: impl IntoIterator<Item = Reply>) -> Terminal<'_> {
    project.model.script(script);
    Terminal::start(project, project.binary(), &["run", "Go."])
}

#[test]
fn a_diff_and_a_command_are_shown_and_answered() {
    let project = project_with("one\ntwo\n");
    let script = [
        Reply::read("a.txt"),
        Reply::edit("a.txt", "two", "TWO"),
        Reply::bash("touch ran"),
        done(),
    ];
    let terminal = run_on_terminal(&project, script);
    assert_has(&wait_for_prompt(&terminal, 1), &["Read", "a.txt", "-two", "+TWO"]);
    assert_eq!(project.read("a.txt"), "one\ntwo\n");
    terminal.type_line("y");
    assert_has(&wait_for_prompt(&terminal, 2), &["touch ran"]);
    terminal.type_line("n");

    assert_eq!(terminal.exit_code(), 0);
    terminal.wait_for("Done.");
    assert_eq!(project.read("a.txt"), "one\nTWO\n");
    assert!(!project.exists("ran"));
}

#[test]
fn text_is_shown_while_the_reply_is_still_streaming() {
    in_both_protocols(|project| {
        let gate = project.model.gate();
        let reply = Reply::text("Early é😀").and_wait(&gate).and_text(" late");
        let terminal = run_on_terminal(project, [reply]);
        terminal.wait_for("Early é😀");
        gate.open();
        terminal.wait_for("late");
    });
}

#[test]
fn an_edit_that_needs_no_approval_still_shows_its_diff() {
    let project = project();
    project.settings(json!({"permissions": {"defaultMode": "acceptEdits"}}));
    let terminal = run_on_terminal(&project, [Reply::write("n.txt", "new\n"), done()]);
    assert_has(&terminal.wait_for("Done."), &["n.txt", "+new"]);
}

#[test]
fn approvals_are_asked_on_the_terminal_when_the_prompt_is_piped() {
    let project = project();
    project.model.script([Reply::bash("touch ran"), done()]);
    let args = ["-c", r#"echo Go. | "$0" run"#, project.binary().to_str().unwrap()];
    let terminal = Terminal::start(&project, "sh", &args);
    wait_for_prompt(&terminal, 1);
    terminal.type_line("1");
    assert_eq!(terminal.exit_code(), 0);
    assert!(project.exists("ran"));
}

#[test]
fn a_question_is_answered_by_number() {
    let project = project();
    let terminal = run_on_terminal(&project, [ask(&["Which store?"]), done()]);
    assert_has(&wait_for_prompt(&terminal, 1), &["Which store?", "SQLite", "Postgres"]);
    terminal.type_line("2");
    assert_eq!(terminal.exit_code(), 0);
    assert_has(project.model.last_request().result().ok(), &["Postgres"]);
}

#[test]
fn neither_typing_ahead_nor_a_bare_enter_approves() {
    let project = project();
    let gate = project.model.gate();
    let terminal = run_on_terminal(&project, [Reply::bash("touch ran").held(&gate), done()]);
    gate.reached();
    terminal.type_line("y");
    terminal.type_line("typed ahead");
    terminal.wait_for("typed ahead");
    gate.open();
    wait_for_prompt(&terminal, 1);
    terminal.type_line("");
    wait_for_prompt(&terminal, 2);
    terminal.type_line("n");
    assert_eq!(terminal.exit_code(), 0);
    assert!(!project.exists("ran"));
}

#[test]
fn a_question_that_is_withdrawn_gives_way_to_the_next() {
    let project = project();
    let gate = project.model.gate();
    project.model.agent("Wait.", [Reply::bash("touch theirs")]);
    let helper = json!({"prompt": "Wait.", "description": "Wait", "run_in_background": true});
    let stop = Reply::call("TaskStop", json!({"task_id": "agent1"})).held(&gate);
    let script = [Reply::call("Agent", helper), stop, Reply::bash("touch own"), done()];
    let terminal = run_on_terminal(&project, script);
    assert_has(&wait_for_prompt(&terminal, 1), &["touch theirs"]);
    gate.open();
    assert_has(&wait_for_prompt(&terminal, 2), &["touch own"]);
    terminal.type_line("y");
    assert_eq!(terminal.exit_code(), 0);
    assert!(project.exists("own") && !project.exists("theirs"));
}

#[test]
fn control_c_at_an_approval_interrupts_the_run() {
    let project = project();
    let terminal = run_on_terminal(&project, [Reply::bash("touch ran")]);
    wait_for_prompt(&terminal, 1);
    terminal.press(&["C-c"]);
    assert_eq!(terminal.exit_code(), 130);
    assert!(!project.exists("ran"));
}

#[test]
fn the_model_cannot_drive_the_terminal() {
    let project = project();
    let terminal = run_on_terminal(&project, [Reply::text("Kept in view.\r\x1b[2KAfter.")]);
    assert_has(&terminal.wait_for("After."), &["Kept in view."]);
}

/// Waits until an answer has been asked for so many times, and returns the screen.
#[track_caller]
fn wait_for_prompt(terminal: &Terminal, count: usize) -> String {
    eventually("an approval on the screen", || {
        Some(terminal.screen())
            .filter(|screen| screen.to_lowercase().matches("a number, or").count() >= count)
    })
}

#[test]
fn a_command_cannot_reach_the_terminal() {
    let project = project();
    project.model.script([Reply::bash("echo Intruding. > /dev/tty || echo Kept out."), done()]);
    let terminal = Terminal::start(&project, project.binary(), &["run", "Go.", "--mode", BYPASS]);
    assert_eq!(terminal.exit_code(), 0);
    assert_has(project.model.last_request().result().ok(), &["Kept out."]);
}
