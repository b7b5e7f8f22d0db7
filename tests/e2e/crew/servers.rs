use super::*;

/// Defines the agent `keeper`, with the reference server as its own `s`.
fn with_keeper() -> Project {
    let (project, tools) = (project(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../.tools/mcp"));
    let server = format!("{tools}/node {tools}/node_modules/.bin/mcp-server-everything stdio");
    let args = json!(["-c", format!("echo $$ > ../child.pid; exec {server}")]);
    let fields = format!("mcpServers:\n  - s:\n      command: sh\n      args: {args}");
    define(&project, "keeper", &fields);
    project
}

fn echo() -> Reply {
    Reply::call("mcp__s__echo", json!({"message": "hello"}))
}

#[test]
fn they_serve_that_agent_and_those_below_it_and_end_with_it() {
    let project = with_keeper();
    let editor = Setup::plugin().mode(BYPASS).trusted(true).start(&project);
    let (working, leading) = (project.model.gate(), project.model.gate());
    let search = || Reply::call("ToolSearch", json!({"query": "echo"}));
    project.model.agent("Keep.", [search(), agent(GENERAL, "Help."), done().held(&working)]);
    project.model.agent("Help.", [echo(), done()]);
    let start = json!({"subagent_type": "keeper", "prompt": "Keep.", "run_in_background": true});
    begin(&project, &editor, [Reply::call("Agent", start), search().and(echo()).held(&leading)]);
    working.reached();
    assert_has(&project.model.requests_of("Keep.").1.all_results()[0].text, &["mcp__s__echo:"]);
    assert_has(project.model.requests_of("Help.").1.result().ok(), &["Echo: hello"]);
    leading.open();
    let told = finish(&project, &editor).told();
    assert_has(&told, &["There is no mcp__s__echo"]);
    assert_lacks(&told, &["<mcp-servers>", "Echoes"]);

    let server = child_pid(&project);
    assert!(tandem_harness::is_alive(server));
    project.model.script([done()]);
    working.open();
    editor.finish_turn();
    wait_for_death(server);
}

#[test]
fn they_need_trust_and_keep_to_the_settings() {
    let project = with_keeper();
    let refusal = |options: &[&str]| {
        play(&project, &[&["Go."], options].concat(), [agent("keeper", "Keep.").fresh_prefix()])
            .result()
            .text
    };
    assert_has(&refusal(&[]), &["needs a trusted folder"]);
    project.settings(json!({"mcpServers": {"s": {"disabled": true}}}));
    assert_has(&refusal(&["--trust"]), &["cannot have s", "settings.json"]);
    assert!(!project.exists("../child.pid"));
    define(&project, "keeper", "mcpServers: {t: {args: [x]}}");
    assert_has(&refusal(&["--trust"]), &["cannot have t: it needs a command"]);
    define(&project, "keeper", "mcpServers: {t: {command: no-such-server}}");
    assert_has(&refusal(&["--trust"]), &["missing: t (failed", "no-such-server"]);
}
