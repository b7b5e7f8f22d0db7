//! Nothing from outside can drive a screen, or disguise what the person is asked to allow.

use std::fs;

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Setup, Terminal};

use crate::keys::{files_under, reference_server};
use crate::scenario::*;

/// Sets the window's title, clears the screen in two ways, goes back, and reverses what follows.
const CODES: &str = "\x1b]0;x\x07\x1b[2J\u{9b}2J\r\x08\u{202e}";

fn marked(source: &str) -> String {
    format!("{source}{CODES}.")
}

/// A project, and a turn in which everything that can say anything says [`CODES`].
pub fn unruly() -> (Project, Vec<Reply>) {
    let project = project();
    project.write("../said", marked("hook"));
    project.write("../printed", "command\u{9b}2J\x08\u{202e}.");
    project.write(&marked("name"), marked("content"));
    let (hooks, server) =
        (hook("PostToolUse", "Glob", "cat ../said >&2; exit 1"), reference_server(":"));
    project.settings(json!({"hooks": hooks, "mcpServers": {"s": server}}));
    let todo = json!({"content": marked("todo"), "status": "pending"});
    let script = vec![
        Reply::thinking(&marked("thought"))
            .and_text(&marked("reply"))
            .and(Reply::read(&marked("name"))),
        Reply::edit(&marked("name"), "content", "changed"),
        Reply::call("Glob", json!({"pattern": "*"})),
        Reply::bash("cat ../printed; exit 1"),
        Reply::call("mcp__s__echo", json!({"message": marked("server")})),
        Reply::call("TodoWrite", json!({"todos": [todo]})),
        Reply::error(400, "invalid_request_error", &marked("provider")),
    ];
    (project, script)
}

#[track_caller]
fn assert_plain(text: &str) {
    let is_code = |c: char| c == '\u{202e}' || (c.is_control() && c != '\n' && c != '\t');
    assert_eq!(text.split('\n').find(|line| line.contains(is_code)), None);
}

/// The members named `exact` hold paths or a file's own text.
#[track_caller]
pub fn assert_all_plain(value: &Value, exact: &[&str]) {
    match value {
        Value::String(text) => assert_plain(text),
        Value::Array(items) => items.iter().for_each(|item| assert_all_plain(item, exact)),
        Value::Object(members) => {
            let shown = members.iter().filter(|(name, _)| !exact.contains(&name.as_str()));
            shown.for_each(|(_, member)| assert_all_plain(member, exact));
        }
        _ => {}
    }
}

#[test]
fn a_terminal_keeps_all_that_was_shown() {
    let (project, script) = unruly();
    project.model.script(script);
    let terminal = Terminal::start(&project, project.binary(), &["run", "Go.", "--mode", BYPASS]);
    let screen = terminal.wait_for("provider");
    for source in ["thought", "reply", "name", "changed", "hook", "server", "todo", "provider"] {
        assert_has(&screen, &[&format!(r"{source}\u{{1b}}]0;x")]);
    }
    assert_plain(&screen);
}

#[test]
fn scripts_get_the_exact_text_and_logs_and_exports_get_no_codes() {
    let (mut project, script) = unruly();
    project.set_env("TANDEM_LOG", "trace");
    let run = stream(&project, script);
    assert_eq!(column(&run.events("text"), "delta").concat(), marked("reply"));
    [run.stdout, run.stderr].iter().for_each(|output| assert_plain(output));
    for name in ["out.md", "out.html"] {
        headless(&project, &format!("/export {name}"));
        assert_has(&project.read(name), &[r"reply\u{1b}"]);
        assert_plain(&project.read(name));
    }
    project
        .settings(json!({"mcpServers": {marked("s"): {"command": marked("c")}}, marked("k"): 1}));
    project.model.otherwise(|_| done().fresh_prefix());
    for arguments in [&["mcp", "list"][..], &["run", "/mcp"], &["run", "/changes"], &["doctor"]] {
        let run = project.start(project.tandem().args(arguments), "").finish();
        let output = run.stdout + &run.stderr;
        assert_has(&output, &[r"\u{1b}"]);
        assert_plain(&output);
    }
}

#[test]
fn a_plugin_gets_none_live_or_on_resume() {
    let (project, script) = unruly();
    for is_resumed in [false, true] {
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        project.model.script(script.iter().filter(|_| !is_resumed).cloned());
        editor.prompt(if is_resumed { "/resume Go." } else { "Go." });
        editor.next_event("turnEnded");
        let events = json!(editor.received("tandem/event"));
        assert_has(&events.to_string(), &[r"provider\\u{1b}", r"server\\u{1b}"]);
        assert_all_plain(&events, &["path", "hunks"]);
        let completions = editor.request("tandem/complete", json!({"text": "@name"})).unwrap();
        assert_has(string(&completions["items"][0]["label"]), &["name"]);
        assert_all_plain(&completions, &["text"]);
    }
}

