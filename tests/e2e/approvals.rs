//! What needs an approval in each mode, and how an editor shows and answers one.

use std::os::unix::fs::symlink;

use serde_json::json;
use tandem_harness::{Editor, Project, Reply, Setup};

use crate::scenario::*;

const LINES: &str = "one\ntwo\nthree\n";

fn propose_edit(project: &Project, editor: &Editor) {
    begin(project, editor, [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);
}

#[test]
fn each_mode_allows_only_its_share_and_the_rest_is_denied_without_a_terminal() {
    for (mode, edits, anything) in
        [("default", false, false), ("acceptEdits", true, false), (BYPASS, true, true)]
    {
        let project = project_with(LINES);
        project.write("../outside.txt", "private\n");
        symlink("../outside.txt", project.path("link.txt")).unwrap();
        symlink("../dangling.txt", project.path("dangling.txt")).unwrap();
        let results = calls_in(
            mode,
            &project,
            [
                Reply::read("a.txt"),
                Reply::edit("a.txt", "two", "TWO"),
                Reply::write("n.txt", "new\n"),
                Reply::bash("touch ran"),
                Reply::read("link.txt"),
                Reply::read("../outside.txt"),
                Reply::write("../project-sibling/n.txt", "new\n"),
                Reply::write("dangling.txt", "new\n"),
                Reply::write(".git/hooks/pre-commit", "new\n"),
            ],
        );
        let allowed = results.each_ref().map(|result| !result.is_error);
        assert_eq!(allowed[..3], [true, edits, edits], "{mode}: {results:#?}");
        assert_eq!(allowed[3..], [anything; 6], "{mode}: {results:#?}");

        assert_eq!([project.read("a.txt") != LINES, project.exists("n.txt")], [edits; 2]);
        for file in ["ran", "../project-sibling", "../dangling.txt", ".git"] {
            assert_eq!(project.exists(file), anything, "{mode}: {file}");
        }
        assert_eq!(project.model.last_request().mentions("\tprivate"), anything);
    }
}

#[test]
fn a_failed_edit_outside_the_project_does_not_leak_the_file() {
    let project = project();
    project.write("../outside.txt", "password = hunter2\n");
    let [result] = calls_in(
        "acceptEdits",
        &project,
        [Reply::edit("../outside.txt", "password = hunter3", "x")],
    );
    assert_lacks(result.error(), &["hunter2"]);
}

#[test]
fn a_projects_own_settings_cannot_widen_permissions() {
    for file in [".tandem/settings.json", ".tandem/settings.local.json"] {
        let project = project();
        project.write(file, json!({"permissions": {"defaultMode": BYPASS}}).to_string());
        project.model.script([Reply::bash("touch ran").and(Reply::write("n.txt", "")), done()]);
        succeeds(project.run(&["Go."]));
        assert!(!project.exists("ran") && !project.exists("n.txt"));
    }
}

#[test]
fn a_pending_edit_is_a_diagnostic_with_code_actions() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plain());
    propose_edit(&project, &editor);
    let diagnostic = editor.diagnostic("a.txt");
    assert_eq!(
        (&diagnostic["source"], &diagnostic["range"]["start"]["line"]),
        (&json!("tandem"), &json!(1))
    );
    editor.wait_for_notice("a.txt");
    let titles = column(&editor.code_actions("a.txt"), "title").join("\n");
    assert_has(
        &titles,
        &["Agent: Allow", "Agent: Always allow", "Agent: Deny", "Agent: Show diff"],
    );
    assert_eq!(editor.text("a.txt"), LINES);

    editor.pick_action("a.txt", "Agent: Allow");
    finish(&project, &editor).result().ok();
    assert_eq!(editor.text("a.txt"), "one\nTWO\nthree\n");
    editor.wait_for_no_diagnostics("a.txt");
    assert!(editor.code_actions("a.txt").is_empty());
}

#[test]
fn with_no_plugin_the_diff_opens_as_a_document_only_when_asked_for() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plain());
    propose_edit(&project, &editor);
    editor.diagnostic("a.txt");
    assert!(editor.received("window/showDocument").is_empty());
    editor.pick_action("a.txt", "Agent: Show diff");
    let shown = editor.next_message("window/showDocument");
    let path = string(&shown["uri"]).strip_prefix("file://").unwrap();
    assert_has(&std::fs::read_to_string(path).unwrap(), &["-two\n+TWO"]);
    assert!(!std::path::Path::new(path).starts_with(project.root()));

    editor.pick_action("a.txt", "Agent: Deny");
    finish(&project, &editor).result().error();
    assert_eq!(editor.text("a.txt"), LINES);
}

