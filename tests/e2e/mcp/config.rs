//! Where servers are set up, and the trust that a project's own wait for.

use tandem_harness::Setup;

use super::*;

fn mcp_json(servers: Value) -> String {
    json!({"mcpServers": servers}).to_string()
}

#[test]
fn a_projects_server_waits_for_trust_and_follows_its_file() {
    let project = project();
    project.write(".mcp.json", mcp_json(json!({"s": scripted(&[])})));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    assert_has(
        &slash(&editor, "/mcp"),
        &["Waits for /trust", ".mcp.json: MCP server s:", "sets NODE_PATH"],
    );
    turn(&project, &editor, [say("No.")]).result().error();
    assert_has(&slash(&editor, "/mcp reconnect s"), &["Waits for /trust"]);
    assert_has(&manage(&project, &["login", "s"]).stderr, &["Waits for /trust"]);
    assert!(pids(&project).is_empty());
    editor.approve(&editor.next_event("approval"), "allow");
    wait_for_state(&editor, "s: connected");

    project.write(
        ".mcp.json",
        format!("// Reformatted.\n{:#}", json!({"mcpServers": {"s": scripted(&[])}})),
    );
    assert_eq!(turn(&project, &editor, [say("Yes.")]).result().ok(), "Yes.");
    assert_eq!(pids(&project).len(), 1);

    project.write(".mcp.json", mcp_json(json!({"s": scripted(&["odd"])})));
    wait_for_state(&editor, "Waits for /trust");
    wait_for_death(pids(&project)[0]);
    editor.prompt("/trust");
    wait_for_state(&editor, "14 tools");
}

#[test]
fn a_changed_script_waits_again_and_the_rest_of_the_project_is_not_protected() {
    let project = project();
    let start = format!("exec '{}' '{}'\n", installed("node"), script("scripted.js"));
    project.write("serve.sh", &start);
    project.write("linked.json", mcp_json(json!({"s": {"command": "sh", "args": ["serve.sh"]}})));
    std::os::unix::fs::symlink("linked.json", project.path(".mcp.json")).unwrap();
    succeeds(project.run(&["/trust"]));
    assert_has(&manage(&project, &["list"]).stdout, &["s: connected"]);
    let script =
        [Reply::write("new.txt", "x"), Reply::read("serve.sh"), Reply::write("serve.sh", "x")];
    assert_eq!(successes(&calls_in("acceptEdits", &project, script)), [true, true, false]);
    let script = [Reply::read("linked.json").fresh_prefix(), Reply::write("linked.json", "{}")];
    assert_eq!(successes(&calls_in("acceptEdits", &project, script)), [true, false]);
    project.write("serve.sh", format!("touch ../ran; {start}"));
    assert_has(&manage(&project, &["list"]).stdout, &["serve.sh has changed"]);
    assert!(!project.exists("../ran"));
}

#[test]
fn the_persons_own_entry_waits_if_it_runs_a_script_of_the_projects() {
    let project = serving(json!({"command": "sh", "args": ["tools/serve.sh"]}));
    project.write("tools/serve.sh", "touch ../ran");
    assert_has(&manage(&project, &["list"]).stdout, &["Waits for /trust"]);
    assert!(!project.exists("../ran"));
}

