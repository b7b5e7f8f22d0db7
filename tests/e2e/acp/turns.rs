//! Prompts, and what is shown of a turn.

use tandem_harness::Stop;

use super::*;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

#[test]
fn text_and_thoughts_stream_and_usage_follows() {
    let project = project();
    let (client, gate) = (Client::start(&project), project.model.gate());
    let session = client.open(json!({}));
    let reply = Reply::thinking("Hm.").and_text("Héllo").and_wait(&gate).and_text(" there.");
    project.model.script([reply.usage(1200, 30)]);
    let prompt = session.prompt("Greet me.");
    session.update("agent_message_chunk", "llo");
    assert_eq!(session.text("agent_thought_chunk"), "Hm.");
    // What Tandem says meanwhile stays out of the reply.
    let status = session.prompt("/effort");
    // This is answered only once the command has been taken.
    client.result(session.send("session/set_mode", json!({"modeId": "default"})));
    gate.open();
    session.finish(prompt);
    session.finish(status);
    assert_eq!(session.text("agent_message_chunk"), "Héllo there.\n\nEffort: auto");
    let usage = session.updates("usage_update").pop().unwrap();
    assert_eq!((&usage["used"], &usage["cost"]["currency"]), (&json!(1230), &json!("USD")));
    assert_eq!(session.update("session_info_update", "title")["title"], "Greet me.");
}

#[test]
fn calls_have_kinds_places_diffs_and_live_output() {
    let project = project_with("one\n-- two\nthree");
    let client = Client::start(&project);
    let session = client.session(BYPASS);
    let todos = json!({"todos": [{"content": "Count", "status": "in_progress"}]});
    let prompt = session.begin([
        Reply::call("TodoWrite", todos),
        Reply::read("a.txt"),
        Reply::edit("a.txt", "-- two", "++ 2"),
        Reply::write("new/b.txt", "b\n"),
        Reply::call("Grep", json!({"pattern": "("})),
        Reply::bash(&format!("printf '%s\\n' '```' ear''ly; {UNTIL_GO}")),
    ]);
    let live = session.update("tool_call_update", "early");
    assert_eq!(live["content"][0]["content"]["text"], "````\n```\nearly\n````");
    project.write("go", "");
    session.finish(prompt);

    let (cards, a) = (session.cards(), project.path("a.txt"));
    assert_eq!(column(&cards, "kind"), ["think", "read", "edit", "edit", "search", "execute"]);
    let failed: Vec<_> = cards.iter().filter(|card| card["status"] != "completed").collect();
    assert_eq!(failed, [&cards[4]]);
    assert_eq!(cards[1]["title"], "Read a.txt");
    assert_eq!(cards[1]["locations"], json!([{"path": a}]));
    assert_eq!(cards[2]["locations"], json!([{"path": a, "line": 2}]));
    let (old, new) = ("one\n-- two\nthree", "one\n++ 2\nthree");
    let diff = json!({"type": "diff", "path": a, "oldText": old, "newText": new});
    assert_eq!(cards[2]["content"][0], diff);
    assert!(cards[3]["content"][0]["oldText"].is_null());
    assert_eq!(cards[3]["content"][0]["newText"], "b\n");
    let entry = json!({"content": "Count", "priority": "medium", "status": "in_progress"});
    assert_eq!(session.updates("plan")[0]["entries"], json!([entry]));
}

#[test]
fn images_links_and_embedded_text_reach_the_model() {
    let project = project_with("first\nsecond\nthird\n");
    project.write("my notes.txt", "saved\n");
    project.write("secret.txt", "hush\n");
    project.settings(json!({"permissions": {"deny": ["Read(secret.txt)"]}}));
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let link = |uri: String| json!({"type": "resource_link", "name": "x", "uri": uri});
    let embed =
        |uri: &str, text| json!({"type": "resource", "resource": {"uri": uri, "text": text}});
    let blocks = json!([
        {"type": "text", "text": "Compare"},
        link(project.uri("a.txt") + "#L2:2"),
        embed(&project.uri("my notes.txt"), "as typed"),
        embed(&project.uri("secret.txt"), "hush"),
        embed("editor:///terminal", "it crashed"),
        link("https://example.invalid/page".into()),
        {"type": "image", "mimeType": "image/png", "data": PIXEL},
    ]);
    project.model.script([done()]);
    let request = session.finish(session.send("session/prompt", json!({"prompt": blocks})));
    let parts = ["Compare @a.txt:2 my notes.txt", "second", "as typed", "it crashed", "/page"];
    assert_has(&request.user_text(), &parts);
    assert_lacks(&request.user_text(), &["third", "hush"]);
    assert_has(&json!(request.messages()).to_string(), &[PIXEL]);

    project.model.script([done()]);
    session.finish(session.send("session/prompt", json!({"prompt": [blocks[6]]})));

    let refusal = |block| client.error(session.send("session/prompt", json!({"prompt": [block]})));
    let media = |kind, mime| json!({"type": kind, "mimeType": mime, "data": "AAAA"});
    assert_has(&refusal(media("audio", "audio/wav")), &["-32602", "audio"]);
    assert_has(&refusal(media("image", "image/tiff")), &["-32602"]);
    assert_has(&refusal(json!({"type": "text", "text": " "})), &["empty"]);
}

