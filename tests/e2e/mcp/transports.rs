//! Each transport, in each era that it has.

use tandem_harness::Setup;

use super::*;

fn old_era_works(project: &Project) {
    let slow = call("trigger-long-running-operation", json!({"duration": 0.3, "steps": 3}));
    let run = succeeds(stream(project, [echo(), slow, done()]));
    let results = project.model.last_request().all_results();
    assert_eq!(results[0].ok(), "Echo: héllo");
    assert_has(results[1].ok(), &["completed"]);
    assert_has(&column(&run.events("toolOutput"), "delta").concat(), &["1/3\n2/3\n"]);
    assert_has(&headless(project, "/mcp s"), &["connected", "MCP 2025-11-25", "mcp__s__get-sum"]);
}

#[test]
fn the_reference_server_over_stdio() {
    old_era_works(&serving(everything()));
}

#[test]
fn the_reference_server_over_streamable_http() {
    let project = project();
    let _server = Listening::serve(&project, "mcp-server-everything", &["streamableHttp"], "http");
    old_era_works(&project);
}

#[test]
fn the_reference_server_over_sse() {
    let project = project();
    let _server = Listening::serve(&project, "mcp-server-everything", &["sse"], "sse");
    old_era_works(&project);
}

fn stateless_era_works(project: &Project) {
    let editor = Setup::plugin().mode(BYPASS).start(project);
    assert_has(&slash(&editor, "/mcp s"), &["MCP 2026-07-28", "4 tools"]);
    begin(project, &editor, [echo(), bare("deploy"), bare("grow")]);
    editor.approve(&editor.next_event("approval"), "2");
    let results = finish(project, &editor).all_results();
    assert_eq!(results[0].ok(), "Echo: héllo");
    assert_has(results[1].ok(), &["accept", r#"{"stage":"live"}"#]);
    wait_for_state(&editor, "5 tools");
    assert_eq!(turn(project, &editor, [bare("late")]).result().ok(), "Better late.");
}

#[test]
fn a_stateless_server_over_stdio() {
    stateless_era_works(&serving(local("stateless.js", &["stdio"])));
}

#[test]
fn a_stateless_server_over_http() {
    let project = project();
    let _server = Listening::serve(&project, "stateless.js", &["http"], "http");
    stateless_era_works(&project);
}

#[test]
fn a_stateless_server_over_a_websocket() {
    let project = project();
    let _server = Listening::serve(&project, "stateless.js", &["ws"], "ws");
    stateless_era_works(&project);
}

#[test]
fn a_remote_server_that_restarts_is_found_again() {
    for (name, mode, kind) in [
        ("mcp-server-everything", "streamableHttp", "http"),
        ("mcp-server-everything", "sse", "sse"),
        ("stateless.js", "ws", "ws"),
    ] {
        let project = project();
        let server = Listening::serve(&project, name, &[mode], kind);
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        turn(&project, &editor, [echo()]).result().ok();
        let port = server.port.clone();
        drop(server);
        let _server = Listening::start(&project, name, &[mode], Some(&port));
        assert_eq!(turn(&project, &editor, [echo()]).result().ok(), "Echo: héllo", "{mode}");
    }
}

#[test]
fn an_address_with_no_type_may_be_an_sse_server_and_a_wrong_one_gives_its_status() {
    let project = project();
    let server = Listening::start(&project, "mcp-server-everything", &["sse"], None);
    succeeds(manage(&project, &["add", "s", &server.url("sse")]));
    succeeds(manage(&project, &["add", "wrong", &server.url("http")]));
    let listed = manage(&project, &["list"]).stdout;
    assert_has(&listed, &["s: connected", "wrong: failed: it answered HTTP 404 Not Found\n"]);
}
