//! `/cost`, and the budgets.

use serde_json::json;
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

/// It costs $0.60.
fn dear(reply: Reply) -> Reply {
    reply.usage(200_000, 20_000)
}

/// A reply for which 900 of 1,000 tokens were read from the cache.
fn cached() -> Reply {
    let usage = json!({"input_tokens": 40, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 60});
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Done."}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    let frame =
        |event: serde_json::Value| format!("event: {}\ndata: {event}\n\n", string(&event["type"]));
    Reply::raw(events.map(frame).concat())
}

/// Runs a turn in `auto` mode in which one command is put to the small model.
fn judged(project: &Project, replies: impl IntoIterator<Item = Reply>) -> Option<i32> {
    project.model.script(replies);
    project.run(&["Go.", "--mode", "auto"]).code
}

#[test]
fn cost_tells_tokens_cache_time_and_lines_by_model_after_a_resume() {
    let project = project_with("-- one\ntwo\n");
    let work = Reply::edit("a.txt", "-- one\n", "++ uno\ndos\n").and(Reply::write("b.txt", "b\n"));
    succeeds(stream(&project, [work.and(Reply::bash("sleep 2")).usage(1000, 50), cached()]));
    let report = headless(&project, "/cost");
    let parts =
        ["Cost: $0.00", "+3 -1", "2 requests", "2,000 in, 57 out", "45% hit, 900 read, 60 written"];
    assert_has(&report, &parts);
    let seconds: u64 =
        report.split("Time: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(seconds >= 2, "{report}");

    play(
        &project,
        &["More.", "--continue", "--model", "chat/mine"],
        [Reply::read("a.txt").fresh_prefix()],
    );
    let report = headless(&project, "/cost");
    assert_has(&report, &["Cost: unknown, at least $0.00", "chat/mine: unknown", "2,000 in"]);
}

#[test]
fn a_side_job_is_listed_and_can_spend_the_budget() {
    let project = project();
    project.settings(json!({"maxBudgetUsd": 0.1}));
    let verdict = dear(Reply::text(r#"{"ok": true}"#)).fresh_prefix();
    assert_eq!(judged(&project, [Reply::bash("./deploy"), verdict]), Some(1));
    assert_has(&headless(&project, "/cost"), &["of a $0.1 budget", "1 request (1 side job)"]);
}

#[test]
fn no_side_job_is_sent_once_the_budget_is_spent() {
    let project = project();
    project.settings(json!({"maxBudgetUsd": 0.1}));
    assert_eq!(judged(&project, [dear(Reply::bash("./deploy"))]), Some(1));
    assert_eq!(project.model.requests().len(), 1);
}

#[test]
fn the_setting_holds_for_a_conversation_in_an_editor_and_a_project_cannot_raise_it() {
    let project = project();
    project.settings(json!({"maxBudgetUsd": 0.5}));
    project.write(".tandem/settings.json", r#"{"maxBudgetUsd": 100}"#);
    let editor = Setup::plugin().start(&project);
    project.model.script([dear(done())]);
    editor.prompt("First.");
    editor.finish_turn();
    editor.prompt("Second.");
    assert_eq!(editor.next_event("unsent")["text"], "Second.");
    assert_eq!(editor.next_event("turnEnded")["reason"], "budget");

    slash(&editor, "/clear");
    project.model.script([done().fresh_prefix()]);
    editor.prompt("Third.");
    editor.finish_turn();
    assert_has(&project.run(&["Go.", "--model", "chat/mine"]).stderr, &["price", "unknown"]);
}

#[test]
fn five_dollars_bring_one_notice_and_the_option_counts_only_its_own_run() {
    let project = project();
    let says_so = |args: &[&str]| {
        project.model.script([done().usage(1000, 300_000).fresh_prefix()]);
        // Undone, so that so long a reply does not fill the window.
        let said = succeeds(project.run(args)).stderr;
        headless(&project, "/undo");
        said.contains("has cost $")
    };
    let again = ["Go.", "--continue", "--max-budget-usd", "1"];
    assert_eq!([says_so(&["Go."]), says_so(&again), says_so(&again)], [false, true, false]);
}
