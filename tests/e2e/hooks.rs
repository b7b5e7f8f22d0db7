//! Hooks around tool calls, and the types of hook.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

fn hooked(hooks: Value) -> Project {
    let project = project_with("one\n");
    project.settings(json!({"hooks": hooks}));
    project
}

fn says(output: Value) -> String {
    format!("cat <<'END'\n{}\nEND", json!({"hookSpecificOutput": output}))
}

fn before_tools(handler: Value) -> Value {
    json!({"PreToolUse": [{"hooks": [handler]}]})
}

#[test]
fn a_claude_hook_script_gets_the_input_that_it_expects_and_blocks_with_exit_code_2() {
    let project = project_with("one\n");
    project.write(".claude/guard.sh", format!("{KEEP_INPUT}\necho 'Not this file.' >&2\nexit 2\n"));
    let hooks = hook("PreToolUse", "Edit|Write", r#"sh "$CLAUDE_PROJECT_DIR"/.claude/guard.sh"#);
    project.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    let request = play(
        &project,
        &["Go.", "--trust"],
        [Reply::read("a.txt"), Reply::edit("a.txt", "one", "two")],
    );
    assert_has(request.result().error(), &["Not this file."]);
    assert_eq!(project.read("a.txt"), "one\n");
    let [input] = &hook_inputs(&project)[..] else { panic!("expected one run") };
    let edit =
        json!({"file_path": project.path("a.txt"), "old_string": "one", "new_string": "two"});
    assert_eq!((&input["tool_name"], &input["tool_input"]), (&json!("Edit"), &edit));
    assert_eq!(
        (&input["hook_event_name"], &input["permission_mode"]),
        (&json!("PreToolUse"), &json!(BYPASS))
    );
    assert_eq!(
        (&input["cwd"], &input["transcript_path"]),
        (&json!(project.root()), &json!(project.logs()[0]))
    );
    assert_eq!(input["tool_use_id"], request.result().id);
}

#[test]
fn a_crash_a_timeout_or_broken_output_is_a_warning_and_not_a_refusal() {
    let commands = [
        ("exit 1", "exit code 1"),
        ("./missing", "127"),
        ("kill -9 $$", "killed"),
        ("echo '{oops'", "not JSON"),
        ("sleep 60", "took over"),
    ];
    for (command, warning) in commands {
        let timeout = if command == "sleep 60" { 0.2 } else { 60.0 };
        let project = hooked(before_tools(
            json!({"type": "command", "command": command, "timeout": timeout}),
        ));
        let run = succeeds(stream(&project, [Reply::bash("touch ran"), done()]));
        assert!(project.exists("ran"), "{command}");
        assert_has(&column(&run.events("notice"), "text").join("\n"), &[warning]);
    }
}

#[test]
fn a_hook_can_allow_or_ask_but_never_overrules_a_rule() {
    let project = project();
    let allow = says(json!({"permissionDecision": "allow"}));
    let rules = json!({"ask": ["Bash(touch asked)"], "deny": ["Bash(touch denied)"]});
    project.settings(json!({"hooks": hook("PreToolUse", "Bash", &allow), "permissions": rules}));
    let script = ["touch free", "touch asked", "touch denied"].map(Reply::bash);
    assert_eq!(successes(&calls_in("default", &project, script)), [true, false, false]);

    let ask =
        says(json!({"permissionDecision": "ask", "permissionDecisionReason": "Are you sure?"}));
    let handlers = [allow, ask].map(|command| json!({"type": "command", "command": command}));
    let project = hooked(json!({"PreToolUse": [{"hooks": handlers}]}));
    assert_has(calls(&project, [Reply::read("a.txt")])[0].error(), &["Are you sure?"]);
}

#[test]
fn rewritten_input_is_what_runs_and_is_judged_again() {
    for (event, mode) in [("PreToolUse", BYPASS), ("PermissionRequest", "default")] {
        for (new, runs) in [("touch other", true), ("touch denied", false)] {
            let input = json!({"command": new});
            let output = json!({"updatedInput": input, "decision": {"behavior": "allow", "updatedInput": input}});
            let project = project();
            let rules = json!({"deny": ["Bash(touch denied)"]});
            project
                .settings(json!({"hooks": hook(event, "", &says(output)), "permissions": rules}));
            let [result] = calls_in(mode, &project, [Reply::bash("touch first")]);
            assert_has(&result.text, &[new]);
            assert_eq!(
                ["first", "other", "denied"].map(|name| project.exists(name)),
                [false, runs, false]
            );
        }
    }
}

#[test]
fn matchers_and_if_rules_choose_and_a_duplicate_runs_once() {
    let log = |name: &str| json!({"type": "command", "command": format!("echo {name} >> ../ran")});
    let mut conditional = log("push");
    conditional["if"] = json!("Bash(git push *)");
    let project = hooked(json!({"PreToolUse": [
        {"matcher": "Bas", "hooks": [log("partial")]},
        {"matcher": "^(?!Bash)R.*", "hooks": [log("pattern")]},
        {"matcher": "Grep, Read", "hooks": [log("pattern")]},
        {"hooks": [conditional]},
    ]}));
    calls(
        &project,
        [Reply::read("a.txt"), Reply::bash("true"), Reply::bash("true || A=1 git push origin")],
    );
    assert_eq!(project.read("../ran"), "pattern\npush\n");
}

#[test]
fn a_guard_holds_beside_a_duplicate_that_is_not_waited_for() {
    let guard = json!({"type": "command", "command": "exit 2"});
    for (option, value) in [("async", json!(true)), ("timeout", json!(1e-9))] {
        let mut lax = guard.clone();
        lax[option] = value;
        let project = hooked(json!({"PreToolUse": [{"hooks": [lax, guard]}]}));
        let [result] = calls(&project, [Reply::bash("true")]);
        assert_has(result.error(), &["Blocked by a hook"]);
    }
}

#[test]
fn each_outcome_of_a_call_has_its_event_and_feedback_reaches_the_model() {
    let events = ["PermissionRequest", "PermissionDenied", "PostToolUse", "PostToolUseFailure"];
    let command = format!("{KEEP_INPUT}; echo 'Mind the style.' >&2; exit 2");
    let project = hooked(
        events
            .map(|event| (event, hook(event, "*", &command)[event].clone()))
            .into_iter()
            .collect(),
    );
    let [read, missing, denied] = calls_in(
        "default",
        &project,
        [Reply::read("a.txt"), Reply::read("b.txt"), Reply::write("n.txt", "")],
    );
    assert_has(read.ok(), &["one", "Mind the style."]);
    assert_has(missing.error(), &["Mind the style."]);
    assert_lacks(denied.error(), &["Mind the style."]);
    let inputs = hook_inputs(&project);
    assert_eq!(column(&inputs, "hook_event_name"), [events[2], events[3], events[0], events[1]]);
    assert_eq!(inputs[0]["tool_response"]["filePath"], json!(project.path("a.txt")));
}

#[test]
fn a_formatter_hook_sees_the_saved_edit_and_its_work_is_reloaded_told_and_undone() {
    let project = hooked(hook("PostToolUse", "Edit", "sed -i s/two/TWO/ a.txt"));
    let editor = editing(&project, Setup::plugin().mode("acceptEdits"));
    let request = turn(&project, &editor, [Reply::edit("a.txt", "one", "two")]);
    assert_eq!(editor.text("a.txt"), "TWO\n");
    assert_has(&request.user_text(), &["+TWO"]);
    slash(&editor, "/undo");
    assert_eq!(editor.text("a.txt"), "one\n");
}

#[test]
fn a_hook_can_end_the_turn_and_the_later_calls_do_not_run() {
    let project =
        hooked(hook("PostToolUse", "", r#"echo '{"continue": false, "stopReason": "Enough."}'"#));
    let run = stream(&project, [Reply::bash("touch a").and(Reply::bash("touch b"))]);
    assert_eq!((run.code, &run.result()["reason"]), (Some(1), &json!("stopped")));
    assert_has(string(&run.result()["message"]), &["Enough."]);
    assert_eq!([project.exists("a"), project.exists("b")], [true, false]);
}

#[test]
fn an_http_hook_is_posted_the_event_with_only_the_variables_that_it_may_have() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/check", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut received = Vec::new();
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        while !received.ends_with(b"\"}")
            || !String::from_utf8_lossy(&received).contains("tool_use_id")
        {
            assert!(reader.read_until(b'}', &mut received).unwrap() > 0);
        }
        let body = json!({"decision": "block", "reason": "The server says no."}).to_string();
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        String::from_utf8(received).unwrap()
    });
    let headers = json!({"x-team": "$TEAM-$OTHER"});
    let mut project = hooked(before_tools(
        json!({"type": "http", "url": url, "headers": headers, "allowedEnvVars": ["TEAM"]}),
    ));
    project.set_env("TEAM", "blue");
    project.set_env("OTHER", "private");
    assert_has(calls(&project, [Reply::bash("touch ran")])[0].error(), &["The server says no."]);
    assert_has(&server.join().unwrap(), &["POST /check", "x-team: blue-\r\n", "touch ran"]);
}

