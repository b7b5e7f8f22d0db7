//! What the model is told of servers, and what it may do with their tools.

use tandem_harness::Setup;

use super::*;

#[test]
fn two_hundred_tools_add_under_2000_bytes_and_leave_the_prefix_alone() {
    let first_request = |servers: Value| {
        let project = project();
        project.settings(json!({"mcpServers": servers}));
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        eventually("the servers", || (!slash(&editor, "/mcp").contains("pending")).then_some(()));
        turn(&project, &editor, [])
    };
    let none = first_request(json!({}));
    assert_lacks(&none.body.to_string(), &["mcp", "Mcp"]);
    let (many, gone) = (scripted(&["many"]), json!({"command": "no-such-program"}));
    let crowd = (0..100).map(|at| (format!("server-{at}"), gone.clone()));
    for servers in [json!({"s": many}), json!({"r": many, "s": many, "t": many}), crowd.collect()] {
        let with = first_request(servers);
        eprintln!("grew by {} bytes", with.size - none.size);
        assert!(with.size - none.size <= 2000);
        assert_eq!(with.body["tools"], none.body["tools"]);
        assert_lacks(&with.system(), &["mcp__"]);
        assert!(
            with.mentions("mcp__s__*: 208 tools | Ask nicely. ‹/note>") || with.mentions("more")
        );
    }
}

/// The harness fails any request that does not extend the one before.
#[test]
fn a_late_server_is_appended_once_and_found_by_search() {
    in_both_protocols(|project| {
        project.settings(json!({"mcpServers": {"s": scripted(&["many", "slow"])}}));
        let editor = Setup::plugin().mode(BYPASS).start(project);
        begin(
            project,
            &editor,
            [
                Reply::call("ToolSearch", json!({"query": "widget_137"})),
                Reply::call("CallTool", json!({"name": "mcp__s__widget_137", "arguments": {}})),
            ],
        );
        assert!(project.model.request(0).mentions("mcp__s__*: connecting"));
        project.write("../go", "");
        let results = finish(project, &editor).all_results();
        assert_has(results[0].ok(), &["mcp__s__widget_137", "Does widget_137."]);
        assert_eq!(results[1].ok(), "Widget 137");
        let last = turn(project, &editor, []).body.to_string();
        assert_eq!(
            (last.matches("<mcp-servers>").count(), last.matches("208 tools").count()),
            (2, 1)
        );
    });
}

#[test]
fn names_are_valid_and_distinct_and_descriptions_are_cut() {
    let project = serving(scripted(&["odd"]));
    let listing = succeeds(project.run(&["/mcp s"])).stdout;
    let names = listing.lines().filter_map(|line| line.strip_prefix("mcp__s__")?.split(' ').next());
    let names: Vec<_> = names.skip(8).collect();
    let is_valid = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    assert!(names.iter().all(|name| name.len() <= 56 && name.chars().all(is_valid)), "{names:?}");
    assert_eq!(names[1], "a_b");

    let search = Reply::call("ToolSearch", json!({"query": "mcp__s__big"}));
    let results =
        play(&project, &["Go."], names.iter().map(|name| bare(name)).chain([search])).all_results();
    let own = ["a.b", "a_b", "a/b", &"x".repeat(80), &"x".repeat(81), "读取"];
    let answers: Vec<_> = results[..6].iter().map(|result| result.ok()).collect();
    assert_eq!(answers, own.map(|name| format!("I am {name}")));
    assert_has(results[6].ok(), &[&format!("Does big. {}…", "é".repeat(2048 - 11))]);
}

#[test]
fn read_only_calls_run_side_by_side_but_still_need_permission() {
    let project = serving(scripted(&[]));
    let [asked] = calls_in("acceptEdits", &project, [bare("meet")]);
    assert_has(asked.error(), &["needs approval"]);
    let [planned] = calls_in("plan", &project, [bare("meet").fresh_prefix()]);
    planned.error();
    assert!(heard(&project, "tools/call").is_empty());

    // Neither returns until the other has begun.
    project.model.script([say("Hi.").fresh_prefix(), bare("meet").and(bare("meet")), done()]);
    succeeds(project.run(&["Go.", "--allow", "mcp__s"]));
    let results = project.model.last_request().results();
    assert_eq!([results[0].ok(), results[1].ok()], ["Met."; 2]);
}

