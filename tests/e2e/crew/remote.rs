use super::*;

/// Defines the agent `far` as `tandem acp` in another project, with a model and a home of its own.
fn with_far(project: &Project) -> Project {
    let far = project_with("far away\n");
    let tandem = far.tandem();
    let variables = tandem.get_envs().filter_map(|(name, value)| {
        Some(format!("export {}='{}'\n", name.display(), value?.display()))
    });
    let start = format!("echo $$ > ../agent.pid\nexec '{}' acp", far.binary().display());
    let script = format!("env > ../env\n{}{start}", String::from_iter(variables));
    project.write("../far's start.sh", script);
    let fields = format!("command: [sh, \"../far's start.sh\"]\ncwd: {}", far.root().display());
    define(project, "far", &fields);
    far
}

fn agent_pid(project: &Project) -> u32 {
    project.read("../agent.pid").trim().parse().unwrap()
}

/// The result of one call of the agent `far`.
fn report(project: &Project, options: &[&str]) -> String {
    project.model.script([agent("far", "Look.").fresh_prefix(), done()]);
    succeeds(project.run(&[&["Go."], options].concat()));
    project.model.last_request().result().text
}

const FREELY: &[&str] = &["--trust", "--mode", BYPASS];

#[test]
fn it_works_there_reports_here_and_resumes_with_its_cost_counted_once() {
    let project = project();
    let far = with_far(&project);
    let editor = Setup::plugin().mode(BYPASS).trusted(true).start(&project);
    let looking = Reply::text("Looking.").and(Reply::read("a.txt"));
    far.model.script([looking, Reply::text("It is far.").usage(100_000, 0)]);
    let result = turn(&project, &editor, [agent("far", "/clear it up")]).result();
    assert!(result.ok().starts_with("It is far.\n(agent1 done; 2 requests"), "{result:?}");
    let request = far.model.last_request();
    assert_has(&far.model.request(0).user_text(), &["You are the far.", "/clear it up"]);
    assert_has(request.result().ok(), &["far away"]);
    assert_eq!(column(&editor.events("toolStarted"), "title")[1], "[agent1] a.txt");
    assert_lacks(&project.read("../env"), &["API_KEY"]);
    wait_for_death(agent_pid(&project));
    let cost = || string(&shown(&editor, "agent1", "done")["cost"])[1..].parse::<f64>().unwrap();
    let first = cost();
    assert!(first > 0.05, "{first}");

    far.model.script([Reply::text("Still far.").usage(100_000, 0)]);
    project.model.script([done()]);
    editor.prompt("/tell agent1 And now?");
    assert_has(&finish(&project, &editor).user_text(), &["done; 3 requests", "> Still far."]);
    let request = far.model.last_request();
    assert!(request.mentions("It is far."));
    assert_has(&request.user_text(), &["And now?"]);
    assert_lacks(&request.user_text(), &["/clear it up", "You are the far."]);
    eventually("twice the cost", || ((cost() / first - 2.0).abs() < 0.2).then_some(()));
    let transcript = project.logs()[0].with_file_name("agents/agent1/log.jsonl");
    let transcript = std::fs::read_to_string(transcript).unwrap();
    assert_has(&transcript, &["Looking.", "far away", "And now?", "Still far."]);

    std::fs::remove_dir_all(far.data()).unwrap();
    far.model.script([Reply::text("Who?").fresh_prefix()]);
    project.model.script([done()]);
    editor.prompt("/tell agent1 Remember?");
    assert_has(&finish(&project, &editor).user_text(), &["> Who?", "started afresh"]);
}

#[test]
fn the_person_approves_its_start_and_its_requests_and_stops_it() {
    let project = project();
    let far = with_far(&project);
    let editor = Setup::plugin().trusted(true).start(&project);
    far.model.script([Reply::write("b.txt", "new\n"), Reply::bash(ENDLESS)]);
    begin(&project, &editor, [agent("far", "Work.")]);
    let start = editor.next_event("approval");
    assert_eq!(start["title"], r"[agent1] Run: sh '../far'\''s start.sh'");
    assert!(!project.exists("../env"));
    editor.approve(&start, "allow");
    let write = editor.next_event("approval");
    assert_has(&format!("{} {}", write["title"], write["detail"]), &["[agent1] Create b", "+new"]);
    editor.reject(&write, "");
    editor.approve(&editor.next_event("approval"), "allow");
    let child = child_pid(&far);
    assert!(!far.exists("b.txt"));
    editor.prompt("/stop agent1");
    assert_has(&finish(&project, &editor).result().text, &["agent1 stopped"]);
    wait_for_death(child);
    wait_for_death(agent_pid(&project));
}

