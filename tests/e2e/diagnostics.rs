//! An edit's own result says what it broke and mended, and silence never reads as clean.

use std::fs;

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup};

use crate::languages::*;
use crate::scenario::*;

/// A project whose `a.txt` is checked by `gated_server.js`.
fn gated(content: &str) -> Project {
    let project = project_with(content);
    project.write("../server.js", include_str!("gated_server.js"));
    let command = [installed("node"), project.path("../server.js")];
    project.settings(json!({"lspServers": {"gated": {"command": command, "extensions": ["txt"]}}}));
    project
}

fn hold_reports(project: &Project) {
    project.write("../hold", "");
}

fn release_reports(project: &Project) {
    fs::remove_file(project.path("../hold")).unwrap();
}

/// The same checker, as a server of the editor's. A line that starts with `meh` gets a warning,
/// and one that starts with `hint` a hint.
fn check(text: &str) -> Vec<Value> {
    let diagnostic = |(line, message): (usize, &str)| {
        let severity = [("bad", 1), ("meh", 2), ("hint", 4)];
        let (_, severity) = severity.into_iter().find(|(start, _)| message.starts_with(start))?;
        let at = json!({"line": line, "character": 0});
        Some(json!({"range": {"start": at, "end": at}, "severity": severity, "message": message}))
    };
    text.lines().enumerate().filter_map(diagnostic).collect()
}

fn relaying(project: &Project) -> Editor<'_> {
    let editor = editing(project, Setup::plugin().mode(BYPASS));
    editor.check_with(check);
    editor
}

#[track_caller]
fn in_editor<const N: usize>(project: &Project, editor: &Editor, steps: [Reply; N]) -> [String; N] {
    patiently(project, steps, || {
        editor.prompt("Go.");
        editor.finish_turn();
    })
}

#[test]
fn a_syntax_error_is_told_at_once_in_every_language() {
    for (name, text) in [
        ("a.rs", "fn f() {\n    g(1);\n}\n"),
        ("a.py", "def f():\n    g(1)\n"),
        ("a.ts", "function f(): void {\n  g(1);\n}\n"),
        ("a.tsx", "const f = () => {\n  return <b>{g(1)}</b>;\n};\n"),
        ("a.js", "function f() {\n  g(1);\n}\n"),
        ("a.go", "package a\nfunc f() { g(1) }\n"),
        ("a.c", "void f(void) {\n  g(1);\n}\n"),
        ("a.cpp", "void a::f() {\n  g(1);\n}\n"),
        ("A.java", "class A {\n  void f() { g(1); }\n}\n"),
        ("a.lua", "local function f()\n  g(1)\nend\n"),
        ("a.sh", "set -e\necho $(1)\n"),
        ("a.json", "{\n  \"a\": \"(1)\"\n}\n"),
    ] {
        let project = project();
        project.write(name, text);
        let broken = if name == "a.json" { "(2)\",,\"" } else { "(2 ) ) )" };
        let edits = [("(1)", "(2)"), ("(2)", broken), (broken, "(3)")];
        let [clean, broke, fixed] = calls(&project, edits.map(|(a, b)| Reply::edit(name, a, b)));
        assert_has(clean.ok(), &["No new syntax errors", "No checker"]);
        assert!(broke.ok().starts_with(&format!("Edited {name}:2")), "{}", broke.text);
        assert_has(broke.ok(), &["new problem", &format!("{name}:2: error")]);
        assert_has(fixed.ok(), &["No new syntax errors", "Fixed "]);
    }
}

#[test]
fn an_older_syntax_error_is_not_blamed_on_the_edit_that_moves_it() {
    let project = project();
    project.write("a.py", "x = 1\n\ny = (2 ) )\n");
    let [result] = calls(&project, [Reply::edit("a.py", "x = 1\n", "x = 1\nz = 2\n")]);
    assert_has(result.ok(), &["No new syntax errors"]);
    assert_lacks(result.ok(), &["Fixed"]);
}

