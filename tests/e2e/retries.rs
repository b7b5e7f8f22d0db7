//! Failed requests: which are sent again, what the person sees, and that nothing runs twice.

use std::net::TcpListener;

use tandem_harness::{Protocol, Reply, Setup};

use crate::scenario::*;

fn passing(status: u16, kind: &str) -> Reply {
    Reply::error(status, kind, &format!("busy with {status}")).header("retry-after-ms", "1")
}

#[test]
fn overload_and_rate_limits_are_retried_with_a_notice() {
    in_both_protocols(|project| {
        let run = succeeds(stream(
            project,
            [
                passing(529, "overloaded_error"),
                passing(429, "rate_limit_error"),
                passing(500, "api_error"),
                done(),
            ],
        ));
        let notices = column(&run.events("notice"), "text").join("\n");
        assert_has(&notices, &["busy with 529", "busy with 429", "busy with 500"]);
        assert_eq!(project.model.request(0).body, project.model.request(3).body);
    });
}

#[test]
fn a_broken_stream_is_retried_and_its_calls_run_once() {
    let breaks: [fn(Reply) -> Reply; 3] =
        [Reply::and_cut, Reply::and_eof, |reply| reply.and_error("overloaded_error", "Overloaded")];
    for broken in breaks {
        in_both_protocols(|project| {
            let reply = |text| Reply::text(text).and(Reply::bash("echo ran >> count"));
            let run = succeeds(stream(project, [broken(reply("Lost.")), reply("Kept."), done()]));
            assert_eq!(project.read("count"), "ran\n");
            assert_eq!(project.model.last_request().assistant_text(), "Kept.");
            assert_eq!(run.events("replyEnded")[0]["kept"], false);
            assert_eq!(run.events("notice").len(), 1);
        });
    }
}

#[test]
fn a_failure_after_a_command_does_not_run_it_again() {
    let project = project();
    let script = [Reply::bash("echo ran >> count"), passing(529, "overloaded_error"), done()];
    succeeds(stream(&project, script));
    assert_eq!(project.read("count"), "ran\n");
}

#[test]
fn a_read_from_a_lost_reply_does_not_count_as_seen() {
    let project = project_with("precious\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let gate = project.model.gate();
    begin(
        &project,
        &editor,
        [
            Reply::read("a.txt").and_text("More.").and_wait(&gate).and_cut(),
            Reply::write("a.txt", "blind\n"),
            Reply::read("a.txt"),
        ],
    );
    editor.next_event("text");
    gate.open();
    assert_has(finish(&project, &editor).result().ok(), &["precious"]);
    assert_eq!(project.read("a.txt"), "precious\n");
}

#[test]
fn an_error_that_will_not_pass_is_shown_at_once_in_the_servers_words() {
    let spent = r#"{"type": "error", "error": {"type": "rate_limit_error", "message": "its own words",
        "details": {"error_code": "enforced_spend_limit_reached"}}}"#;
    for error in [
        Reply::error(400, "invalid_request_error", "its own words"),
        Reply::error(401, "authentication_error", "its own words"),
        Reply::error(500, "api_error", "its own words").header("x-should-retry", "false"),
        Reply::status(429, spent),
        Reply::status(404, "its own words, and not JSON"),
    ] {
        in_both_protocols(|project| {
            let run = stream(project, [error.clone()]);
            assert_eq!((run.code, string(&run.result()["reason"])), (Some(1), "modelError"));
            assert_has(string(&run.result()["message"]), &["its own words"]);
        });
    }
}

#[test]
fn retrying_has_a_cap_and_the_conversation_survives_it() {
    let project = project();
    project.model.otherwise(|_| passing(529, "overloaded_error"));
    let run = project.run(&["First."]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["busy with 529"]);
    assert!((3..=20).contains(&project.model.requests().len()));

    project.model.script([done()]);
    succeeds(project.run(&["Second.", "--continue"]));
    assert_has(&project.model.last_request().user_text(), &["First.", "Second."]);
}

#[test]
fn a_server_that_hangs_up_at_once_is_named() {
    let mut project = project();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    project.set_env("ANTHROPIC_BASE_URL", format!("http://{address}"));
    let editor = Setup::plugin().start(&project);
    editor.prompt("Go.");
    editor.wait_for_notice(&address);
}

#[test]
fn an_editor_with_no_plugin_is_shown_retries_and_errors() {
    let project = project();
    let editor = Setup::plain().without_progress().start(&project);
    let fatal = Reply::error(400, "invalid_request_error", "its own words");
    project.model.script([passing(529, "overloaded_error"), fatal]);
    editor.prompt("Go.");
    editor.wait_for_notice("busy with 529");
    editor.wait_for_notice("its own words");
}

#[test]
fn in_each_protocol_garbage_is_retried_and_a_stall_can_be_cancelled() {
    for protocol in Protocol::ALL {
        let project = speaking(protocol);
        let (editor, gate) = (Setup::plugin().mode(BYPASS).start(&project), project.model.gate());
        turn(&project, &editor, [Reply::raw(*b"data: {\"\xff\n\n")]);
        editor.wait_for_notice("invalid utf-8");
        for stalled in [done().held(&gate), Reply::bash("touch ran").and_wait(&gate)] {
            project.model.script([stalled]);
            editor.prompt("Stall.");
            project.model.last_request();
            editor.cancel();
            assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
        }
        assert!(turn(&project, &editor, []).mentions("Stall.") && !project.exists("ran"));
    }
}

#[test]
fn a_reply_with_no_end_to_its_calls_runs_none_and_the_conversation_goes_on() {
    let project = speaking(Protocol::Ollama);
    let calls = (0..10_001).fold(Reply::empty(), |reply, _| reply.and(Reply::bash("touch ran")));
    let run = stream(&project, [calls]);
    assert_eq!((run.code, string(&run.result()["reason"])), (Some(1), "modelError"));
    assert_has(string(&run.result()["message"]), &["passed 10000 calls"]);
    assert_has(&play(&project, &["Again.", "--continue"], []).user_text(), &["Go.", "Again."]);
    assert!(!project.exists("ran"));
}
