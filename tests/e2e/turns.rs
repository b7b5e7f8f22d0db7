//! The turn loop: the order of calls, how turns end, and replies that are cut or malformed.

use serde_json::json;
use tandem_harness::{Reply, Setup, Stop, eventually};

use crate::scenario::*;

fn cut(text: &str) -> Reply {
    Reply::text(text).stop(Stop::MaxTokens)
}

#[test]
fn a_turn_goes_on_until_there_is_no_call() {
    in_both_protocols(|project| {
        project.write("a.txt", "one\n");
        let script =
            [Reply::read("a.txt"), Reply::edit("a.txt", "one", "two"), Reply::bash("cat a.txt")];
        let [read, _, shown] = calls(project, script);
        assert_has(read.ok(), &["one"]);
        assert_has(shown.ok(), &["two"]);
    });
}

#[test]
fn a_paused_reply_is_not_the_end_of_the_turn() {
    let project = project();
    project.model.script([Reply::text("So far.").stop(Stop::Other("pause_turn")), done()]);
    succeeds(project.run(&["Go."]));
    assert_eq!(project.model.last_request().assistant_text(), "So far.");
}

#[test]
fn reads_start_in_mid_stream_and_other_calls_wait_for_the_end() {
    // An early read sends no event. It shows in a result that holds text which was gone before the
    // reply ended. The test can outrun the read, so it tries until it does not.
    eventually("reads that start before their reply ends", || {
        let project = project();
        let write_both = |text| ["a.txt", "b.txt"].map(|name| project.write(name, text));
        write_both("early\n");
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        let gate = project.model.gate();
        let reply = Reply::read("a.txt").and(Reply::read("b.txt")).and(Reply::bash("cat a.txt"));
        begin(&project, &editor, [reply.and_text("More.").and_wait(&gate)]);
        editor.next_event("text");
        write_both("late\n");
        gate.open();

        let results = finish(&project, &editor).results();
        assert_has(results[2].ok(), &["late"]);
        results[..2].iter().all(|read| read.ok().contains("early")).then_some(())
    });
}

#[test]
fn the_calls_of_one_reply_take_effect_in_order() {
    in_both_protocols(|project| {
        let reply = Reply::write("n.txt", "first\n")
            .and(Reply::read("n.txt"))
            .and(Reply::bash("echo second >> n.txt"))
            .and(Reply::read("n.txt"));
        succeeds(stream(project, [reply, done()]));
        let results = project.model.last_request().results();
        assert_lacks(results[1].ok(), &["second"]);
        assert_has(results[3].ok(), &["first", "second"]);
    });
}

#[test]
fn a_complete_call_runs_even_if_the_reply_claims_to_be_final() {
    in_both_protocols(|project| {
        let [result] = calls(project, [Reply::bash("echo ran").stop(Stop::EndTurn)]);
        assert_has(result.ok(), &["ran"]);
    });
}

#[test]
fn a_refusal_ends_the_turn_and_its_partial_output_is_dropped() {
    in_both_protocols(|project| {
        let refusal =
            Reply::text("Half a thought").and(Reply::bash("touch ran")).stop(Stop::Refusal);
        let run = stream(project, [refusal]);
        assert_eq!((run.code, string(&run.result()["reason"])), (Some(1), "refusal"));
        assert!(!project.exists("ran"));

        project.model.script([done()]);
        succeeds(project.run(&["Something else.", "--continue"]));
        assert!(!project.model.last_request().mentions("Half a thought"));
    });
}

#[test]
fn the_turn_cap_counts_replies_and_leaves_a_history_that_continues() {
    let project = project_with("one\n");
    project.model.script([Reply::read("a.txt"), Reply::read("a.txt")]);
    let run = project.run(&["Go.", "--max-turns", "2", "--output", "json"]);
    assert_eq!(run.code, Some(1));
    assert_eq!((&run.result()["reason"], &run.result()["steps"]), (&json!("turnCap"), &json!(2)));

    project.model.script([done()]);
    succeeds(project.run(&["Go on.", "--continue", "--max-turns", "1"]));
    assert_eq!(project.model.last_request().all_results().len(), 2);
}

#[test]
fn the_budget_ends_the_turn_once_it_is_spent() {
    let project = project_with("one\n");
    // Each reply costs $0.60.
    project.model.script([(); 2].map(|()| Reply::read("a.txt").usage(200_000, 20_000)));
    let run = project.run(&["Go.", "--max-budget-usd", "1", "--output", "json"]);
    assert_eq!((run.code, string(&run.result()["reason"])), (Some(1), "budget"));
    assert!((run.result()["costUsd"].as_f64().unwrap() - 1.2).abs() < 1e-6, "{run:?}");
}