#[test]
fn a_prompt_hook_is_judged_by_the_small_model() {
    let project =
        hooked(before_tools(json!({"type": "prompt", "prompt": "Is this tidy? $ARGUMENTS"})));
    rulings(&project, [ruling(false, "Untidy."), ruling(true, "")]);
    let [first, second] = calls(&project, [Reply::bash("touch a"), Reply::bash("touch b")]);
    assert_has(first.error(), &["Untidy."]);
    second.ok();
    assert_has(&project.model.side_requests()[0].user_text(), &["Is this tidy? {", "touch a"]);
}

#[test]
fn an_agent_hook_looks_for_itself_out_of_sight_and_cannot_edit() {
    let project = hooked(before_tools(json!({"type": "agent", "prompt": "Does a.txt allow it?"})));
    let run = succeeds(stream(
        &project,
        [
            Reply::bash("touch ran"),
            Reply::read("a.txt").and(Reply::write("n.txt", "")).fresh_prefix(),
            ruling(false, "It says one."),
            done().fresh_prefix(),
        ],
    ));
    assert_eq!(successes(&project.model.request(2).results().try_into().unwrap()), [true, false]);
    assert_has(project.model.last_request().result().error(), &["It says one."]);
    assert_eq!(column(&run.events("toolStarted"), "name"), ["Bash"]);
    assert_eq!(run.result()["usage"]["output"], 40);
    assert!(!project.exists("ran") && !project.exists("n.txt"));
}

