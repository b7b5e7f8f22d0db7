//! A cancel at each point of a turn. It takes effect without help, and the history stays valid.

use serde_json::json;
use tandem_harness::{Editor, Project, Reply, Request, Setup, Signal};

use crate::scenario::*;

/// Cancels, sends a prompt straight away, and returns the request that it makes.
#[track_caller]
fn cancel_and_go_on(project: &Project, editor: &Editor) -> Request {
    project.model.script([done()]);
    editor.cancel();
    editor.prompt("Instead, this.");
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
    let request = finish(project, editor);
    assert_has(&request.user_text(), &["Instead, this."]);
    assert_eq!(editor.events("turnStarted").len(), 2);
    request
}

fn start(project: &Project, setup: Setup, script: impl IntoIterator<Item = Reply>) -> Editor<'_> {
    let editor = editing(project, setup);
    project.model.script(script);
    editor.prompt("Go.");
    editor
}

#[test]
fn before_the_first_byte() {
    in_both_protocols(|project| {
        let gate = project.model.gate();
        let editor = start(project, Setup::plugin(), [done().held(&gate)]);
        gate.reached();
        cancel_and_go_on(project, &editor);
        gate.abandoned();
    });
}

#[test]
fn in_the_middle_of_text_after_thinking() {
    in_both_protocols(|project| {
        let gate = project.model.gate();
        let reply = Reply::thinking("Hmm.").and_text("So far").and_wait(&gate);
        let editor = start(project, Setup::plugin(), [reply]);
        editor.next_event("text");
        cancel_and_go_on(project, &editor);
        gate.abandoned();
    });
}

#[test]
fn after_calls_have_streamed_but_before_the_reply_ends() {
    let project = project_with("one\n");
    let gate = project.model.gate();
    let reply = Reply::read("a.txt").and(Reply::bash("touch ran")).and_text("More.");
    let editor = start(&project, Setup::plugin().mode(BYPASS), [reply.and_wait(&gate)]);
    editor.next_event("text");
    cancel_and_go_on(&project, &editor);
    assert!(!project.exists("ran"));
}

#[test]
fn while_waiting_to_retry() {
    let project = project();
    let limited = Reply::error(429, "rate_limit_error", "Slow down").header("retry-after", "120");
    let editor = start(&project, Setup::plugin(), [limited]);
    editor.wait_for_notice("Slow down");
    assert_eq!(project.model.requests().len(), 1);
    cancel_and_go_on(&project, &editor);
}

#[test]
fn during_a_command_with_more_calls_behind_it() {
    in_both_protocols(|project| {
        let reply = Reply::bash(ENDLESS).and(Reply::bash("touch ran"));
        let editor = start(project, Setup::plugin().mode(BYPASS), [reply]);
        let child = child_pid(project);
        let results = cancel_and_go_on(project, &editor).results();
        assert_eq!(results.len(), 2);
        for result in results {
            assert_has(&result.text.to_lowercase(), &["cancel"]);
        }
        wait_for_death(child);
        assert!(!project.exists("ran"));
    });
}

#[test]
fn during_an_approval() {
    let project = project_with("one\n");
    let editor = start(
        &project,
        Setup::plugin(),
        [Reply::read("a.txt"), Reply::edit("a.txt", "one", "two")],
    );
    let approval = editor.next_event("approval");
    cancel_and_go_on(&project, &editor).result().error();
    assert_eq!(editor.next_event("approvalEnded")["id"], approval["id"]);
    editor.wait_for_no_diagnostics("a.txt");
    assert!(editor.execute("tandem.approve", json!([approval["id"]])).is_err());
    assert_eq!(editor.text("a.txt"), "one\n");
}

#[test]
fn while_the_editor_has_not_answered_an_edit() {
    let project = project();
    let editor = with_unanswered_edit(&project);
    cancel_and_go_on(&project, &editor);

    // The answer comes for a request that nobody awaits any more.
    editor.release_edits();
    assert_has(turn(&project, &editor, [Reply::read("a.txt")]).result().ok(), &["two"]);
}

#[test]
fn while_waiting_for_a_background_command() {
    let project = project();
    let editor = start(
        &project,
        Setup::plugin().mode(BYPASS),
        [
            Reply::call("Bash", json!({"command": ENDLESS, "run_in_background": true})),
            Reply::call("TaskOutput", json!({"task_id": "task1", "wait": 120_000})),
        ],
    );
    editor.next_event("toolStarted");
    assert_eq!(editor.next_event("toolStarted")["name"], "TaskOutput");
    assert_has(&cancel_and_go_on(&project, &editor).told(), &["cancel"]);
}

#[test]
fn with_no_turn_running_it_does_nothing() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    editor.cancel();
    turn(&project, &editor, []);
    assert_eq!(editor.events("turnEnded").len(), 1);
}

#[test]
fn an_interrupt_ends_a_run_and_its_command_with_status_130() {
    let project = project();
    project.model.script([Reply::bash(ENDLESS)]);
    let run = project.spawn(&["Go.", "--mode", BYPASS, "--output", "json"]);
    let child = child_pid(&project);
    run.signal(Signal::INT);
    let run = run.finish();
    assert_eq!((run.code, string(&run.result()["reason"])), (Some(130), "cancelled"));
    wait_for_death(child);

    project.model.script([done()]);
    succeeds(project.run(&["Go on.", "--continue"]));
    project.model.last_request().result().error();
}
