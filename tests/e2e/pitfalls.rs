//! Faults that users of other agents have reported, where no test of the area has that very input.

use std::fs;

use serde_json::json;
use tandem_harness::{Project, Reply, Setup, Signal};

use crate::keys::{files_under, intercept, reference_server};
use crate::languages::{installed, lsp, trusted};
use crate::scenario::*;
use crate::window::*;

#[test]
fn a_read_reports_the_conflict_between_typing_and_a_commands_write() {
    let project = project_with("one\n");
    let setup = Setup::plugin().mode(BYPASS).setting("saveBeforeCommands", "never");
    let editor = editing(&project, setup);
    editor.type_after("a.txt", "one", " typed");
    let request = turn(&project, &editor, [Reply::bash("echo two > a.txt"), Reply::read("a.txt")]);
    assert_has(request.result().ok(), &["one typed", "conflict"]);
}

#[test]
fn a_cursor_just_after_an_accent_or_an_emoji_is_at_the_right_offset() {
    for (encoding, columns) in [("utf-8", [17, 21]), ("utf-16", [16, 18]), ("utf-32", [16, 17])] {
        let project = project_with("# agent: s = @\"é😀x\"\n");
        project.write("é😀x.txt", "");
        let editor = editing(&project, Setup::plain().encodings(&[encoding]));
        for (column, typed) in columns.into_iter().zip(["@\"é", "@\"é😀"]) {
            let at = |character| json!({"line": 0, "character": character});
            let cursor =
                json!({"textDocument": {"uri": project.uri("a.txt")}, "position": at(column)});
            let item =
                editor.request("textDocument/completion", cursor).unwrap()["items"][0].take();
            assert_eq!(item["filterText"], typed, "{encoding}");
            assert_eq!(item["textEdit"]["range"], json!({"start": at(13), "end": at(column)}));
        }
    }
}

#[test]
fn a_failed_edit_is_not_formatted_by_the_editor_or_a_hook() {
    let html = "<html><body><p>one</p></body></html>";
    for is_hook in [false, true] {
        let project = project_with(html);
        let format = r"sed 's/></>\n</g' a.txt > ../new && cat ../new > a.txt";
        let hooks = if is_hook { hook("PostToolUse", "Edit", format) } else { json!({}) };
        project.settings(json!({"hooks": hooks}));
        let editor = editing(&project, Setup::plugin().mode(BYPASS));
        editor.format_on_save(|text| text.replace("><", ">\n<"));
        let edit = |old| [Reply::edit("a.txt", old, "two"), Reply::bash("true")];
        turn(&project, &editor, edit("absent")).all_results()[0].error();
        assert_eq!([editor.text("a.txt"), project.read("a.txt")], [html; 2]);
        assert_has(&turn(&project, &editor, edit("one")).body.to_string(), &["+<p>two</p>"]);
    }
}

/// Its language server finds an error in each line of `a.txt` that starts with `bad`.
fn checked(content: &str, hooks: serde_json::Value) -> Project {
    let project = project_with(content);
    project.write("../server.js", include_str!("gated_server.js"));
    let command = [installed("node"), project.path("../server.js")];
    let servers = json!({"gated": {"command": command, "extensions": ["txt"]}});
    project.settings(json!({"lspServers": servers, "hooks": hooks}));
    project
}

#[test]
fn an_error_that_a_command_or_a_hook_has_fixed_is_not_repeated() {
    let (fix, check) = ("echo fine > a.txt", lsp("diagnostics", json!({"file_path": "a.txt"})));
    for (hooks, step) in [
        (json!({}), Reply::bash(fix)),
        (hook("PostToolUse", "Edit", fix), Reply::edit("a.txt", "top", "TOP")),
    ] {
        let project = checked("top\nbad type\n", hooks);
        let [before, _, after] = trusted(&project, [check.clone(), step, check.clone()]);
        assert_has(&before, &["error: bad type"]);
        assert_has(&after, &["No problems"]);
    }
}

#[test]
fn an_edit_beside_an_old_error_says_first_that_it_applied() {
    let project = checked("top\nbad old\n", json!({}));
    let check = lsp("diagnostics", json!({"file_path": "a.txt"}));
    let [_, told] = trusted(&project, [check, Reply::edit("a.txt", "top", "bad new")]);
    assert!(told.trim_start().starts_with("Edited a.txt"), "{told}");
    assert_has(&told, &["1 new problem", "error: bad new"]);
    assert_lacks(&told, &["error: bad old"]);
}

fn reads(project: &Project, bytes: usize) -> impl Iterator<Item = Reply> {
    (0..12).map(move |number| {
        let name = format!("f{number}.txt");
        project.write(&name, filler(&name, bytes));
        Reply::text("Next.").and(Reply::read(&name))
    })
}