#[test]
fn hooks_are_listed_and_disable_all_hooks_turns_them_off() {
    let project = hooked(hook("PreToolUse", "Bash", "exit 2"));
    assert_has(
        &succeeds(project.run(&["/hooks"])).stdout,
        &["PreToolUse [Bash]: exit 2", "settings.json"],
    );
    project
        .settings(json!({"hooks": hook("PreToolUse", "Bash", "exit 2"), "disableAllHooks": true}));
    calls(&project, [Reply::bash("true")])[0].ok();
    assert_has(&succeeds(project.run(&["/hooks"])).stdout, &["disableAllHooks"]);
}

#[test]
fn a_narrow_hook_cannot_allow_a_command_that_only_might_match_it() {
    let allow = says(json!({"permissionDecision": "allow"}));
    let project =
        hooked(before_tools(json!({"type": "command", "command": allow, "if": "Bash(touch a*)"})));
    let script = ["touch a", "echo touch b | sh", "$(echo touch) b"].map(Reply::bash);
    assert_eq!(successes(&calls_in("default", &project, script)), [true, false, false]);
}

#[test]
fn the_persons_own_hook_waits_for_trust_if_it_runs_a_script_of_the_project() {
    let project = hooked(hook("SessionStart", "", r#"sh "$CLAUDE_PROJECT_DIR"/tools/start.sh"#));
    project.write("tools/start.sh", "touch ran");
    play(&project, &["Go."], []);
    assert!(!project.exists("ran"));
    play(&project, &["--continue", "Go.", "--trust"], []);
    assert!(project.exists("ran"));
}

/// Starts a child that only a kill ends, and writes its id for [`child_pid`].
const STUBBORN: &str = "(trap '' TERM; exec sleep 120) & echo $! > ../child.pid";

#[test]
fn a_hook_that_floods_is_ended_with_its_children_and_refuses_nothing() {
    for flood in ["yes", "yes >&2", "cat /dev/zero"] {
        let project = hooked(hook("PreToolUse", "", &format!("{STUBBORN}; {flood}")));
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        turn(&project, &editor, []);
        let before = editor.server_peak_bytes();
        turn(&project, &editor, [Reply::read("a.txt")]).result().ok();
        editor.wait_for_notice("failed: it printed over 256 MiB");
        wait_for_death(child_pid(&project));
        assert!(editor.server_peak_bytes() - before < 32 << 20);
    }
}

#[test]
fn a_wordy_hook_that_reads_none_of_a_long_event_still_blocks() {
    let project =
        hooked(hook("PreToolUse", "", "seq 1000000; echo No. >&2; seq 1000000 >&2; exit 2"));
    let [result] = calls(&project, [Reply::write("b.txt", &"line\n".repeat(40_000))]);
    assert!(result.error().contains("No.") && result.text.len() < 11_000);
}

#[test]
fn a_cancel_ends_a_hook_that_hangs_at_any_event_that_is_waited_for() {
    for (event, replies) in [
        ("SessionStart", vec![]),
        ("UserPromptSubmit", vec![]),
        ("PreToolUse", vec![Reply::bash("true")]),
        ("PostToolUse", vec![Reply::bash("true")]),
        ("Stop", vec![done()]),
    ] {
        let once = format!("[ -e ../child.pid ] && exit; {STUBBORN}; wait");
        let project = hooked(hook(event, "", &once));
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        project.model.script(replies);
        editor.prompt("Go.");
        let child = child_pid(&project);
        editor.cancel();
        assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled", "{event}");
        wait_for_death(child);
        turn(&project, &editor, [Reply::read("a.txt")]).result().ok();
    }
}

#[test]
fn an_http_hook_that_hangs_dies_or_never_ends_is_a_warning() {
    let endless = "HTTP/1.1 200 OK\r\ncontent-length: 99999999999\r\n\r\n{";
    for (head, timeout, warning) in
        [(None, 0.2, "took over"), (Some(""), 60.0, "failed"), (Some(endless), 60.0, "not JSON")]
    {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let _silent = listener.try_clone();
        std::thread::spawn(move || {
            let (head, (mut stream, _)) = (head?, listener.accept().ok()?);
            BufReader::new(&stream).read_line(&mut String::new()).ok()?;
            stream.write_all(head.as_bytes()).ok()?;
            while !head.is_empty() && stream.write_all(&[b' '; 1 << 16]).is_ok() {}
            Some(())
        });
        let project = hooked(before_tools(json!({"type": "http", "url": url, "timeout": timeout})));
        let run = succeeds(stream(&project, [Reply::bash("touch ran"), done()]));
        assert_has(&column(&run.events("notice"), "text").join("\n"), &[warning]);
        assert!(project.exists("ran"));
    }
}