#[test]
fn a_file_that_nothing_checks_is_not_called_clean() {
    for setup in [Setup::plain(), Setup::plugin()] {
        let project = project_with("one\n");
        let editor = editing(&project, setup.mode(BYPASS));
        for told in in_editor(&project, &editor, [("one", "two"), ("two", "three")].map(edit)) {
            assert_has(&told, &["No checker"]);
            assert_lacks(&told, &["No new"]);
        }
    }
}

fn edit((old, new): (&str, &str)) -> Reply {
    Reply::edit("a.txt", old, new)
}

with_each_server!(edits_are_checked_here_and_in_other_files);
fn edits_are_checked_here_and_in_other_files(story: &Story) {
    let (project, library, main) = (story.project(), story.library.0, story.main.0);
    let [read, ask] = story.warm_up();
    let steps = [
        read,
        ask,
        Reply::edit(main, "21", "nonsense"),
        Reply::edit(main, "nonsense", "22"),
        Reply::edit(library, "twice", "other"),
        Reply::edit(library, "other", "twice"),
    ];
    let [_, clean, broke, fixed, broke_other, fixed_other] = trusted(&project, steps);
    assert_has(&clean, &["No problems"]);
    assert!(broke.starts_with(&format!("Edited {main}:3")), "{broke}");
    assert_has(&broke, &["1 new problem", &format!("{main}:3: error"), "nonsense"]);
    assert_has(&broke_other, &["1 new problem", &format!("{main}:3: error"), "twice"]);
    for told in [fixed, fixed_other] {
        assert_has(&told, &["No new problems", "Fixed 1 problem"]);
    }
}

with_each_server!(an_error_that_a_command_fixed_is_not_repeated);
fn an_error_that_a_command_fixed_is_not_repeated(story: &Story) {
    let (project, (main, text)) = (story.project(), story.main);
    project.write("../good", text);
    project.write(main, text.replace("21", "nonsense"));
    let [read, ask] = story.warm_up();
    let fix = Reply::bash(&format!("cp ../good {main}"));
    let steps = [read, ask.clone(), fix, Reply::edit(main, "21", "22"), ask];
    let [_, before, _, edited, after] = trusted(&project, steps);
    assert_has(&before, &["1 problem", "nonsense"]);
    assert_has(&edited, &["No new problems"]);
    assert_lacks(&edited, &["Fixed"]);
    assert_has(&after, &["No problems"]);
}

