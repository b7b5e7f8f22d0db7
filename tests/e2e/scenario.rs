//! The steps that most scenarios share.

use std::fs;

use serde_json::{Value, json};
use tandem_harness::{
    Editor, Finished, Project, Protocol, Reply, Request, Setup, ToolResult, eventually, is_alive,
};

pub const BYPASS: &str = "bypassPermissions";

/// A command that runs until it is ended, with a child whose id it writes for [`child_pid`].
pub const ENDLESS: &str = "sleep 120 & echo $! > ../child.pid; wait";

/// A command that waits for the file `go`, or for the project to be removed.
pub const UNTIL_GO: &str = r#"while [ -d "$PWD" ] && [ ! -e go ]; do sleep 0.02; done"#;

pub fn project() -> Project {
    speaking(Protocol::Messages)
}

pub fn speaking(protocol: Protocol) -> Project {
    Project::speaking(protocol, env!("CARGO_BIN_EXE_tandem"))
}

/// A project whose file `a.txt` holds `content`.
pub fn project_with(content: impl AsRef<[u8]>) -> Project {
    let project = project();
    project.write("a.txt", content);
    project
}

/// Plays a scenario once in Messages and once in Chat Completions.
pub fn in_both_protocols(scenario: impl Fn(&Project)) {
    for protocol in [Protocol::Messages, Protocol::Chat] {
        eprintln!("speaking {protocol:?}");
        scenario(&speaking(protocol));
    }
}

pub fn done() -> Reply {
    Reply::text("Done.")
}

/// Runs the script with `tandem run`, without approvals, and collects the events.
#[track_caller]
pub fn stream(project: &Project, script: impl IntoIterator<Item = Reply>) -> Finished {
    project.model.script(script);
    project.run(&["Go.", "--mode", BYPASS, "--output", "stream-json"])
}

/// Plays a whole turn of `tandem run` in a mode, and returns the result of each reply's one call.
#[track_caller]
pub fn calls_in<const N: usize>(
    mode: &str,
    project: &Project,
    calls: [Reply; N],
) -> [ToolResult; N] {
    project.model.script(calls.into_iter().chain([done()]));
    succeeds(project.run(&["Go.", "--mode", mode]));
    project.model.last_request().all_results().try_into().expect("one result for each call")
}

/// [`calls_in`] the mode that needs no approvals.
#[track_caller]
pub fn calls<const N: usize>(project: &Project, calls: [Reply; N]) -> [ToolResult; N] {
    calls_in(BYPASS, project, calls)
}

#[track_caller]
pub fn succeeds(run: Finished) -> Finished {
    assert_eq!(run.code, Some(0), "{run:?}");
    run
}

/// Starts an editor with `a.txt` open.
#[track_caller]
pub fn editing(project: &Project, setup: Setup) -> Editor<'_> {
    let editor = setup.start(project);
    editor.open("a.txt");
    editor
}

/// Starts a turn in which the model gives these replies and then says that it is done.
#[track_caller]
pub fn begin(project: &Project, editor: &Editor, replies: impl IntoIterator<Item = Reply>) {
    project.model.script(replies.into_iter().chain([done()]));
    editor.prompt("Go.");
}

/// Waits for the end of the turn, and returns its last request.
#[track_caller]
pub fn finish(project: &Project, editor: &Editor) -> Request {
    editor.finish_turn();
    project.model.last_request()
}

/// Plays a whole turn in an editor, and returns its last request.
#[track_caller]
pub fn turn(
    project: &Project,
    editor: &Editor,
    replies: impl IntoIterator<Item = Reply>,
) -> Request {
    begin(project, editor, replies);
    finish(project, editor)
}

/// Starts a turn and returns when its edit of `a.txt`, from `one` to `two`, awaits the editor's
/// answer. The script has no further reply.
#[track_caller]
pub fn with_unanswered_edit(project: &Project) -> Editor<'_> {
    project.write("a.txt", "one\n");
    let editor = editing(project, Setup::plugin().mode(BYPASS));
    editor.hold_edits();
    project.model.script([Reply::read("a.txt"), Reply::edit("a.txt", "one", "two")]);
    editor.prompt("Go.");
    editor.wait_for_held_edit();
    editor
}