#[test]
fn rules_and_hooks_see_the_full_name_and_a_denied_server_is_not_mentioned() {
    let project = project();
    let hooks = hook("PreToolUse", "mcp__s__.*", KEEP_INPUT);
    let servers = json!({"s": scripted(&[]), "hidden": scripted(&[])});
    let deny = ["mcp__s__forget", "mcp__hidden"];
    project.settings(json!({"mcpServers": servers, "hooks": hooks, "permissions": {"deny": deny}}));
    assert_eq!(successes(&calls(&project, [say("Hi."), bare("forget")])), [true, false]);
    let input = &hook_inputs(&project)[0];
    assert_eq!(
        (string(&input["tool_name"]), &input["tool_input"]),
        ("mcp__s__say", &json!({"words": "Hi."}))
    );
    assert!(!project.model.last_request().mentions("mcp__hidden"));
}

#[test]
fn long_and_binary_results_go_to_files_and_errors_are_errors() {
    let project = serving(scripted(&[]));
    let unknown = Reply::call("mcp__t__say", json!({}));
    let [big, sound, fail, missing, unknown] =
        calls(&project, [bare("big"), bare("sound"), bare("fail"), bare("nothing"), unknown]);
    let file = |text: &str| {
        let path = text.rsplit_once(" is in ").unwrap().1.trim_end_matches(']');
        assert!(Path::new(path).starts_with(project.data()));
        fs::read_to_string(path).unwrap()
    };
    assert!(big.ok().len() <= 30_000);
    assert_has(big.ok(), &["line 0\n", "line 19999"]);
    assert_eq!(file(big.ok()).lines().count(), 20_000);
    assert_eq!(file(sound.ok()), "RIFF");
    assert_eq!(fail.error(), "No such row.");
    assert_has(missing.error(), &["has no tool mcp__s__nothing"]);
    assert_has(unknown.error(), &["mcp__s__"]);
}

#[test]
fn a_hook_can_be_a_tool_that_is_given_parts_of_the_event() {
    let project = project_with("one\n");
    let words = r#"{"decision": "block", "reason": "Not ${tool_input.command}."}"#;
    let handler =
        json!({"type": "mcp_tool", "server": "s", "tool": "say", "input": {"words": words}});
    let failing = json!({"type": "mcp_tool", "server": "s", "tool": "fail"});
    let hooks = json!({"PreToolUse": [{"hooks": [handler]}], "Stop": [{"hooks": [failing]}]});
    project.settings(json!({"mcpServers": {"s": scripted(&[])}, "hooks": hooks}));
    let run = succeeds(stream(&project, [Reply::bash("rm a.txt"), done()]));
    assert_has(project.model.last_request().result().error(), &["Not rm a.txt."]);
    assert_has(
        &column(&run.events("notice"), "text").concat(),
        &["mcp__s__fail failed: No such row."],
    );
    assert!(project.exists("a.txt"));
}

#[test]
fn a_rule_or_a_hook_restricts_a_renamed_tool_by_its_plain_name_but_allows_nothing() {
    let project = project();
    let servers = json!({"my.db": scripted(&["odd"])});
    project.settings(json!({"mcpServers": servers}));
    let listing = succeeds(project.run(&["/mcp my.db"])).stdout;
    let names = listing.lines().filter(|line| line.starts_with("mcp__")).skip(8);
    let names: Vec<_> = names.filter_map(|line| line.split(' ').next()).collect();
    let (long, longer) = ("x".repeat(80), "x".repeat(81));
    let run = |mode, permissions: Value, hooks: Value, tools: [usize; 2]| {
        project
            .settings(json!({"mcpServers": servers, "permissions": permissions, "hooks": hooks}));
        let script = tools.map(|at| Reply::call(names[at], json!({})).fresh_prefix());
        successes(&calls_in(mode, &project, script))
    };
    for (verdict, rule, tools) in [
        ("deny", format!("mcp__my_db__{long}"), [3, 4]),
        ("ask", format!("mcp__my_db__{longer}"), [4, 3]),
        ("deny", "mcp__my.db__a.b".to_owned(), [0, 1]),
    ] {
        assert_eq!(
            run(BYPASS, json!({verdict: [rule]}), json!({}), tools),
            [false, true],
            "{rule}"
        );
    }
    assert_eq!(run(BYPASS, json!({"deny": ["mcp__my.db"]}), json!({}), [0, 1]), [false, false]);
    let guard = hook("PreToolUse", &format!("mcp__my_db__{long}"), "exit 2");
    assert_eq!(run(BYPASS, json!({}), guard, [3, 4]), [false, true]);
    let allow = json!({"allow": ["mcp__my_db__a_b"]});
    assert_eq!(run("default", allow, json!({}), [0, 1]), [false, true]);
}