#[test]
fn a_plugin_gets_the_diff_against_the_live_text() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plugin());
    let gate = project.model.gate();
    begin(
        &project,
        &editor,
        [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO").held(&gate)],
    );
    gate.reached();
    editor.type_after("a.txt", "", "typed\n");
    editor.code_actions("a.txt");
    gate.open();

    let approval = editor.next_event("approval");
    assert_has(string(&approval["diff"]), &[" typed\n", "-two\n+TWO"]);
    assert_eq!((&approval["kind"], &approval["line"]), (&json!("edit"), &json!(2)));
    assert_eq!(approval["path"], json!(project.path("a.txt")));
    editor.pick_action("a.txt", "Agent: Show diff");
    assert_eq!(editor.next_message("tandem/showDiff")["id"], approval["id"]);
    editor.approve(&approval, "allow");
    editor.finish_turn();
    assert_eq!(editor.text("a.txt"), "typed\none\nTWO\nthree\n");
}

#[test]
fn an_approval_shows_in_the_document_last_used() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plain());
    editor.open("b.txt");
    editor.type_after("b.txt", "", "typing here\n");
    let edit = Reply::edit("a.txt", "two", "TWO");
    begin(&project, &editor, [Reply::read("a.txt"), edit, Reply::bash("mkdir -v a-command")]);
    editor.diagnostic("a.txt");
    editor.diagnostic("b.txt");
    editor.pick_action("b.txt", "Agent: Deny");

    editor.wait_for_notice("mkdir -v a-command");
    editor.wait_for_no_diagnostics("a.txt");
    assert_has(string(&editor.diagnostic("b.txt")["message"]), &["mkdir -v a-command"]);
    editor.execute("tandem.approve", json!([])).unwrap();
    assert_has(finish(&project, &editor).result().ok(), &["a-command"]);
}

#[test]
fn typing_saving_and_prompting_never_answer_an_approval() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plugin());
    propose_edit(&project, &editor);
    let approval = editor.next_event("approval");
    editor.type_after("a.txt", "three\n", "y\n1\n");
    editor.save("a.txt");
    editor.prompt("y");
    editor.next_event("held");

    editor.reject(&approval, "Keep it in lower case.");
    assert_has(&finish(&project, &editor).told(), &["Keep it in lower case."]);
    assert_eq!(editor.text("a.txt"), "one\ntwo\nthree\ny\n1\n");
}

#[test]
fn each_edit_asks_whether_its_file_is_open_or_not_until_always_is_chosen() {
    let project = project_with(LINES);
    let editor = editing(&project, Setup::plugin());
    let writes = ["b.txt", "c.txt"].map(|name| Reply::write(name, "new\n"));
    let first = [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")];
    begin(&project, &editor, first.into_iter().chain(writes).chain([Reply::bash("touch ran")]));
    for (kind, choice) in [("edit", "allow"), ("edit", "always"), ("command", "allow")] {
        let approval = editor.next_event("approval");
        assert_eq!(approval["kind"], kind);
        editor.approve(&approval, choice);
    }
    editor.finish_turn();
    assert!(project.exists("b.txt") && project.exists("c.txt"));
}

#[test]
fn always_allowing_a_command_covers_no_other() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let script = ["echo x >> count", "echo x >> count", "echo x >> count; touch ran"];
    begin(&project, &editor, script.map(Reply::bash));
    editor.approve(&editor.next_event("approval"), "always");
    let second = editor.next_event("approval");
    assert_has(&second.to_string(), &["touch ran"]);
    editor.reject(&second, "");
    editor.finish_turn();
    assert_eq!(project.read("count"), "x\nx\n");
}

#[test]
fn a_long_command_is_shown_whole_and_cannot_hide_behind_control_codes() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    begin(
        &project,
        &editor,
        [Reply::bash(&format!("echo \x1b[2K{}\ntouch the-end", "x".repeat(500)))],
    );
    let approval = editor.next_event("approval");
    assert_has(string(&approval["detail"]), &["touch the-end"]);
    assert_lacks(string(&approval["title"]), &["\n", "\x1b"]);
    editor.reject(&approval, "");
    editor.finish_turn();
}

#[test]
fn an_answer_counts_once_and_a_wrong_one_is_an_error() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    assert!(editor.execute("tandem.approve", json!([])).is_err());
    project.write("../outside.txt", "private\n");
    begin(&project, &editor, [Reply::read("../outside.txt"), Reply::bash("touch ran")]);
    let first = editor.next_event("approval");
    assert_eq!(first["kind"], "access");
    assert!(editor.execute("tandem.approve", json!([first["id"], "no-such-choice"])).is_err());
    editor.approve(&first, "allow");

    let second = editor.next_event("approval");
    assert!(editor.execute("tandem.approve", json!([first["id"]])).is_err());
    assert!(editor.execute("tandem.approve", json!(["not an id"])).is_err());
    editor.reject(&second, "");
    assert!(finish(&project, &editor).mentions("private"));
    assert!(!project.exists("ran"));
}

#[test]
fn the_mode_command_takes_effect_and_shows_in_the_status() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    assert_eq!(editor.next_event("status")["mode"], "default");
    editor.prompt("/mode acceptEdits");
    turn(&project, &editor, [Reply::write("n.txt", "new\n")]).result().ok();
    assert_eq!(editor.events("status").last().unwrap()["mode"], "acceptEdits");
}
