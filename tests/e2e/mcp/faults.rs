//! Servers that are slow, crash, hang, forget or will not go.

use std::net::{TcpListener, TcpStream};
use std::time::Instant;

use tandem_harness::Setup;

use super::*;

#[test]
fn three_start_at_a_time_the_turn_does_not_wait_and_a_call_does() {
    let project = project();
    let slow = scripted(&["slow"]);
    project
        .settings(json!({"mcpServers": {"a": slow, "b": slow, "c": slow, "d": slow, "s": slow}}));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [say("Here.")]);
    editor.next_event("toolStarted");
    wait_to_hear(&project, "initialize", 3);
    assert_eq!(slash(&editor, "/mcp").matches("pending").count(), 5);
    assert_eq!(pids(&project).len(), 3);

    project.write("../go", "");
    assert_eq!(finish(&project, &editor).result().ok(), "Here.");
    wait_to_hear(&project, "initialize", 5);
}

#[test]
fn a_cursor_that_repeats_ends_the_list_and_both_pages_count() {
    let project = serving(scripted(&[]));
    let [first, second] = calls(&project, [say("One."), bare("forget")]);
    assert_eq!((first.ok(), second.ok()), ("One.", "Session 2."));
    assert_eq!(heard(&project, "tools/list"), ["tools/list", "tools/list two"]);
}

#[test]
fn a_list_that_never_ends_is_cut_with_a_warning() {
    for (faults, warnings) in [(&["endless"][..], 1), (&[], 0)] {
        let project = serving(scripted(faults));
        let run = succeeds(stream(&project, [say("Hi."), done()]));
        assert_eq!(project.model.last_request().result().ok(), "Hi.");
        assert_eq!(run.stdout.matches("s lists more than").count(), warnings);
    }
}

#[test]
fn a_server_that_exits_at_the_probe_is_greeted_the_old_way() {
    let project = serving(scripted(&["brittle"]));
    assert_eq!(calls(&project, [say("Hi.")])[0].ok(), "Hi.");
    assert_eq!(pids(&project).len(), 2);
}

#[test]
fn a_call_that_crashes_its_server_is_not_repeated_and_the_next_one_works() {
    let project = serving(scripted(&[]));
    let [crash, after] = calls(&project, [bare("crash"), say("Back.")]);
    assert_has(crash.error(), &["Out of cheese.", "may have taken effect"]);
    assert_eq!(after.ok(), "Back.");
    assert_eq!(heard(&project, "tools/call crash").len(), 1);
}

#[test]
fn a_forgotten_session_is_renewed_and_a_dropped_call_is_not_repeated() {
    let project = project();
    let _server = Listening::serve(&project, "scripted.js", &["http"], "http");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let script = [bare("forget"), say("Again."), bare("crash")];
    let results = turn(&project, &editor, script).all_results();
    assert_eq!(results[1].ok(), "Again.");
    assert_has(results[2].error(), &["may have taken effect"]);
    let counts = ["initialize", "404", "tools/call say", "dropped"];
    assert_eq!(counts.map(|line| heard(&project, line).len()), [2, 1, 1, 1]);
    slash(&editor, "/mcp reconnect s");
    wait_to_hear(&project, "DELETE", 1);
}

#[test]
fn a_server_that_always_forgets_gets_one_retry() {
    let project = project();
    let _server = Listening::serve(&project, "scripted.js", &["http", "amnesic"], "http");
    calls(&project, [say("Hello?")])[0].error();
    assert_eq!(heard(&project, "404").len(), 2);
}

#[test]
fn calls_that_time_out_are_cancelled_and_three_in_a_row_restart_the_server() {
    let mut entry = scripted(&[]);
    entry["timeout"] = 100.into();
    let project = serving(entry);
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    assert_has(turn(&project, &editor, [bare("hang")]).result().error(), &["no answer in 0.1 s"]);
    wait_to_hear(&project, "notifications/cancelled", 1);
    turn(&project, &editor, [bare("hang")]);
    assert_eq!(pids(&project).len(), 1);
    turn(&project, &editor, [bare("hang")]);
    wait_to_hear(&project, "start ", 2);
    wait_for_state(&editor, "s: connected");
}

#[test]
fn a_cancel_reaches_the_server_which_stays() {
    let project = serving(scripted(&[]));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.script([bare("hang")]);
    editor.prompt("Go.");
    wait_to_hear(&project, "tools/call hang", 1);
    editor.cancel();
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
    wait_to_hear(&project, "notifications/cancelled", 1);

    let results = turn(&project, &editor, [say("Still here.")]).all_results();
    assert_has(results[0].error(), &["may have run"]);
    assert_eq!((results[1].ok(), pids(&project).len()), ("Still here.", 1));
}

#[test]
fn one_process_serves_every_conversation() {
    let project = serving(scripted(&[]));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    for _ in 0..3 {
        turn(&project, &editor, [say("Hi.").fresh_prefix()]).result().ok();
        slash(&editor, "/new");
    }
    assert_eq!(pids(&project).len(), 1);
}

#[test]
fn a_server_is_stopped_by_degrees() {
    // On a busy machine it may be killed before it has had the time to note each step.
    eventually("a server that saw each step", || {
        let project = serving(scripted(&["stubborn"]));
        let editor = Setup::plugin().start(&project);
        wait_for_state(&editor, "s: connected");
        let asked = Instant::now();
        editor.quit();
        wait_for_death(pids(&project)[0]);
        eprintln!("stopped in {:?}", asked.elapsed());
        project.read("../heard").contains("input closed\nSIGTERM\n").then_some(())
    });
}