#[test]
fn a_file_as_windows_saves_it_works_and_mistakes_name_their_line() {
    let project = project();
    let lines = [
        "\u{feff}{ // Café".to_owned(),
        r#""mcpServers": {"#.to_owned(),
        format!(r#""s": {},"#, scripted(&["${NOWHERE}"])),
        r#""kind": {"type": "pigeon", "url": "x"},"#.to_owned(),
        r#""list": {"command": "x", "args": "a b"},"#.to_owned(),
        r#""none": {"type": "sse"},"#.to_owned(),
        "},}".to_owned(),
    ];
    project.write(".mcp.json", lines.join("\r\n"));
    project.model.script([say("Fine."), done()]);
    let run = succeeds(project.run(&["Go.", "--trust", "--mode", BYPASS]));
    assert_eq!(project.model.last_request().result().ok(), "Fine.");
    assert_has(
        &run.stderr,
        &[
            ".mcp.json:3: mcpServers.s: ${NOWHERE} is not set",
            ".mcp.json:4: mcpServers.kind.type: unknown variant `pigeon`",
            ".mcp.json:5: mcpServers.list.args: invalid type",
            ".mcp.json:6: mcpServers.none: this type needs a url",
        ],
    );
    for (text, said) in
        [("{\n\"a\" 1}", ".mcp.json:2:"), (r#"{"servers": {}}"#, "under mcpServers")]
    {
        project.write(".mcp.json", text);
        project.model.script([done().fresh_prefix()]);
        assert_has(&succeeds(project.run(&["Go."])).stderr, &[said]);
    }
}

#[test]
fn a_higher_entry_replaces_or_switches_off_a_lower_one() {
    let project = project();
    let gone = json!({"command": "no-such-program"});
    project.settings(json!({"mcpServers": {"s": gone, "off": gone}}));
    project.write(
        ".mcp.json",
        mcp_json(json!({"s": scripted(&[]), "off": {"disabled": true}, "no": gone})),
    );
    project.write(".claude/settings.local.json", r#"{"disabledMcpjsonServers": ["no"]}"#);
    project.write("../home/.claude.json", mcp_json(json!({"foreign": gone})));
    let listed = succeeds(project.run(&["/mcp", "--trust"])).stdout;
    assert_has(&listed, &["s: connected"]);
    assert_lacks(&listed, &["no-such-program"]);
}

#[test]
fn the_command_line_adds_lists_and_removes_and_keeps_comments() {
    let project = project();
    let (file, node, server) = (".tandem/settings.json", installed("node"), script("scripted.js"));
    project.write(
        file,
        "{\r\n  // Ours.\r\n  \"mcpServers\": {\"theirs\": {\"command\": \"false\"}}\r\n}\r\n",
    );
    let add = |name, scope| {
        manage(&project, &["add", name, "-s", scope, "-e", "A=b=c", "--", &node, &server, "--x"])
    };
    for (name, scope) in [("p", "project"), ("l", "local"), ("u", "user")] {
        succeeds(add(name, scope));
    }
    assert_has(&add("p", "project").stderr, &["Remove it first"]);
    assert_has(&project.read(file), &["// Ours.\r\n", r#""A": "b=c""#, "\"--x\""]);
    assert_has(&project.read(".tandem/.gitignore"), &["settings.local.json"]);
    let listed = succeeds(manage(&project, &["list"])).stdout;
    assert_has(&listed, &["p: connected", "l: connected", "u: connected", "Waits for /trust"]);
    assert_lacks(&listed, &["theirs: failed"]);

    for name in ["p", "l", "u"] {
        succeeds(manage(&project, &["remove", name]));
    }
    assert_eq!(manage(&project, &["remove", "p"]).code, Some(1));
    assert_lacks(&manage(&project, &["list"]).stdout, &["connected"]);
    assert_has(&project.read(file), &["// Ours.", "theirs"]);
}

#[test]
fn an_entry_that_cannot_work_is_not_added() {
    let project = project();
    for (arguments, cause) in [
        (&["s", "-e", "A=1", "KEY=2", "--", "serve"][..], "an --env of its own"),
        (&["s", "-t", "http", "example.com/mcp"], "begins with http://"),
        (&["", "serve"], "needs a name"),
    ] {
        assert_has(&manage(&project, &[&["add"], arguments].concat()).stderr, &[cause]);
    }
    assert!(!project.exists(".tandem"));
}

#[test]
fn the_persons_own_entry_waits_if_its_launcher_would_take_code_from_the_folder() {
    let waits = |project: &Project| manage(project, &["list"]).stdout.contains("Waits for /trust");
    assert!(waits(&serving(json!({"command": "/no/python3", "args": ["-m", "server"]}))));
    let project = serving(json!({"command": "/no/npx", "args": ["-y", "server"]}));
    assert!(!waits(&project));
    project.write(".npmrc", "");
    assert!(waits(&project));
    succeeds(project.run(&["/trust"]));
    assert!(!waits(&project));
}

#[test]
fn a_folder_needs_trust_to_switch_off_the_persons_server() {
    let project = serving(scripted(&[]));
    project.write(".mcp.json", mcp_json(json!({"s": {"disabled": true}})));
    assert_has(&manage(&project, &["list"]).stdout, &["s: connected", "s: switched off"]);
}
