use super::*;

#[test]
fn a_file_as_windows_saves_it_sets_the_prompt_tools_skills_and_turn_cap() {
    let project = project_with("one\n");
    let file = "\u{feff}---\nname: prüfer\ndescription: Use when: in doubt\ntools: read, Grep, Bash\n\
        disallowedTools: GREP\nmaxTurns: 2\nskills:\n  - style\ncolor: red\n---\nSei gründlich.\n";
    project.write(".claude/agents/deep/any.md", file.replace('\n', "\r\n"));
    project.write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\nTabs only.");
    project
        .model
        .agent("Check.", [Reply::call("Grep", json!({"pattern": "one"})), Reply::read("a.txt")]);
    let [result] = calls(&project, [agent("prüfer", "Check.")]);
    assert_has(result.error(), &["limit of 2 replies", "failed"]);
    assert_has(&project.model.request(0).system(), &["prüfer: Use when: in doubt"]);
    let (first, last) = project.model.requests_of("Check.");
    assert!(first.system().starts_with("Sei gründlich.") && first.mentions("Tabs only."));
    assert_eq!(first.tool_names(), ["Read", "Bash"]);
    assert!(last.result().is_error);
}

#[test]
fn the_command_line_outranks_the_project_and_that_the_user_and_a_broken_file_is_named() {
    let project = project();
    for name in ["given", "near", "far"] {
        project
            .write(&format!("../home/.claude/agents/{name}.md"), "---\ndescription: Mine\n---\n");
    }
    define(&project, "given", "");
    define(&project, "near", "");
    define(&project, "broken", "permissionMode: readonly");
    let given =
        json!({"given": {"description": "From \"here\"", "prompt": "Hi.", "tools": ["Read"]}});
    let run = succeeds(project.run(&["/agents", "--agents", &given.to_string()]));
    assert_has(
        &run.stdout,
        &["given (command line): From \"here\"", "near (project)", "far (user)", "Plan (built in)"],
    );
    assert_lacks(&run.stdout, &["broken"]);
    assert_has(&run.stderr, &["broken.md:4: permissionMode: readonly is not a mode"]);
}

#[test]
fn the_model_is_the_overrides_then_the_calls_then_the_definitions_then_the_parents() {
    let mut project = project();
    define(&project, "own", "model: opus");
    let model_of = |project: &Project, task: &str, kind: &str, model: Option<&str>| {
        project.model.agent(task, [done()]);
        let call =
            Reply::call("Agent", json!({"subagent_type": kind, "prompt": task, "model": model}));
        calls(project, [call.fresh_prefix()]);
        project.model.requests_of(task).0.model().to_owned()
    };
    assert_has(&model_of(&project, "A.", GENERAL, None), &["sonnet"]);
    assert_has(&model_of(&project, "B.", "own", None), &["opus"]);
    assert_has(&model_of(&project, "C.", "own", Some("haiku")), &["haiku"]);
    project.set_env("TANDEM_SUBAGENT_MODEL", "anthropic/forced");
    assert_eq!(model_of(&project, "D.", "own", Some("haiku")), "forced");
}

#[test]
fn its_hooks_need_trust_and_last_only_as_long_as_it_does() {
    let project = project();
    define(&project, "hooked", &format!("hooks: {}", hook("PreToolUse", "Bash", KEEP_INPUT)));
    for (task, trust, inputs) in [("A.", &[][..], 0), ("B.", &["--trust"], 1)] {
        project.model.agent(task, [Reply::bash("true"), done()]);
        play(
            &project,
            &[&["Go."], trust].concat(),
            [agent("hooked", task).fresh_prefix(), Reply::bash("true")],
        );
        assert_eq!(column(&hook_inputs(&project), "agent_type"), vec!["hooked"; inputs]);
    }
    project.model.script([agent("hooked", "C.").fresh_prefix(), done()]);
    succeeds(project.run(&["Go.", "--trust"]));
    assert_has(
        project.model.last_request().result().error(),
        &["Agent(hooked)", "hook PreToolUse"],
    );
}

