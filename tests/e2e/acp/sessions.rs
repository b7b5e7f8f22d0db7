//! Opening, finding and ending sessions.

use tandem_harness::is_alive;

use super::*;

#[test]
fn a_session_is_listed_and_loaded_with_its_history_and_can_undo() {
    let project = project_with("one\n");
    let first = Client::start(&project);
    let session = first.session(BYPASS);
    session.turn([Reply::read("a.txt"), Reply::edit("a.txt", "one", "two")]);
    first.open(json!({}));
    first.quit();

    let client = Client::start(&project);
    for params in [json!({}), json!({"cwd": project.root()})] {
        let listed = client.call("session/list", params)["sessions"].clone();
        assert_eq!(each(&listed, "sessionId"), [session.id.as_str()]);
        assert_eq!(
            (&listed[0]["title"], &listed[0]["cwd"]),
            (&json!("Go."), &json!(project.root()))
        );
    }
    let loaded = client.load("session/load", &session.id);
    assert_eq!(loaded.text("user_message_chunk"), "Go.");
    assert_eq!(loaded.text("agent_message_chunk"), "Done.");
    assert_eq!(loaded.cards(), session.cards());
    assert!(loaded.turn([]).mentions("Edited a.txt"));
    loaded.slash("/rewind 1");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn a_session_keeps_its_id_when_it_moves_to_another_conversation() {
    let project = project();
    play(&project, &["Go."], []);
    let client = Client::start(&project);
    let list = || client.call("session/list", json!({"cwd": project.root()}))["sessions"].clone();
    let session = client.load("session/resume", string(&list()[0]["sessionId"]));
    session.slash("/clear");
    assert_eq!(session.text("user_message_chunk"), "");
    project.model.script([done().fresh_prefix()]);
    session.finish(session.prompt("Afresh."));

    let listed = list();
    assert_eq!(each(&listed, "title"), ["Afresh.", "Go."]);
    assert_eq!(listed[0]["sessionId"], session.id);
    for one in listed.as_array().unwrap() {
        let loaded = client.load("session/load", string(&one["sessionId"]));
        assert_eq!(loaded.text("user_message_chunk"), one["title"]);
    }
}

#[test]
fn sessions_work_side_by_side_in_their_own_folders() {
    let project = project_with("here\n");
    project.write("../other/a.txt", "there\n");
    project.write("../extra/b.txt", "beside\n");
    let (client, gate) = (Client::start(&project), project.model.gate());
    let more = json!({"cwd": project.path("../other"), "additionalDirectories": [project.path("../extra")]});
    let (one, other) = (client.open(json!({})), client.open(more));
    project.model.script([Reply::read("a.txt").held(&gate)]);
    let prompt = one.prompt("Go.");
    gate.reached();
    let reads = Reply::read("a.txt").and(Reply::read("../extra/b.txt")).fresh_prefix();
    let results = other.turn([reads]).results();
    assert_has(&format!("{}{}", results[0].ok(), results[1].ok()), &["there", "beside"]);
    project.model.script([done().fresh_prefix()]);
    gate.open();
    assert_has(one.finish(prompt).result().ok(), &["here"]);
    assert_eq!((one.cards().len(), other.cards().len()), (1, 2));
}

#[test]
fn errors_name_their_cause() {
    let mut project = project();
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    project.model.serve("GET /api/tags", |_| (200, json!({"models": []}).to_string()));
    let client = Client::start(&project);
    let error = |method, more| client.error(client.send(method, client.opening(more)));
    assert_has(&error("session/new", json!({"cwd": "src"})), &["-32602", "src", "absolute"]);
    assert_has(&error("session/list", json!({"cwd": "src"})), &["-32602", "absolute"]);
    assert_has(&error("session/new", json!({"cwd": project.path("gone")})), &["no folder"]);
    for method in ["session/load", "session/prompt", "session/resume"] {
        let more = json!({"sessionId": "../nope", "prompt": []});
        assert_has(&error(method, more), &["-32002", "no session ../nope"]);
    }
    assert_has(&error("session/unheard_of", json!({})), &["-32601"]);

    let prompt = client.open(json!({})).prompt("Go.");
    assert_has(string(&client.question()["toolCall"]["title"]), &["No model is configured"]);
    client.choose("deny");
    assert_has(&client.error(prompt), &["-32603", "ANTHROPIC_API_KEY"]);
    assert!(project.logs().is_empty());
}

#[test]
fn the_clients_mcp_servers_are_used_and_end_with_their_session() {
    let project = project();
    let client = Client::start(&project);
    let (node, server) =
        (installed("mcp/node"), installed("mcp/node_modules/.bin/mcp-server-everything"));
    let args = json!(["-c", r#"echo $$ > ../child.pid; exec "$0" "$1" stdio"#, node, server]);
    let env = json!([{"name": "GREETING", "value": "from the editor"}]);
    let entry = json!({"name": "s", "command": "/bin/sh", "args": args, "env": env});
    let session = client.open(json!({"mcpServers": [entry]}));
    let prompt = session.begin([Reply::call("mcp__s__get-env", json!({}))]);
    assert_has(string(&client.question()["toolCall"]["title"]), &["mcp__s__get-env"]);
    client.choose("allow");
    assert_has(session.finish(prompt).result().ok(), &["from the editor"]);
    let server = child_pid(&project);
    assert!(is_alive(server));
    client.result(session.send("session/close", json!({})));
    wait_for_death(server);
    assert_has(&client.error(session.prompt("Go.")), &["no session"]);
}

#[test]
fn no_process_is_left_when_the_client_goes() {
    for crashes in [false, true] {
        let project = project();
        project.settings(json!({"hooks": hook("SessionEnd", "", "touch ../ended")}));
        let mut client = Client::start(&project);
        project.model.script([Reply::bash(ENDLESS)]);
        client.session(BYPASS).prompt("Wait.");
        let pids = [child_pid(&project), client.pid()];
        if crashes {
            client.crash()
        } else {
            client.quit()
        }
        pids.into_iter().for_each(wait_for_death);
        assert!(project.exists("../ended"));
        assert_eq!(project.model.requests().len(), 1);
    }
}
