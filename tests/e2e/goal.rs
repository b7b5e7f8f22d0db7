//! `/goal`.

use serde_json::json;
use tandem_harness::{Finished, Project, Reply, Setup};

use crate::scenario::*;

#[track_caller]
fn pursue(project: &Project, goal: &str, script: impl IntoIterator<Item = Reply>) -> Finished {
    project.model.script(script);
    project.run(&[&format!("/goal {goal}"), "--mode", BYPASS])
}

/// Rounds that each do something new and then stop.
fn busy(rounds: usize) -> impl Iterator<Item = Reply> {
    (0..rounds).flat_map(|round| [Reply::write(&format!("{round}.txt"), ""), done()])
}

#[test]
fn work_starts_at_once_and_goes_on_past_the_stop_hook_cap_until_the_goal_is_met() {
    let project = project();
    project.settings(json!({"hooks": hook("Stop", "", KEEP_INPUT)}));
    project.model.aside(|request| match request.mentions("Created 10.txt") {
        true => Reply::text("```json\n{\"ok\": true, \"reason\": \"All there.\"}\n```"),
        false => ruling(false, "Some are missing."),
    });
    let run = succeeds(pursue(&project, "eleven files exist", busy(11)));
    assert_has(&project.model.request(0).user_text(), &["eleven files exist"]);
    assert_has(&project.model.request(2).user_text(), &["Some are missing."]);
    assert_has(&run.stderr, &["Goal met after 11 turns, ", " s, 330 output tokens", "All there."]);
    assert_eq!(hook_inputs(&project).len(), 11);
    assert_has(&headless(&project, "/goal"), &["No goal"]);
}

#[test]
fn a_check_decides_by_its_exit_status_with_no_judge() {
    for goal in ["--check 'ls 1.txt'", "--max-turns=9 a file exists --check='ls 1.txt'"] {
        let project = project();
        succeeds(pursue(&project, goal, busy(2)));
        assert_has(&project.model.request(2).user_text(), &["exit code 2", "No such file"]);
    }
}

#[test]
fn three_rounds_without_progress_pause_it_and_resume_goes_on() {
    let project = project();
    project.settings(json!({"hooks": hook("PreToolUse", "Bash", "exit 2")}));
    let stuck = (0..3).flat_map(|round| [Reply::bash(&format!("touch {round}")), done()]);
    let run = pursue(&project, "--check 'test -e 0.txt' it exists", stuck);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["no progress for 3 rounds"]);
    assert_has(&headless(&project, "/goal"), &["paused", "it exists", "3 turns", "exit code 1"]);
    play(&project, &["--continue", "A question."], []);

    project.model.script(busy(1));
    let run = succeeds(project.run(&["--continue", "/goal resume", "--mode", BYPASS]));
    assert_has(&run.stderr, &["Goal met after 4 turns"]);
}

#[test]
fn a_model_that_never_stops_and_never_succeeds_is_paused_too() {
    let project = project();
    let run = pursue(&project, "the moon", vec![Reply::read("missing"); 12]);
    assert_has(&run.stderr, &["paused", "12 steps"]);
}

#[test]
fn each_limit_pauses_it() {
    let cases: [(_, Vec<_>, _); 3] = [
        ("--max-turns 2", busy(2).collect(), "2 turns"),
        ("--max-time 0.1s", vec![Reply::bash("sleep 0.2")], "limit of 0 s"),
        ("--max-budget-usd 0.01", vec![Reply::bash("true").usage(10_000, 10)], "$0.01"),
    ];
    for (limit, script, named) in cases {
        let project = project();
        assert_has(
            &pursue(&project, &format!("--check false {limit}"), script).stderr,
            &["paused", named],
        );
    }
}

#[test]
fn a_judge_that_fails_pauses_the_goal_rather_than_meet_it_or_loop() {
    let project = project();
    rulings(&project, [Reply::text("Perhaps.")]);
    assert_has(&pursue(&project, "it works", [done()]).stderr, &["cannot be judged"]);
    assert_has(&headless(&project, "/goal"), &["paused"]);
}

#[test]
fn an_unmet_goal_is_restored_on_resume() {
    let project = project();
    rulings(&project, [ruling(false, "Not yet."), ruling(true, "Yes.")]);
    project.model.script([done()]);
    assert_eq!(project.run(&["/goal it works", "--max-turns", "1"]).code, Some(1));
    assert_has(&headless(&project, "/goal"), &["active", "it works", "Not yet."]);
    assert_has(&headless(&project, "/hooks"), &["Stop: prompt \"it works\""]);
    play(&project, &["--continue", "Go on."], []);
    assert_has(&headless(&project, "/goal"), &["No goal"]);
}

#[test]
fn in_an_editor_it_needs_trust_shows_in_the_status_and_can_be_replaced_or_cleared_mid_turn() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    editor.prompt("/goal first");
    editor.reject(&editor.next_event("approval"), "");
    editor.wait_for_notice("needs a trusted folder");
    assert_eq!(editor.next_event("unsent")["text"], "/goal first");

    let gate = project.model.gate();
    project.model.script([done().held(&gate), done()]);
    editor.prompt("/goal first");
    editor.approve(&editor.next_event("approval"), "allow");
    project.model.request(0);
    editor.prompt("/goal second");
    editor.next_event("held");
    let goal = editor.events("status").last().unwrap()["goal"].clone();
    assert_eq!(goal, json!({"condition": "second", "paused": false, "turns": 0}));
    assert_has(&slash(&editor, "/goal OFF"), &["cleared"]);
    gate.open();
    editor.finish_turn();
    assert!(editor.events("status").last().unwrap().get("goal").is_none());
}

#[test]
fn what_cannot_be_a_goal_is_refused_with_the_cause() {
    let project = project();
    let long = "é".repeat(4001);
    for (goal, cause) in [
        (&*long, "4000"),
        ("--check", "needs a value"),
        ("--check 'grep 'a b' c'", "same kind of quote"),
        (r#"--check "grep \" a\" c""#, "same kind of quote"),
        ("--max-time soon x", "soon"),
        ("--max-turns 3", "needs a condition"),
    ] {
        let run = pursue(&project, goal, []);
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, &[cause]);
    }
    project.settings(json!({"disableAllHooks": true}));
    assert_has(&pursue(&project, "it works", []).stderr, &["disableAllHooks"]);
}

#[test]
fn an_option_in_the_middle_of_prose_is_part_of_the_condition() {
    let project = project();
    rulings(&project, [ruling(true, "Yes.")]);
    succeeds(pursue(&project, "cargo fmt --check passes", [done()]));
    assert_has(
        &project.model.side_requests()[0].user_text(),
        &["The goal: cargo fmt --check passes"],
    );
}