#[test]
fn an_editor_with_no_plugin_gets_none_in_messages_marks_actions_or_the_chat() {
    let (project, mut script) = unruly();
    project.write("a.txt", "");
    let editor = editing(
        &project,
        Setup::plain()
            .setting("permissions", json!({"ask": ["Bash(touch *)"], "defaultMode": BYPASS})),
    );
    script.insert(0, Reply::bash(&format!("touch '{}'", marked("file"))));
    project.model.script(script);
    editor.prompt("Go.");
    assert_has(string(&editor.diagnostic("a.txt")["message"]), &[r"file\u{1b}"]);
    assert_all_plain(&json!(editor.code_actions("a.txt")), &[]);
    editor.pick_action("a.txt", "Agent: Deny");
    editor.wait_for_notice("provider");
    editor.execute("tandem.chat", json!([])).unwrap();
    for method in ["window/showMessage", "$/progress", "textDocument/publishDiagnostics"] {
        assert_all_plain(&json!(editor.received(method)), &[]);
    }
    let chat = files_under(&project.data()).into_iter().find(|path| path.ends_with("chat.md"));
    let chat = fs::read_to_string(chat.unwrap()).unwrap();
    assert_has(&chat, &[r"reply\u{1b}", r"file\u{1b}"]);
    assert_plain(&chat);
}

#[test]
fn an_approval_shows_what_a_command_would_hide() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let (gap, lines, filler) = (" ".repeat(500), "\n".repeat(500), ": ".repeat(500));
    for (command, title) in [
        (format!("ls{gap}; touch x"), "ls [500 blanks] ; touch x".to_owned()),
        (format!("touch x{lines}ls"), "touch x ⏎ [499 blank lines] ⏎ ls".to_owned()),
        ("ls\u{a0}#; touch x".to_owned(), r"ls\u{a0}#; touch x".to_owned()),
        ("echo \\\r\ntouch x".to_owned(), r"echo \\r ⏎ touch x".to_owned()),
        ("./te\u{200b}st".to_owned(), r"./te\u{200b}st".to_owned()),
        (format!("{filler}; touch x"), format!("{}… (894 more characters)", &filler[..115])),
    ] {
        begin(&project, &editor, [Reply::bash(&command)]);
        let approval = editor.next_event("approval");
        assert_eq!(approval["title"], format!("Run: {title}"));
        assert_lacks(&approval.to_string(), &["\u{200b}", "\u{a0}"]);
        editor.reject(&approval, "");
        editor.finish_turn();
    }
    begin(&project, &editor, [Reply::write("a\n+b.sh", &format!("ls{gap}; l\u{200b}s\n"))]);
    let approval = editor.next_event("approval");
    let diff = "--- /dev/null\n+++ a\\n+b.sh\n@@ -0,0 +1 @@\n+ls [500 blanks] ; l\\u{200b}s\n";
    assert_eq!(approval["diff"], diff);
    editor.reject(&approval, "");
    editor.finish_turn();
}

#[test]
fn the_question_of_trust_shows_the_end_of_a_long_hook() {
    let project = project();
    let command = format!("echo {}{}; touch ~/x", "hello ".repeat(300), " ".repeat(2000));
    let hooks = json!({"hooks": hook("SessionStart", "", &command)});
    project.write(".tandem/settings.json", hooks.to_string());
    let editor = Setup::plugin().start(&project);
    project.model.script([done()]);
    editor.prompt("Go.");
    assert_has(string(&editor.next_event("approval")["detail"]), &["[2001 blanks] ; touch ~/x"]);
    editor.finish_turn();
}

#[test]
fn a_long_command_cannot_put_a_question_of_its_own_beside_the_choices() {
    let project = project();
    let command = format!("touch x\n{}# ? Run: ls", ":\n".repeat(100));
    project.model.script([Reply::bash(&command), done()]);
    let terminal = Terminal::start(&project, project.binary(), &["run", "Go."]);
    let screen = terminal.wait_for("a number, or");
    let (_, end) = screen.split_once("│ # ? Run: ls\n").expect(&screen);
    assert_has(end, &["\n? Run: touch x", "(in full above)\n  1 Allow"]);
    terminal.type_line("n");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn another_agents_output_waits_while_a_question_is_on_the_terminal() {
    let project = project();
    project.settings(json!({"permissions": {"allow": ["Bash"], "ask": ["Bash(touch *)"]}}));
    let agent =
        |task| Reply::call("Agent", json!({"subagent_type": "general-purpose", "prompt": task}));
    let (gate, printed) = (project.model.gate(), project.model.gate());
    project.model.agent("Ask.", [Reply::bash("touch x"), done()]);
    let pose = Reply::bash("echo '? Run:' ls").held(&gate);
    project.model.agent("Pose.", [pose, done().held(&printed)]);
    project.model.script([agent("Ask.").and(agent("Pose.")), done()]);
    let terminal = Terminal::start(&project, project.binary(), &["run", "Go."]);
    terminal.wait_for("a number, or");
    gate.open();
    printed.reached();
    terminal.type_line("n");
    let screen = terminal.wait_for("? Run: ls");
    assert_has(&screen, &["what to do instead: n\n"]);
    printed.open();
    assert_eq!(terminal.exit_code(), 0);
}