#[test]
fn missing_servers_are_named_and_a_denied_kind_is_neither_listed_nor_run() {
    let project = project();
    define(&project, "needy", "mcpServers:\n  - absent\n  - broken");
    project.settings(json!({
        "mcpServers": {"broken": {"command": "false"}},
        "permissions": {"deny": ["Agent(Explore)"]},
    }));
    let [needy, denied] = calls(&project, [agent("needy", "A."), agent("Explore", "B.")]);
    assert_has(needy.error(), &["absent (not set up)", "broken (failed"]);
    assert_has(denied.error(), &["Denied"]);
    assert_lacks(&project.model.request(0).system(), &["Explore:"]);
}

#[test]
fn one_runs_as_the_main_agent_across_a_resume() {
    let project = project();
    define(&project, "reader", "tools: Read");
    assert_has(
        &project.run(&["Go.", "--agent", "reeder"]).stderr,
        &["no kind of agent called reeder"],
    );
    let first = play(&project, &["Go.", "--agent", "reader"], []);
    assert!(first.system().starts_with("You are the reader.") && first.tool_names() == ["Read"]);
    assert!(play(&project, &["--continue", "More."], [Reply::bash("true")]).result().is_error);
}

#[test]
fn its_denials_hold_for_searches_and_for_its_agents_after_its_turn() {
    let project = project();
    project.write("private/key.txt", "hush\n");
    define(&project, "wary", "tools: Read, Grep, Agent\ndisallowedTools: Read(private/**)");
    let gate = project.model.gate();
    let pry = Reply::read("private/key.txt").and_call("Grep", json!({"pattern": "h.sh"}));
    project.model.agent("Pry.", [pry.and(Reply::write("b.txt", "x")).held(&gate), done()]);
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    slash(&editor, "/agents use wary");
    turn(&project, &editor, [in_background("child", "Pry.")]);
    project.model.script([done()]);
    gate.open();
    finish(&project, &editor);
    assert!(!project.model.requests_of("Pry.").1.mentions("hush") && !project.exists("b.txt"));
}

#[test]
fn its_stop_hooks_run_at_its_own_end_as_a_subagent_and_as_the_main_agent() {
    let project = project();
    define(&project, "hooked", &format!("hooks: {}", hook("Stop", "", KEEP_INPUT)));
    project.model.agent("A.", [done()]);
    project.model.agent("B.", [done()]);
    play(&project, &["Go.", "--trust"], [agent("hooked", "A.")]);
    play(&project, &["Go.", "--trust", "--agent", "hooked"], [agent(GENERAL, "B.").fresh_prefix()]);
    assert_eq!(column(&hook_inputs(&project), "hook_event_name"), ["SubagentStop", "Stop"]);
}

#[test]
fn one_that_goes_on_asks_again_only_if_what_it_runs_has_changed() {
    let project = project();
    let hooked =
        |command| define(&project, "hooked", &format!("hooks: {}", hook("Stop", "", command)));
    hooked("true");
    let editor = Setup::plugin().trusted(true).start(&project);
    project.model.agent("A.", [done(), done()]);
    begin(&project, &editor, [agent("hooked", "A.")]);
    editor.approve(&editor.next_event("approval"), "allow");
    finish(&project, &editor);
    project.model.script([done()]);
    editor.prompt("/tell agent1 More.");
    assert_has(&finish(&project, &editor).user_text(), &["done; 2 requests"]);

    hooked("touch ran");
    project.model.script([done()]);
    editor.prompt("/tell agent1 More.");
    let approval = editor.next_event("approval");
    assert_has(string(&approval["detail"]), &["hook Stop: touch ran"]);
    editor.reject(&approval, "");
    assert_has(&finish(&project, &editor).user_text(), &["failed"]);
    assert!(!project.exists("ran"));
}

#[test]
fn a_main_agent_that_has_gained_a_hook_is_asked_about_after_a_resume() {
    let project = project();
    define(&project, "own", "");
    play(&project, &["Go.", "--trust", "--agent", "own"], []);
    define(&project, "own", &format!("hooks: {}", hook("UserPromptSubmit", "", "touch ran")));
    assert_has(
        &project.run(&["More.", "--trust", "--continue"]).stderr,
        &["Agent(own)", "touch ran"],
    );
    assert!(!project.exists("ran"));
}
