use serde_json::json;
use tandem_harness::{Project, Reply, Terminal, eventually};

use crate::scene::{DONE, assert_has, done, project, repository, ty};

/// With the set-up of docs/emacs.md, and Eglot running the person's own server for Python.
fn emacs<'p>(project: &'p Project, file: &str) -> Terminal<'p> {
    let init = format!(
        r#"(setq native-comp-jit-compilation nil native-comp-async-report-warnings-errors nil)
        (load {:?})
        (keymap-global-set "C-c a" tandem-map)
        (setq inhibit-startup-screen t eglot-sync-connect t)
        (add-to-list 'eglot-server-programs '(python-mode {:?} "server"))
        (add-hook 'python-mode-hook #'eglot-ensure)"#,
        repository("editors/emacs/tandem.el"),
        ty()
    );
    project.write("../init.el", init);
    let terminal = Terminal::start(project, "emacs", &["-nw", "-Q", "-l", "../init.el", file]);
    terminal.wait_for(file);
    terminal
}

fn code_action(emacs: &Terminal, title: &str) {
    emacs.press(&["C-c", "a", "a"]);
    emacs.wait_for("possible completions");
    emacs.type_line(title);
}

#[test]
fn edits_an_unsaved_buffer_beside_the_persons_own_server() {
    let project = project(&[("a.py", "s = 'é😀'; n: int = 1\n")]);
    project.model.script([
        Reply::read("a.py"),
        Reply::edit("a.py", "int = 1", "int = 'two'"),
        Reply::bash("tee copy <a.py"),
        done(),
    ]);
    let emacs = emacs(&project, "a.py");
    emacs.wait_for("[eglot:project]");
    emacs.type_line("# not saved");
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("break it");
    emacs.wait_for("│ Agent: Edit a.py");
    assert_has(&project.model.request(0).user_text(), "break it");
    assert_has(project.model.request(1).result().ok(), "# not saved");

    emacs.type_line("# typed since");
    code_action(&emacs, "Allow");
    emacs.wait_for("│ Agent: Run: tee copy <a.py");
    emacs.press(&["C-c", "a", "y"]);
    emacs.wait_for("│ Agent: Save a.py before running");
    assert_eq!(project.read("a.py"), "s = 'é😀'; n: int = 1\n");
    emacs.press(&["C-x", "C-s"]);
    let saved = "# not saved\n# typed since\ns = 'é😀'; n: int = 'two'\n";
    assert_has(project.model.request(3).result().ok(), saved.trim_end());
    assert_eq!(project.read("a.py"), saved);

    emacs.press(&["M-x"]);
    emacs.type_line("flymake-show-buffer-diagnostics");
    emacs.wait_for("invalid-assignment");
}

#[test]
fn the_chat_completes_streams_around_typing_and_needs_no_saving() {
    let project = project(&[("a.txt", "one\n"), ("far_away.txt", "a secret word\n")]);
    let gate = project.model.gate();
    project.model.script([Reply::text("Let me").and_wait(&gate).and_text(" see.\n").and(done())]);
    let emacs = emacs(&project, "a.txt");
    emacs.press(&["C-c", "a", "c"]);
    emacs.wait_for("C-c C-c send");
    emacs.type_text("read @faraw\t");
    emacs.wait_for("read @far_away.txt");
    emacs.press(&["C-c", "C-c"]);
    emacs.wait_for("Let me");
    assert_has(&project.model.request(0).user_text(), "a secret word");

    emacs.type_text("my next");
    gate.open();
    emacs.type_text(" prompt");
    emacs.wait_for(DONE);
    assert_has(&emacs.wait_for("my next prompt"), "Let me see.");
    eventually("the prompt alone on its line", || {
        emacs.screen().lines().any(|line| line.trim_end() == "my next prompt").then_some(())
    });
    emacs.press(&["C-x", "C-c"]);
    assert_eq!(emacs.exit_code(), 0);
}

#[test]
fn reviews_a_file_that_was_opened_later() {
    let name = "é [2].txt";
    let project = project(&[("a.txt", ""), (name, "one\r\n2\r\nthree\r\n")]);
    project.settings(json!({"permissions": {"defaultMode": "acceptEdits"}}));
    let edits = Reply::edit(name, "one", "ONE\nMORE").and(Reply::edit(name, "three", "THREE"));
    project.model.script([Reply::read(name), edits, done()]);
    let emacs = emacs(&project, "a.txt");
    evaluate(&emacs, "(progn (tandem--connect) (* 6 7007))");
    emacs.wait_for("42042");
    evaluate(&emacs, &format!("(find-file {name:?})"));
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("shout");
    emacs.wait_for("│ was: three");
    emacs.wait_for(DONE);
    assert_eq!(project.read(name), "one\r\n2\r\nthree\r\n");

    emacs.press(&["M->", "C-b"]);
    code_action(&emacs, "Revert this change");
    eventually("the revert", || (!emacs.screen().contains("THREE")).then_some(()));
    emacs.press(&["C-x", "C-s"]);
    let saved = "ONE\r\nMORE\r\n2\r\nthree\r\n";
    eventually("the saved file", || (project.read(name) == saved).then_some(()));
}