#[test]
fn its_requests_are_denied_where_no_one_is_asked() {
    for mode in ["dontAsk", "plan", "default"] {
        let project = project();
        let far = with_far(&project);
        let file = ".claude/agents/far.md";
        let limit = format!("permissionMode: {mode}\ncwd:");
        project.write(file, project.read(file).replace("cwd:", &limit));
        far.model.script([Reply::write("b.txt", "new\n"), Reply::text("Refused.")]);
        if mode == "default" {
            assert_has(&report(&project, FREELY), &["Refused."]);
        } else {
            let editor = Setup::plugin().mode(BYPASS).trusted(true).start(&project);
            assert_has(turn(&project, &editor, [agent("far", "Go.")]).result().ok(), &["Refused."]);
        }
        assert!(far.model.last_request().result().is_error && !far.exists("b.txt"), "{mode}");
    }
}

#[test]
fn it_starts_only_with_trust_and_as_the_rules_and_the_mode_allow() {
    let project = project();
    define(&project, "far", "command: touch started");
    assert_has(&report(&project, &["--mode", BYPASS]), &["needs a trusted folder"]);
    assert_has(&report(&project, &["--trust"]), &["`touch started` was not run", "no one is"]);
    for mode in ["dontAsk", "plan"] {
        assert_has(&report(&project, &["--trust", "--mode", mode]), &["was not run"]);
    }
    project.settings(json!({"permissions": {"deny": ["Bash(touch *)"]}}));
    assert_has(&report(&project, FREELY), &["Denied", "Bash(touch *)"]);
    assert_has(&project.run(&["Go.", "--trust", "--agent", "far"]).stderr, &["only be a subagent"]);
    assert!(!project.exists("started"));
    project.settings(json!({"permissions": {"allow": ["Bash(touch *)"]}}));
    report(&project, &["--trust"]);
    assert!(project.exists("started"));
}

#[test]
fn a_command_that_goes_wrong_says_how() {
    let project = project();
    for (command, cause) in [
        ("no-such-agent acp", ["closed the connection", "no-such-agent: command not found"]),
        ("printf '%s!' oh >&2; echo Welcome; read; read", ["not ACP: Welcome", "error:\noh!"]),
    ] {
        define(&project, "far", &format!("command: {command}"));
        assert_has(&report(&project, FREELY), &[cause[0], cause[1], "agent1 failed"]);
    }
    let far = with_far(&project);
    far.settings(json!({"permissions": {"defaultMode": BYPASS}}));
    let kill = format!("kill -9 $(cat {})", project.path("../agent.pid").display());
    far.model.script([Reply::text("Watch.").and(Reply::bash(&kill))]);
    assert_has(&report(&project, FREELY), &["closed the connection", "last words: Watch."]);
}

fn wild(manner: &str) -> Project {
    let project = project();
    project.write("../agent.js", include_str!("wild_agent.js"));
    let command = json!([crate::languages::installed("node"), "../agent.js", manner]);
    define(&project, "far", &format!("command: {command}"));
    project
}

#[test]
fn one_that_floods_is_ended_and_its_words_so_far_are_kept() {
    for (manner, cause) in
        [("talk", "over 8 MiB of text"), ("line", "a line of over 32 MiB"), ("blank", "a flood")]
    {
        let project = wild(manner);
        let editor = Setup::plugin().mode(BYPASS).trusted(true).start(&project);
        turn(&project, &editor, []);
        let before = editor.server_peak_bytes();
        let result = turn(&project, &editor, [agent("far", "Work.")]).result();
        assert_has(result.error(), &[cause, "Its last words: So far.", "agent1 failed"]);
        wait_for_death(agent_pid(&project));
        let growth = editor.server_peak_bytes() - before;
        assert!(growth < 160 << 20, "{manner}: {growth}");
    }
}

#[test]
fn one_that_only_floods_its_errors_and_ignores_a_cancel_can_be_stopped() {
    let project = wild("shout");
    let editor = Setup::plugin().mode(BYPASS).trusted(true).start(&project);
    begin(&project, &editor, [agent("far", "Work.")]);
    eventually("it to shout", || project.exists("../shouting").then_some(()));
    editor.prompt("/stop agent1");
    assert_has(&finish(&project, &editor).result().text, &["agent1 stopped", "So far."]);
    wait_for_death(agent_pid(&project));
}

#[test]
fn a_hook_sees_its_start_as_a_command_and_can_block_allow_or_change_it() {
    let project = project();
    define(&project, "far", "command: touch started");
    let guarded = |command: &str, options| {
        let (hooks, deny) = (hook("PreToolUse", "Bash", command), ["Bash(touch denied)"]);
        project.settings(json!({"hooks": hooks, "permissions": {"deny": deny}}));
        report(&project, options)
    };
    let blocked = guarded(&format!("{KEEP_INPUT}; echo Not there. >&2; exit 2"), FREELY);
    assert_has(&blocked, &["was not run", "Not there."]);
    assert_eq!(hook_inputs(&project)[0]["tool_input"]["command"], "touch started");
    let changing = |line: &str| {
        let output = json!({"permissionDecision": "allow", "updatedInput": {"command": line}});
        format!("echo '{}'", json!({"hookSpecificOutput": output}))
    };
    assert_has(&guarded(&changing("touch denied"), FREELY), &["Denied"]);
    guarded(&changing("touch other"), &["--trust"]);
    assert_eq!(
        ["started", "denied", "other"].map(|name| project.exists(name)),
        [false, false, true]
    );
}