#[test]
fn a_cut_reply_is_asked_for_again_with_a_higher_limit() {
    in_both_protocols(|project| {
        let run = succeeds(stream(project, [cut("The beginn"), Reply::text("The whole.")]));
        let (first, second) = (project.model.request(0), project.model.request(1));
        assert!(second.max_tokens() > first.max_tokens());
        assert_eq!(first.messages(), second.messages());
        assert_eq!(run.result()["text"], "The whole.");
        assert_eq!(run.events("replyEnded")[0]["kept"], false);
    });
}

#[test]
fn a_reply_that_is_cut_again_is_continued() {
    in_both_protocols(|project| {
        let script = [cut("dropped"), cut("alpha"), cut("beta"), Reply::text("gamma")];
        let run = succeeds(stream(project, script));
        let said = project.model.last_request().assistant_text();
        assert_has(&said, &["alpha", "beta"]);
        assert_lacks(&said, &["dropped"]);
        assert_has(string(&run.result()["text"]), &["alpha", "beta", "gamma"]);
    });
}

#[test]
fn continuing_stops_after_three_times() {
    let project = project();
    let run = stream(&project, ["try", "retry", "one", "two", "three"].map(cut));
    assert_eq!((run.code, string(&run.result()["reason"])), (Some(1), "modelError"));
    assert_has(string(&run.result()["message"]), &["limit"]);
}

#[test]
fn a_call_cut_by_the_limit_never_runs() {
    in_both_protocols(|project| {
        let torn = Reply::text("Writing.")
            .and_raw_call("Write", r#"{"file_path": "n.txt", "content": "hal"#)
            .stop(Stop::MaxTokens);
        succeeds(stream(project, [torn.clone(), torn, done()]));
        assert!(!project.exists("n.txt"));
    });
}

#[test]
fn empty_and_blank_replies_leave_a_valid_history() {
    let project = project();
    project.model.script([Reply::empty()]);
    project.run(&["Go."]);
    project.model.script([Reply::text(" \n").and(Reply::bash("true")), done()]);
    succeeds(project.run(&["Again.", "--continue", "--mode", BYPASS]));
}

#[test]
fn calls_that_failed_schema_enforcement_never_run() {
    let project = project();
    project.model.otherwise(|_| done());
    stream(&project, [Reply::bash("touch ran").stop(Stop::Other("schema_enforcement_failed"))]);
    assert!(!project.exists("ran"));
}

#[test]
fn a_malformed_call_is_answered_with_how_to_fix_it() {
    in_both_protocols(|project| {
        let [unknown, not_json, not_object, missing, mistyped] = calls(
            project,
            [
                Reply::call("Raed", json!({"file_path": "a.txt"})),
                Reply::empty().and_raw_call("Read", "{file_path: a.txt"),
                Reply::empty().and_raw_call("Read", "[1]"),
                Reply::call("Edit", json!({"file_path": "a.txt", "old_string": "x"})),
                Reply::call("Read", json!({"file_path": "a.txt", "limit": {"lines": 3}})),
            ],
        );
        assert_has(&unknown.text, &["Raed", "Read"]);
        assert_has(&not_json.text, &["JSON"]);
        assert_has(&not_object.text, &["object"]);
        assert_has(&missing.text, &["new_string"]);
        assert_has(&mistyped.text, &["limit"]);
    });
}

#[test]
fn one_bad_call_does_not_spoil_its_neighbours() {
    let project = project_with("one\n");
    succeeds(stream(&project, [Reply::call("Nope", json!({})).and(Reply::read("a.txt")), done()]));
    let results = project.model.last_request().results();
    assert_has(results[0].error(), &["Nope"]);
    assert_has(results[1].ok(), &["one"]);
}

#[test]
fn repeated_and_ill_formed_call_ids_are_made_unique() {
    in_both_protocols(|project| {
        let echo = |word: &str, id| Reply::bash(&format!("echo {word}")).with_id(id);
        let script = [
            echo("alpha", "same").and(echo("beta", "same")),
            echo("gamma", "same").and(echo("delta", "functions.Bash:0")).and(echo("omega", "")),
            done(),
        ];
        succeeds(stream(project, script));
        let results = project.model.last_request().all_results();
        assert_eq!(results.len(), 5);
        for (result, word) in results.iter().zip(["alpha", "beta", "gamma", "delta", "omega"]) {
            assert_has(result.ok(), &[word]);
        }
    });
}