#[test]
fn a_chat_that_refused_the_reply_gets_it_later() {
    let project = project(&[("a.txt", "")]);
    project.model.script([done()]);
    let emacs = emacs(&project, "a.txt");
    emacs.press(&["C-c", "a", "c"]);
    emacs.wait_for("C-c C-c send");
    emacs.press(&["C-x", "C-q", "C-c", "a", "p"]);
    emacs.type_line("hello");
    assert!(!emacs.wait_for("Agent: Done.").contains("## You"));
    emacs.press(&["C-x", "C-q"]);
    assert_eq!(emacs.wait_for(DONE).matches("## You").count(), 1);
}

#[test]
fn typing_in_an_indirect_buffer_is_seen_and_killing_that_closes_nothing() {
    let project = project(&[("a.txt", "one\ntwo\n")]);
    project.settings(json!({"permissions": {"defaultMode": "acceptEdits"}}));
    let gate = project.model.gate();
    let edit = Reply::edit("a.txt", "two", "TWO").held(&gate);
    project.model.script([Reply::read("a.txt"), edit, Reply::read("a.txt"), done()]);
    let emacs = emacs(&project, "a.txt");
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("shout");
    project.model.request(1);
    evaluate(&emacs, "(switch-to-buffer (clone-indirect-buffer nil nil))");
    emacs.type_text("cloned ");
    evaluate(&emacs, "(kill-buffer)");
    // No hook tells of this change, and it keeps the size.
    let split = "(subst-char-in-region 1 (point-max) 32 10)";
    let indirect = r#"(make-indirect-buffer (current-buffer) "bare")"#;
    evaluate(&emacs, &format!("(with-current-buffer {indirect} {split} (message \"at %d\" 42))"));
    emacs.wait_for("at 42");
    gate.open();
    assert_eq!(project.model.request(3).result().ok(), "1\tcloned\n2\tone\n3\tTWO");
    emacs.wait_for("│ was: two");
    assert_eq!(project.read("a.txt"), "one\ntwo\n");
}

#[test]
fn a_change_that_is_reported_in_many_parts_is_seen_whole() {
    let project = project(&[("a.txt", "hello world\n")]);
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate), done()]);
    let emacs = emacs(&project, "a.txt");
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("read");
    project.model.request(0);
    evaluate(&emacs, "(rot13-region 1 (point-max))");
    emacs.wait_for("uryyb jbeyq");
    // Its answer shows that the server has all that was sent before.
    emacs.press(&["C-c", "a", "y"]);
    emacs.wait_for("No approval is pending.");
    gate.open();
    assert_has(project.model.request(1).result().ok(), "uryyb jbeyq");
}

#[test]
fn a_binary_file_in_the_project_holds_nothing_up() {
    let project = project(&[]);
    project.write("a.bin", b"\0a\xff\n".repeat(500_000));
    project.model.script([done()]);
    let emacs = emacs(&project, "a.bin");
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("hello");
    assert_has(&project.model.request(0).user_text(), "a.bin");
    emacs.wait_for(DONE);
}

fn evaluate(emacs: &Terminal, form: &str) {
    emacs.press(&["M-:"]);
    emacs.type_line(form);
}

#[test]
fn a_missing_server_and_one_of_another_version_are_named() {
    let project = project(&[("a.txt", "")]);
    let emacs = emacs(&project, "a.txt");
    evaluate(&emacs, r#"(setq tandem-command '("no-such-tandem"))"#);
    emacs.press(&["C-c", "a", "c"]);
    emacs.wait_for("Put it on PATH");

    evaluate(&emacs, r#"(setq tandem-command '("tandem" "lsp") tandem-version "0.0.1")"#);
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("/mode plan");
    emacs.wait_for(&format!("tandem.el is 0.0.1 and the server {}.", env!("CARGO_PKG_VERSION")));
    let count = r#"(with-current-buffer "*Warnings*" (how-many "el is 0" (point-min)))"#;
    let restart = "(let ((eglot-sync-connect t)) (eglot-reconnect (car tandem--servers)))";
    evaluate(&emacs, &format!(r#"(progn {restart} (insert (format "warned %d" {count})))"#));
    emacs.wait_for("warned 1");
}

#[test]
fn a_plan_opens_beside_the_typing_and_sets_no_local_variable() {
    let project = project(&[("a.txt", "")]);
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate)]);
    let emacs = emacs(&project, "a.txt");
    emacs.press(&["C-c", "a", "p"]);
    emacs.type_line("/plan Add retries");
    let told = project.model.request(0).user_text();
    let path = told.split_whitespace().find(|word| word.contains("/plans/")).unwrap();
    let text = "-*- eval: (kill-emacs) -*-\nUse a queue.\n";
    let plan = Reply::write(path.trim_end_matches(|letter| letter != 'd'), text);
    project.model.script([plan, Reply::call("ExitPlanMode", json!({}))]);
    emacs.type_text("before");
    gate.open();
    emacs.wait_for("Use a queue.");
    emacs.type_text(" after");
    emacs.wait_for("before after");
}