/// The bulk is in the results, so by size alone the tail would start with one.
#[test]
fn a_compaction_keeps_a_call_and_its_result_together() {
    let project = project();
    play(&project, &["Go."], reads(&project, 12_000));
    project.model.script([Reply::text(SUMMARY)]);
    headless(&project, "/compact");
    let request = play(&project, &["--continue", "Go on."], [Reply::bash("true").fresh_prefix()]);
    let blocks = request.messages().iter().flat_map(|it| it["content"].as_array().unwrap());
    let calls = blocks.filter(|block| block["type"] == "tool_use").count();
    assert!((2..12).contains(&calls), "{calls}");
    assert_eq!(request.all_results().len(), calls);
}

#[test]
fn the_request_survives_a_batch_that_overflows_the_window_and_a_refused_summary() {
    let project = believing(200_000);
    let mut script = reads(&project, 30_000).reduce(Reply::and).into_iter();
    let refusal = "prompt is too long: 100000 tokens > 32000 maximum";
    let refusal = Reply::error(400, "invalid_request_error", refusal).fresh_prefix();
    let for_notes = refusal.clone();
    project.model.aside(move |_| for_notes.clone());
    project.model.otherwise(move |request| {
        match tokens(request) > 32_000 || is_for_summary(request) {
            true => refusal.clone(),
            false => script.next().unwrap_or_else(done).fresh_prefix(),
        }
    });
    succeeds(project.run(&["Port the parser.", "--mode", BYPASS]));
    assert!(project.model.requests().iter().any(|request| tokens(request) > 32_000));
    let last = project.model.last_request();
    assert!(last.mentions("Port the parser.") && last.mentions("f11.txt line 0"));
}

#[test]
fn a_pipeline_of_allowed_commands_runs_and_only_an_unlisted_part_is_asked_about() {
    let project = project();
    project.git(&["init", "-q"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", "Fix x"]);
    project.settings(json!({"permissions": {"allow": ["Bash(git *)", "Bash(grep *)"]}}));
    let editor = Setup::plugin().start(&project);
    let commands = ["git log | grep x", "git log | grep x && mkdir made"];
    begin(&project, &editor, commands.map(Reply::bash));
    let approval = editor.next_event("approval");
    assert_has(string(&approval["detail"]), &["mkdir made"]);
    assert_lacks(string(&approval["detail"]), &["git", "grep"]);
    editor.reject(&approval, "");
    assert_has(finish(&project, &editor).all_results()[0].ok(), &["Fix x"]);
}

#[test]
fn a_kill_during_a_snapshot_leaves_every_repository_as_it_was() {
    let mut project = project_with("one\n");
    project.write("inner/b.txt", "one\n");
    for folder in ["inner", "."] {
        project.git(&["-C", folder, "init", "-q"]);
        project.git(&["-C", folder, "add", "*.txt"]);
        project.git(&["-C", folder, "commit", "-qm", "Start"]);
    }
    let stall = r#"case "$*" in *ls-files*--debug*)
        echo $$ > "$HOME/../child.pid"; while kill -0 $PPID; do sleep 0.02; done; exit 1;; esac"#;
    intercept(&mut project, "git", stall);
    let contents = || {
        let mut files = files_under(&project.root());
        files.sort();
        Vec::from_iter(files.into_iter().map(|path| (fs::read(&path).unwrap(), path)))
    };
    let before = contents();
    project.model.script([Reply::bash("echo two > inner/b.txt")]);
    let agent = project.spawn(&["Go.", "--mode", BYPASS]);
    let git = child_pid(&project);
    project.model.request(0);
    agent.signal(Signal::KILL);
    agent.finish();
    wait_for_death(git);
    assert!(before == contents(), "a file was moved or changed");
}

#[test]
fn ten_subagents_share_one_server_which_ends_with_the_conversation() {
    let project = project();
    project.settings(json!({"mcpServers": {"s": reference_server("echo $$ >> ../pids")}}));
    let tasks = Vec::from_iter((0..10).map(|number| format!("Task {number}.")));
    let hire = |task: &String| {
        project.model.agent(task, [Reply::call("mcp__s__echo", json!({"message": task})), done()]);
        Reply::call("Agent", json!({"subagent_type": "general-purpose", "prompt": task}))
    };
    play(&project, &["Go."], tasks.iter().map(hire).reduce(Reply::and));
    for task in &tasks {
        assert_has(project.model.requests_of(task).1.result().ok(), &[task]);
    }
    wait_for_death(project.read("../pids").trim().parse().expect("one process"));
}

#[test]
fn a_goal_whose_every_tool_is_blocked_pauses_and_the_persons_stop_wins() {
    let project = project();
    project.settings(json!({"hooks": hook("PreToolUse", "", "exit 2")}));
    project.model.otherwise(|_| Reply::call("TodoWrite", json!({"todos": []})));
    let run = project.run(&["/goal --check false the moon", "--mode", BYPASS]);
    assert_has(&run.stderr, &["paused"]);
    let made = project.model.requests().len();
    assert!(made <= 12, "{made}");

    let gate = project.model.gate();
    project.model.script([done().held(&gate)]);
    let agent = project.spawn(&["--continue", "/goal resume", "--mode", BYPASS]);
    gate.reached();
    agent.signal(Signal::INT);
    assert_eq!((agent.finish().code, project.model.requests().len()), (Some(130), made + 1));
}