#[test]
fn a_well_known_server_starts_only_once_the_folder_is_trusted() {
    let project = with_programs(&[]);
    let wrapper = project.path("../bin/ty");
    let script =
        format!("#!/bin/sh\n: > ../started\nexec '{}' \"$@\"\n", installed("ty").display());
    // A shell writes it: a file open for writing in this process could leak into another test's
    // child, and could then not be run.
    let mut install = project.command("/bin/sh");
    install
        .args(["-c", r#"cat > "$0" && chmod +x "$0""#])
        .arg(wrapper)
        .env("PATH", "/usr/bin:/bin");
    succeeds(project.start(&mut install, &script).finish());
    project.write("a.py", "x = 1\n");
    // A project's own files cannot start one either.
    let server = json!({"own": {"command": ["ty", "server"], "extensions": ["py"]}});
    project.write(".tandem/settings.json", json!({"lspServers": server}).to_string());

    let result = play(&project, &["Go."], [Reply::edit("a.py", "1", "nonsense")]).result();
    assert_has(result.ok(), &["No checker", "trust"]);
    assert_lacks(result.ok(), &["No new problems"]);
    assert!(!project.exists("../started"));

    fs::remove_file(project.path(".tandem/settings.json")).unwrap();
    succeeds(project.run(&["/trust"]));
    let run = || drop(succeeds(project.run(&["Go.", "--continue", "--mode", BYPASS])));
    let [told] = patiently(&project, [Reply::edit("a.py", "nonsense", "rubbish")], run);
    assert_has(&told, &["a.py:1: error", "rubbish"]);
    assert!(project.exists("../started"));
}

#[test]
fn with_no_plugin_the_server_is_given_the_unsaved_text_of_every_buffer() {
    let project = TY.project();
    succeeds(project.run(&["/trust"]));
    let editor = Setup::plain().mode(BYPASS).start(&project);
    editor.open("library.py");
    editor.open("main.py");
    editor.type_after("library.py", "", "typed = 1\n");
    let edit = |old, new| Reply::edit("main.py", old, new);
    let steps =
        [lsp("diagnostics", json!({})), edit("21", "library.typed"), edit("typed", "absent")];
    let [_, clean, broke] = in_editor(&project, &editor, steps);
    assert_has(&clean, &["No new problems"]);
    assert_has(&broke, &["main.py:3: error", "absent"]);
    assert_eq!(project.read("main.py"), TY.main.1);
}

#[test]
fn only_new_problems_are_listed_and_fixed_ones_are_counted() {
    let project = gated("top\nbad old\nbad one\nbad two\n");
    let steps = [
        lsp("diagnostics", json!({"file_path": "a.txt"})),
        edit(("top\nbad old\nbad one\nbad two\n", "top\nmoved\nbad old\nbad new\n")),
    ];
    let [_, told] = trusted(&project, steps);
    assert_has(&told, &["1 new problem", "a.txt:4: error: bad new", "Fixed 2 problems"]);
    assert_lacks(&told, &["bad old"]);
}

#[test]
fn a_batch_of_edits_is_checked_once_after_the_last() {
    let project = gated("one\ntwo\n");
    let batch = edit(("one", "bad passing")).and(edit(("bad passing", "1")));
    let steps = [
        lsp("diagnostics", json!({"file_path": "a.txt"})),
        batch.and(edit(("two", "bad lasting"))),
    ];
    let [_, told] = trusted(&project, steps);
    assert_eq!(told.matches("Diagnostics come with the last edit").count(), 1, "{told}");
    assert_has(&told, &["1 new problem", "a.txt:2: error: bad lasting"]);
    assert_lacks(&told, &["passing", "Fixed"]);
}

#[test]
fn a_batch_whose_last_edit_fails_is_still_checked() {
    let project = gated("one\n");
    let batch = edit(("one", "bad line")).and(edit(("no such text", "x")));
    let [told] = trusted(&project, [batch]);
    assert_has(&told, &["a.txt:1: error: bad line"]);
}

#[test]
fn a_slow_report_is_not_ready_and_comes_at_a_later_step_about_the_present_text() {
    let project = gated("one\ntwo\n");
    hold_reports(&project);
    let edits = edit(("bad passing", "1")).and(edit(("two", "bad lasting")));
    let release = Reply::bash("rm ../hold");
    project.model.script([edit(("one", "bad passing")), edits, release]);
    project.model.otherwise(|request| match request.mentions("your earlier edits") {
        true => done(),
        false => Reply::bash("sleep 0.2"),
    });
    succeeds(project.run(&["Go.", "--mode", BYPASS]));

    for index in [1, 2] {
        let told = project.model.request(index).told();
        assert_has(&told, &["Edited a.txt", "not ready"]);
        assert_lacks(&told, &["No new", "error"]);
    }
    let late = project.model.last_request().user_text();
    assert_has(&late, &["1 new problem", "a.txt:2: error: bad lasting"]);
    assert_lacks(&late, &["passing"]);
}

#[test]
fn new_errors_that_arrive_as_the_turn_ends_get_one_more_step() {
    for (new, steps) in [("bad late", 3), ("fine", 2)] {
        let project = gated("one\n");
        hold_reports(&project);
        let gate = project.model.gate();
        project.model.script([edit(("one", new)), done().held(&gate)]);
        project.model.otherwise(|_| Reply::text("I will leave it."));
        let run = project.spawn(&["Go.", "--mode", BYPASS]);
        gate.reached();
        release_reports(&project);
        gate.open();
        succeeds(run.finish());
        assert_eq!(project.model.requests().len(), steps, "{new}");
        assert_eq!(
            project.model.last_request().user_text().contains("error: bad late"),
            steps == 3
        );
    }
}

#[test]
fn a_checker_that_never_answers_does_not_hold_the_turn() {
    let project = gated("one\n");
    hold_reports(&project);
    let [result] = calls(&project, [edit(("one", "bad unheard"))]);
    assert_has(result.ok(), &["not ready"]);
}

#[test]
fn a_server_that_cannot_start_is_named_as_the_reason() {
    let project = project_with("one\n");
    let server = json!({"command": ["no-such-checker"], "extensions": ["txt"]});
    project.settings(json!({"lspServers": {"absent": server}}));
    let [told] = trusted(&project, [edit(("one", "two"))]);
    assert_has(&told, &["Edited a.txt", "No checker", "no-such-checker"]);
}

#[test]
fn a_plugin_relays_the_editors_servers_for_open_and_closed_files() {
    let project = project_with("one\nbad old\n");
    project.write("closed.txt", "bad older\n");
    let editor = relaying(&project);
    let steps = [
        edit(("one", "meh so-so\nbad new\nhint unused")),
        Reply::edit("closed.txt", "bad older", "fine"),
        Reply::write("created.txt", "bad from the start\n"),
    ];
    let [open, closed, created] = in_editor(&project, &editor, steps);
    assert_has(&open, &["2 new problems", "a.txt:2: error: bad new", "a.txt:1: warning: meh"]);
    assert_lacks(&open, &["bad old", "hint"]);
    assert_has(&closed, &["No new problems", "Fixed 1 problem"]);
    assert_has(&created, &["1 new problem", "created.txt:1: error"]);
}

#[test]
fn what_the_person_broke_during_an_approval_is_not_blamed_on_the_edit() {
    let project = project_with("one\n");
    project.write("b.txt", "fine\n");
    let editor = editing(&project, Setup::plugin());
    editor.check_with(check);
    editor.open("b.txt");
    let [told] = patiently(&project, [edit(("one", "two"))], || {
        editor.prompt("Go.");
        let approval = editor.next_event("approval");
        editor.type_after("b.txt", "", "bad typing\n");
        editor.approve(&approval, "allow");
        editor.finish_turn();
    });
    assert_has(&told, &["No new problems"]);
}

#[test]
fn a_late_answer_from_a_plugin_gets_one_more_step_and_no_second() {
    let project = project_with("one\ntwo\n");
    let editor = relaying(&project);
    editor.hold_diagnostics();
    let (first, second) = (project.model.gate(), project.model.gate());
    let again = edit(("two", "bad again"));
    project.model.script([
        edit(("one", "bad late")),
        done().held(&first),
        again.held(&second),
        done(),
    ]);
    editor.prompt("Go.");
    first.reached();
    assert_has(project.model.request(1).result().ok(), &["not ready"]);
    editor.release_diagnostics();
    first.open();
    second.reached();
    assert_has(&project.model.request(2).user_text(), &["a.txt:1: error: bad late"]);
    editor.hold_diagnostics();
    second.open();
    assert_has(project.model.request(3).result().ok(), &["not ready"]);
    editor.release_diagnostics();
    editor.finish_turn();
}

#[test]
fn a_cancel_does_not_wait_for_a_checker() {
    let project = project_with("one\n");
    let editor = relaying(&project);
    editor.hold_diagnostics();
    let gate = project.model.gate();
    project.model.script([lsp("diagnostics", json!({"file_path": "a.txt"}))]);
    project.model.otherwise(move |_| done().held(&gate));
    editor.prompt("Go.");
    editor.next_message("tandem/diagnostics");
    editor.cancel();
    assert_eq!(editor.next_event("toolEnded")["ok"], false);
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
}

#[test]
fn a_server_that_ends_with_a_run_is_no_news_but_one_that_dies_is() {
    let project = project_with("one\n");
    project.write("../server.js", include_str!("gated_server.js"));
    // The child makes Tandem wait at its end, for long enough to see the server go.
    let start = "(trap '' TERM; exec sleep 120) <&- >&- 2>&- & exec \"$0\" ../server.js";
    for (start, is_news) in [(start, false), ("exit 1", true)] {
        let command = json!(["sh", "-c", start, installed("node")]);
        project
            .settings(json!({"lspServers": {"own": {"command": command, "extensions": ["txt"]}}}));
        let (old, new) = if is_news { ("two", "three") } else { ("one", "two") };
        project.model.script([Reply::edit("a.txt", old, new).fresh_prefix(), done()]);
        let run = succeeds(project.run(&["Go.", "--mode", BYPASS]));
        assert_eq!(run.stderr.contains("WARN"), is_news, "{}", run.stderr);
    }
}

/// The caller is in a folder of its own, so that only the server's root finds the library.
#[test]
fn a_worktree_is_checked_and_renamed_against_its_own_files() {
    let project = with_programs(&[PYRIGHT.program, "node"]);
    let (library, main) = (PYRIGHT.library.0, "app/main.py");
    project.write(library, PYRIGHT.library.1);
    project.write(main, PYRIGHT.main.1);
    project.commit_all();
    let steps = [
        Reply::call("EnterWorktree", json!({})),
        Reply::read(library).and(Reply::read(main)),
        lsp("diagnostics", json!({})),
        lsp("rename", json!({"symbol": "twice", "new_name": "doubled"})),
        Reply::edit(library, "doubled", "other"),
        Reply::call("ExitWorktree", json!({})),
        Reply::read(main),
        lsp("diagnostics", json!({})),
    ];
    let [_, _, clean, renamed, broke, _, _, at_home] = trusted(&project, steps);
    assert_has(&broke, &["1 new problem", "app/main.py:3: error", "doubled"]);
    assert_has(&renamed, &["No new problems", "Grep finds twice nowhere now"]);
    for told in [clean, at_home] {
        assert_has(&told, &["No problems"]);
    }
    assert_eq!(project.read(main), PYRIGHT.main.1);
}

#[test]
fn an_additional_directory_is_checked_and_renamed_like_the_project() {
    let project = with_programs(&[PYRIGHT.program, "node"]);
    let library = "../second/library.py";
    project.write(library, PYRIGHT.library.1);
    project.write("../second/app/main.py", PYRIGHT.main.1);
    project.write("../second/notes.txt", "Call twice.\n");
    project.settings(json!({"permissions": {"additionalDirectories": ["../second"]}}));
    let steps = [
        Reply::read(library),
        lsp("diagnostics", json!({})),
        lsp("rename", json!({"file_path": library, "symbol": "twice", "new_name": "doubled"})),
        Reply::edit(library, "doubled", "other"),
    ];
    let [_, clean, renamed, broke] = trusted(&project, steps);
    assert_has(&clean, &["No problems"]);
    assert_has(&renamed, &["No new problems", "twice still stands on 1 line", "notes.txt:1"]);
    assert_has(&broke, &["1 new problem", "app/main.py:3: error", "doubled"]);
}

#[test]
fn a_second_folder_is_checked_from_its_own_root_once_it_is_trusted_too() {
    let project = with_programs(&[PYRIGHT.program, "node"]);
    project.write("../second/library.py", PYRIGHT.library.1);
    project.write("../second/app/main.py", PYRIGHT.main.1);
    succeeds(project.run(&["/trust"]));
    let editor = Setup::plain().folders(&["", "../second"]).mode(BYPASS).start(&project);
    let edit = |old, new| [Reply::edit("../second/app/main.py", old, new)];

    let [untrusted] = in_editor(&project, &editor, edit("21", "22"));
    assert_has(&untrusted, &["No checker", "second is not trusted"]);

    let mut trust = project.tandem();
    trust.current_dir(project.path("../second")).args(["run", "/trust"]);
    succeeds(project.start(&mut trust, "").finish());
    let [broke] = in_editor(&project, &editor, edit("twice", "absent"));
    assert_has(&broke, &["1 new problem", "main.py:3: error", "absent"]);
}