/// Waits for the id that [`ENDLESS`] writes.
#[track_caller]
pub fn child_pid(project: &Project) -> u32 {
    eventually("the command to start", || {
        fs::read_to_string(project.path("../child.pid")).ok()?.strip_suffix('\n')?.parse().ok()
    })
}

#[track_caller]
pub fn wait_for_death(pid: u32) {
    eventually("a child process to end", || (!is_alive(pid)).then_some(()));
}

#[track_caller]
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// The value of one key in each object.
#[track_caller]
pub fn column(objects: &[Value], key: &str) -> Vec<String> {
    objects.iter().map(|object| string(&object[key]).to_owned()).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text:.3000}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text:.3000}");
    }
}

/// Plays a whole turn of `tandem run ARGS` without approvals, and returns its last request.
#[track_caller]
pub fn play(project: &Project, args: &[&str], replies: impl IntoIterator<Item = Reply>) -> Request {
    project.model.script(replies.into_iter().chain([done()]));
    succeeds(project.run(&[args, &["--mode", BYPASS]].concat()));
    project.model.last_request()
}

/// Runs a slash command in the latest conversation with no editor, and returns what it prints.
#[track_caller]
pub fn headless(project: &Project, command: &str) -> String {
    succeeds(project.run(&["--continue", command])).stdout
}

/// Runs a slash command in an editor, and returns its notice.
#[track_caller]
pub fn slash(editor: &Editor, command: &str) -> String {
    editor.notice_after(|| editor.prompt(command))
}

/// Waits for a plugin to be shown exactly `count` unreviewed hunks in the present text of a file.
#[track_caller]
pub fn hunks(editor: &Editor, name: &str, count: usize) -> Vec<Value> {
    let hunks = |event: &Value| event["hunks"].as_array().expect("a list").clone();
    let is_current = |event: &Value| {
        count == 0 || event["version"].is_null() || event["version"] == editor.buffer(name).version
    };
    eventually(&format!("{count} unreviewed hunks in {name}"), || {
        let latest = editor.events("changes").into_iter().rfind(|event| event["label"] == name);
        latest.filter(is_current).map(|event| hunks(&event)).filter(|all| all.len() == count)
    })
}

/// The lines `line 1` to `line 30`, but for some that are replaced.
pub fn numbered(replaced: &[(usize, &str)]) -> String {
    let line = |number| match replaced.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("line {number}\n"),
    };
    (1..=30).map(line).collect()
}

/// An edit of one line of a [`numbered`] text.
pub fn edit_line(file: &str, number: usize, new: &str) -> Reply {
    Reply::edit(file, &format!("line {number}\n"), &format!("{new}\n"))
}

/// What a judging model answers.
pub fn ruling(ok: bool, reason: &str) -> Reply {
    Reply::text(&json!({"ok": ok, "reason": reason}).to_string())
}

/// Has the judging model give these answers, in order.
pub fn rulings<const N: usize>(project: &Project, answers: [Reply; N]) {
    let mut answers = answers.into_iter();
    project.model.aside(move |_| answers.next().unwrap_or(Reply::status(400, "unscripted")));
}

/// The `hooks` setting for one command.
pub fn hook(event: &str, matcher: &str, command: &str) -> Value {
    json!({event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]})
}

/// A hook's command that keeps its input for [`hook_inputs`].
pub const KEEP_INPUT: &str = r#"echo "$(cat)" >> ../inputs"#;

pub fn hook_inputs(project: &Project) -> Vec<Value> {
    let lines = fs::read_to_string(project.path("../inputs")).unwrap_or_default();
    lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Whether each call succeeded.
pub fn successes<const N: usize>(results: &[ToolResult; N]) -> [bool; N] {
    results.each_ref().map(|result| !result.is_error)
}