#[test]
fn a_turn_ends_with_its_reason_and_the_session_goes_on() {
    let project = project();
    let client = Client::start(&project);
    let session = client.session(BYPASS);
    project.model.script([Reply::bash(ENDLESS)]);
    let (prompt, child) = (session.prompt("Wait."), child_pid(&project));
    session.send("session/cancel", json!({}));
    // The next prompt need not wait for the first to end, and does not share its fate.
    let next = session.begin([]);
    assert_eq!(client.result(prompt)["stopReason"], "cancelled");
    session.finish(next);
    wait_for_death(child);
    assert_eq!(session.cards()[0]["status"], "failed");

    project.model.script([Reply::error(400, "invalid_request_error", "Out of credit")]);
    assert_has(&client.error(session.prompt("Again.")), &["-32603", "Out of credit"]);
    project.model.script([Reply::text("No.").stop(Stop::Refusal)]);
    assert_eq!(client.result(session.prompt("Again."))["stopReason"], "refusal");
    assert_has(&session.slash("/mode"), &[BYPASS]);
}

#[test]
fn commands_and_skills_are_announced_and_a_forks_words_stay_its_own() {
    let project = project();
    let skill = "---\ndescription: Looks around\ncontext: fork\n---\nLook.";
    project.write(".tandem/skills/scout/SKILL.md", skill);
    project.write("a.txt", "one\n");
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let commands = session.update("available_commands_update", "Looks around");
    let names = each(&commands["availableCommands"], "name");
    assert!(["undo", "scout"].iter().all(|name| names.contains(&name.to_string())), "{names:?}");
    assert!(session.slash("/help").starts_with("```\n/help NAME"));
    assert_eq!(session.slash("/mode *x*").matches("\\*x\\*").count(), 1);

    let aside = Reply::text("Muttering.").and(Reply::read("a.txt"));
    project.model.script([aside.fresh_prefix(), Reply::text("All clear.")]);
    assert_eq!(session.slash("/scout"), "All clear.");
    assert_has(&column(&session.cards(), "title").join("\n"), &["Read [agent1] a.txt"]);
}

#[test]
fn the_mode_model_and_effort_can_be_set() {
    let project = project();
    let client = Client::start(&project);
    let opened = client.call("session/new", client.opening(json!({})));
    assert_eq!(opened["modes"]["currentModeId"], "default");
    assert_eq!(each(&opened["configOptions"], "category"), ["mode", "model", "thought_level"]);
    let models = each(&opened["configOptions"][1]["options"], "value");
    let other = models.iter().rfind(|name| name.starts_with("anthropic/")).unwrap();
    assert_ne!(opened["configOptions"][1]["currentValue"], *other);

    let session = client.open(json!({}));
    let set = |id: &str, value: &str| {
        session.send("session/set_config_option", json!({"configId": id, "value": value}))
    };
    client.result(set("model", other));
    client.result(set("effort", "low"));
    let now = client.result(set("mode", "acceptEdits"));
    assert_eq!(each(&now["configOptions"], "currentValue"), ["acceptEdits", other, "low"]);
    assert_has(&client.error(set("mode", "reckless")), &["-32602", "reckless"]);
    assert_has(&client.error(set("clear", "all")), &["-32602", "no option clear"]);
    assert_eq!(format!("anthropic/{}", session.turn([]).model()), *other);
    assert_eq!(session.text("agent_message_chunk"), "Done.");
    session.slash("/mode plan");
    assert_eq!(
        column(&session.updates("current_mode_update"), "currentModeId"),
        ["acceptEdits", "plan"]
    );
}

#[test]
fn no_control_code_reaches_the_client() {
    let (project, script) = crate::control_codes::unruly();
    let client = Client::start(&project);
    let session = client.session(BYPASS);
    project.model.script(script);
    let shown = json!([client.error(session.prompt("Go.")), client.heard("session/update")]);
    assert_has(&shown.to_string(), &[r"provider\\u{1b}", r"server\\u{1b}"]);
    crate::control_codes::assert_all_plain(&shown, &["path"]);
}
