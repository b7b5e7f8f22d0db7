//! Servers' questions.

use tandem_harness::Setup;

use super::*;

#[test]
fn a_form_is_asked_field_by_field_and_a_slip_is_asked_again() {
    let project = serving(everything());
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [bare("trigger-elicitation-request")]);
    let write = |text: &str| {
        let approval = editor.next_event("approval");
        editor.execute("tandem.approve", json!([approval["id"], null, text])).unwrap();
        approval
    };
    let choose = |choice| editor.approve(&editor.next_event("approval"), choice);
    let name = write("Ada");
    assert_eq!(name["title"], "The MCP server s asks for String (1/13)");
    assert_eq!(name["choices"], json!([]), "a required field cannot be skipped");
    choose("1");
    choose("skip");
    write("not an address");
    assert_has(string(&write("ada@example.com")["detail"]), &["name@example.com"]);
    choose("skip");
    write("-");
    write("101");
    assert_has(string(&write("7")["detail"]), &["the most is 100"]);
    choose("skip");
    choose("2");
    write("piano, Drums");
    choose("send");

    let result = finish(&project, &editor).result();
    let sent: Value =
        serde_json::from_str(result.ok().split_once("Raw result:").unwrap().1).unwrap();
    let expected = json!({
        "name": "Ada", "check": true, "firstLine": "It was a dark and stormy night.",
        "email": "ada@example.com", "integer": 7, "number": "3.14".parse::<f64>().unwrap(),
        "untitledSingleSelectEnum": "Rachel", "untitledMultipleSelectEnum": ["Piano", "Drums"],
        "titledSingleSelectEnum": "hero-1", "titledMultipleSelectEnum": ["fish-1"],
        "legacyTitledEnum": "pet-1",
    });
    assert_eq!(sent["content"], expected);
}

#[test]
fn a_page_is_shown_not_opened_and_a_refusal_declines() {
    let project = serving(local("stateless.js", &["stdio"]));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [bare("pay"), bare("pay")]);
    let first = editor.next_event("approval");
    assert_has(&first.to_string(), &["s asks: Pay first.", "http://127.0.0.1/pay"]);
    editor.approve(&first, "allow");
    editor.reject(&editor.next_event("approval"), "");
    let results = finish(&project, &editor).all_results();
    assert_eq!([results[0].ok(), results[1].ok()], ["accept", "decline"]);
}

#[test]
fn with_no_one_to_ask_it_is_cancelled_unless_a_hook_answers() {
    let deploy = |hooks: Value| {
        let project = project();
        project.settings(
            json!({"mcpServers": {"s": local("stateless.js", &["stdio"])}, "hooks": hooks}),
        );
        let [result] = calls(&project, [bare("deploy")]);
        (serde_json::from_str::<Value>(result.ok()).unwrap(), hook_inputs(&project))
    };
    assert_eq!(deploy(json!({})).0, json!({"action": "cancel"}));

    let answer = json!({"action": "accept", "content": {"stage": "test"}});
    let command = format!("{KEEP_INPUT}; echo '{}'", json!({"hookSpecificOutput": answer}));
    let mut hooks = hook("Elicitation", "s", &command);
    assert_eq!(deploy(hooks.clone()).0, answer);

    hooks["ElicitationResult"] = hook("", "s", &format!("{KEEP_INPUT}; exit 2"))[""].clone();
    let (sent, inputs) = deploy(hooks);
    assert_eq!(sent, json!({"action": "decline"}));
    assert_has(
        &inputs[0].to_string(),
        &[r#""mcp_server_name":"s""#, "Where to?", "requested_schema"],
    );
    assert_eq!(inputs[1]["content"], answer["content"]);
}

#[test]
fn the_question_of_a_dont_ask_agents_server_is_cancelled() {
    let project = project();
    let servers = json!({"s": local("stateless.js", &["stdio"])});
    project.settings(json!({"mcpServers": servers, "permissions": {"allow": ["mcp__s"]}}));
    let quiet = "---\ndescription: Never asks\npermissionMode: dontAsk\n---\n";
    project.write(".tandem/agents/quiet.md", quiet);
    let editor = Setup::plugin().start(&project);
    project.model.agent("Deploy.", [bare("deploy"), done()]);
    let start = Reply::call("Agent", json!({"subagent_type": "quiet", "prompt": "Deploy."}));
    turn(&project, &editor, [start]);
    assert_has(project.model.requests_of("Deploy.").1.result().ok(), &["cancel"]);
}