#[test]
fn a_server_does_not_outlive_a_kill() {
    let project = serving(scripted(&["stubborn"]));
    let editor = Setup::plugin().start(&project);
    wait_for_state(&editor, "connected");
    editor.signal_server(tandem_harness::Signal::KILL);
    assert_eq!(editor.exit_code(), None);
    wait_for_death(pids(&project)[0]);
}

#[test]
fn failures_name_their_cause_and_reconnect_tries_again() {
    let project = project();
    // Nothing listens at this end of a connection, and no other test can take its port.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let end = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed = format!("http://{}/mcp", end.local_addr().unwrap());
    let late = json!({"command": "sh", "args": ["-c", "cat ../why >&2; . ../start"]});
    project.write("../why", "TOKEN is not set");
    project.write("../start", "exit 1");
    let (gone, joined) = (json!({"command": "no-such-program"}), json!({"command": "sh -c x"}));
    let servers = json!({"gone": gone, "joined": joined, "late": late, "far": {"url": closed}});
    project.settings(json!({"mcpServers": servers}));
    let list = manage(&project, &["list"]);
    assert_eq!(list.code, Some(1));
    assert_has(&list.stdout, &["cannot start no-such-program", "TOKEN is not set", "refused"]);
    assert_has(&list.stdout, &["Its arguments belong in args"]);

    project.settings(json!({"mcpServers": {"late": late}}));
    let editor = Setup::plugin().start(&project);
    assert_has(&editor.wait_for_notice("late failed"), &["TOKEN is not set"]);
    project.write("../start", format!("exec '{}' '{}'", installed("node"), script("scripted.js")));
    assert_has(&slash(&editor, "/mcp reconnect late"), &["late: connected, 8 tools"]);
}

#[test]
fn an_empty_cursor_that_the_server_refuses_ends_the_list() {
    assert_eq!(calls(&serving(scripted(&["blank"])), [say("Hi.")])[0].ok(), "Hi.");
}

#[test]
fn keys_that_a_failing_server_repeats_reach_neither_the_model_nor_the_screen() {
    let args = ["-c", "echo \"Cannot log in to $0 with $TOKEN\" >&2", "${DSN}"];
    let mut project = serving(json!({"command": "sh", "args": args, "env": {"TOKEN": "sesame"}}));
    project.set_env("DSN", "db://me:barley@host");
    let run = succeeds(stream(&project, [say("Hi."), done()]));
    let result = project.model.last_request().result();
    assert_has(result.error(), &["Cannot log in to [hidden] with [hidden]"]);
    assert_lacks(&format!("{run:?}"), &["sesame", "barley"]);
}

const MEMORY: u64 = 64 << 20;

/// The result of one call to a wild server, after which the server must work again.
fn survived(project: &Project, wild: Reply) -> String {
    let editor = Setup::plugin().mode(BYPASS).start(project);
    turn(project, &editor, [say("Before.")]);
    let before = editor.server_peak_bytes();
    let result = turn(project, &editor, [wild]).result();
    assert_eq!(turn(project, &editor, [say("After.")]).result().ok(), "After.");
    let growth = editor.server_peak_bytes() - before;
    assert!(growth < MEMORY, "{growth}");
    // Only the latest is left.
    pids(project).into_iter().rev().skip(1).for_each(wait_for_death);
    result.text
}

#[test]
fn a_server_that_floods_its_output_is_replaced() {
    for (tool, cause) in [
        ("junk", "it sent a flood of over 250000 messages in 60 s"),
        ("line", "it sent a line of over 32 MiB"),
        ("pester", "it made 1000 requests without waiting"),
    ] {
        let project = serving(scripted(&["wild"]));
        assert_has(&survived(&project, bare(tool)), &[cause, "may have taken effect"]);
        assert_eq!(pids(&project).len(), 2, "{tool}");
    }
}

#[test]
fn a_huge_answer_or_a_flood_of_errors_does_not_cost_the_server() {
    for (tool, result) in [("huge", "its answer is over 16 MiB"), ("shout", "Hoarse.")] {
        let project = serving(scripted(&["wild"]));
        assert_has(&survived(&project, bare(tool)), &[result]);
        assert_eq!(pids(&project).len(), 1, "{tool}");
    }
}

#[test]
fn an_answer_over_http_that_has_no_end_costs_only_its_call() {
    for (head, cause) in [
        (json!({"type": "application/json"}), "16777216 bytes"),
        (json!({"type": "application/json", "length": 1_u64 << 40}), "16777216 bytes"),
        // The SDK ends such a stream without giving its reason.
        (json!({"type": "text/event-stream"}), "the connection closed"),
    ] {
        let project = project();
        let _server = Listening::serve(&project, "scripted.js", &["http", "wild"], "http");
        assert_has(&survived(&project, call("line", head)), &[cause]);
    }
}

#[test]
fn endless_notifications_do_not_keep_a_cancel_or_the_exit_waiting() {
    let project = serving(scripted(&["wild"]));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.script([bare("chatter")]);
    editor.prompt("Go.");
    wait_to_hear(&project, "chattered", 1);
    editor.cancel();
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
    assert_has(turn(&project, &editor, []).all_results()[0].error(), &["may have run"]);
    editor.quit();
    wait_for_death(pids(&project)[0]);
}
