//! Rewinding what the agent's shell commands did, and nothing that others did meanwhile.
//!
//! Only a file that a command redirects to is surely its own however long it takes, so tests of
//! other changes use `/undo all`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use tandem_harness::{Project, Reply, Setup, Signal, eventually};

use crate::scenario::*;

/// The mode and bytes of every file in a folder.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            let mode = path.metadata().unwrap().permissions().mode();
            files.insert(path.clone(), (mode, fs::read(path).unwrap()));
        }
    }
    files
}

#[track_caller]
fn assert_files(project: &Project, expected: &BTreeMap<PathBuf, (u32, Vec<u8>)>) {
    let now = files_in(&project.root());
    let paths = now.keys().chain(expected.keys());
    let differing: Vec<_> = paths.filter(|path| now.get(*path) != expected.get(*path)).collect();
    assert!(differing.is_empty(), "these differ: {differing:?}");
}

fn commit_all(project: &Project, folder: &str) {
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        project.git(&[&["-C", folder], args].concat());
    }
}

/// A command that says when it has started and then waits for [`let_go`]. The delay is an input:
/// others could have written during a command this long.
fn slow(first: &str) -> Reply {
    let wait = r#"while [ -d "$PWD" ] && [ ! -e ../go ]; do sleep 0.02; done"#;
    Reply::bash(&format!("{first}; touch ../started; sleep 1.1; {wait}"))
}

fn wait_for_start(project: &Project) {
    eventually("the command to start", || project.exists("../started").then_some(()));
}

fn let_go(project: &Project) {
    project.write("../go", "");
}

#[test]
fn changes_creations_deletions_and_modes_come_back_exactly() {
    for is_repository in [true, false] {
        let project = project();
        for name in ["clean", "dirty", "staged", "gone", "moved", "mode", "tree/deep/leaf"] {
            project.write(name, format!("{name}\n"));
        }
        project.write("binary", b"\0\xff\x01binary");
        project.write("script", "#!/bin/sh\n");
        fs::set_permissions(project.path("script"), fs::Permissions::from_mode(0o750)).unwrap();
        if is_repository {
            commit_all(&project, ".");
            project.write("staged", "in the index\n");
            project.git(&["add", "staged"]);
        }
        project.write("dirty", "not committed\n");
        project.write("untracked é", "in no commit\r\n");
        project.write("empty", "");
        let before = files_in(&project.root());

        let command = "for f in clean dirty staged binary; do echo x >> $f; done; \
            rm gone script empty untracked*; rm -r tree; echo file > tree; mv moved elsewhere; \
            chmod +x mode; mkdir made; echo new > made/new";
        play(&project, &["Go."], [Reply::bash(command)]).result().ok();
        let after = files_in(&project.root());
        assert_ne!(before, after);

        assert_lacks(&headless(&project, "/undo all"), &["Not restored", "Left", "not covered"]);
        assert_files(&project, &before);
        assert_lacks(&headless(&project, "/redo"), &["Not restored", "Left"]);
        assert_files(&project, &after);
    }
}

#[test]
fn edits_and_commands_on_one_file_unwind_together() {
    let project = project_with(numbered(&[]));
    let append = Reply::bash("echo shell >> a.txt");
    play(&project, &["Go."], [edit_line("a.txt", 1, "alpha"), append, edit_line("a.txt", 9, "b")]);
    project.write("a.txt", project.read("a.txt").replace("line 20", "mine"));
    assert_lacks(&headless(&project, "/undo"), &["Left"]);
    assert_eq!(project.read("a.txt"), numbered(&[(20, "mine")]));
}

#[test]
fn no_repository_is_touched_nested_or_not() {
    let project = project_with("one\n");
    commit_all(&project, ".");
    project.write("inner/b.txt", "one\n");
    commit_all(&project, "inner");
    let command = "echo two | tee a.txt inner/b.txt; git add a.txt; git branch side; \
        git -C inner -c user.name=T -c user.email=t@example.invalid commit -qam Two";
    play(&project, &["Go."], [Reply::bash(command)]).result().ok();
    let repositories = || [".git", "inner/.git"].map(|name| files_in(&project.path(name)));
    let before = repositories();

    assert_lacks(&headless(&project, "/undo all"), &[".git"]);
    assert_eq!([project.read("a.txt"), project.read("inner/b.txt")], ["one\n"; 2]);
    assert!(before == repositories(), "a repository was changed");
}

#[test]
fn a_checkpoint_outlasts_the_repository_that_it_came_from() {
    let project = project_with("one\n");
    commit_all(&project, ".");
    play(&project, &["Go."], [Reply::bash("rm a.txt")]);
    fs::remove_dir_all(project.path(".git")).unwrap();
    headless(&project, "/undo all");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn what_checkpoints_do_not_cover_is_named_and_left() {
    let project = project_with("one\n");
    project.write(".gitignore", "*.log\n");
    commit_all(&project, ".");
    project.write("run.log", "old\n");
    project.write("huge.bin", vec![0; 9 << 20]);
    play(&project, &["Go."], [Reply::bash("echo two | tee a.txt run.log huge.bin")]);
    let report = headless(&project, "/undo all");
    assert_has(&report, &["Restored: a.txt", "run.log (ignored)", "huge.bin (too large)"]);
    assert_eq!([project.read("run.log"), project.read("huge.bin")], ["two\n"; 2]);
}

#[test]
fn a_binary_file_that_changed_again_is_reported_and_left() {
    let project = project_with(b"\0old");
    play(&project, &["Go."], [Reply::bash(r"printf '\0agent' > a.txt")]);
    project.write("a.txt", b"\0person");
    assert_has(&headless(&project, "/undo"), &["overlap: a.txt"]);
    assert_eq!(project.bytes("a.txt"), b"\0person");
}

#[test]
fn a_change_between_two_commands_is_the_persons() {
    let project = project_with("one\n");
    let gate = project.model.gate();
    let second = Reply::bash("echo three >> a.txt").held(&gate);
    project.model.script([Reply::bash("echo two >> a.txt"), second, done()]);
    let run = project.spawn(&["Go.", "--mode", BYPASS]);
    gate.reached();
    project.write("mine.txt", "mine\n");
    gate.open();
    succeeds(run.finish());
    assert_lacks(&headless(&project, "/undo all"), &["mine.txt"]);
    assert_eq!([project.read("a.txt"), project.read("mine.txt")], ["one\n", "mine\n"]);
}

#[test]
fn a_commands_change_to_an_open_file_is_undone_in_the_buffer() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, [Reply::bash("echo shell >> a.txt")]);
    assert_has(&editor.text("a.txt"), &["shell"]);
    editor.type_over("a.txt", "line 5", "mine");
    assert_has(&slash(&editor, "/undo"), &["Restored: a.txt"]);
    assert_eq!(editor.text("a.txt"), numbered(&[(5, "mine")]));
}

#[test]
fn a_save_from_the_editor_during_a_command_is_not_the_commands() {
    let project = project_with("one\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    begin(&project, &editor, [slow("echo made > b.txt")]);
    wait_for_start(&project);
    editor.type_after("a.txt", "one\n", "mine\n");
    editor.save("a.txt");
    // Its answer shows that the server has heard of the save.
    editor.code_actions("a.txt");
    let_go(&project);
    editor.finish_turn();

    assert_lacks(&slash(&editor, "/undo all"), &["a.txt"]);
    assert!(!project.exists("b.txt"));
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["one\nmine\n"; 2]);
}

#[test]
fn where_a_command_wrote_after_the_editors_save_undo_stops_at_that_save() {
    let project = project_with("one\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let command = format!("touch ../started; {UNTIL_GO}; echo shell >> a.txt");
    begin(&project, &editor, [Reply::bash(&command)]);
    wait_for_start(&project);
    editor.type_after("a.txt", "one\n", "mine\n");
    editor.save("a.txt");
    editor.code_actions("a.txt");
    project.write("go", "");
    editor.finish_turn();
    assert_eq!(editor.text("a.txt"), "one\nmine\nshell\n");

    slash(&editor, "/undo all");
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["one\nmine\n"; 2]);
}

#[test]
fn undo_does_not_write_through_a_link_that_has_taken_a_files_place() {
    let project = project_with("one\n");
    play(&project, &["Go."], [Reply::bash("echo two > a.txt")]);
    fs::rename(project.path("a.txt"), project.path("../outside.txt")).unwrap();
    std::os::unix::fs::symlink("../outside.txt", project.path("a.txt")).unwrap();
    let undo = project.run(&["--continue", "/undo"]);
    assert_eq!(undo.code, Some(1));
    assert_has(&undo.stderr, &["Not restored: a.txt"]);
    assert_eq!(project.read("../outside.txt"), "two\n");
}

#[test]
fn another_tandems_edit_during_a_command_is_not_the_commands() {
    let project = project_with("one\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.script([slow("echo made > b.txt")]);
    editor.prompt("Go.");
    wait_for_start(&project);
    let other = Reply::edit("a.txt", "one", "two").and(Reply::write("c.txt", "c\n"));
    play(&project, &["Other."], [other.fresh_prefix()]);
    project.model.script([done().fresh_prefix()]);
    let_go(&project);
    editor.finish_turn();

    assert_lacks(&slash(&editor, "/undo all"), &["a.txt", "c.txt"]);
    assert!(!project.exists("b.txt"));
    assert_eq!([project.read("a.txt"), project.read("c.txt")], ["two\n", "c\n"]);
}

#[test]
fn where_authorship_is_unsure_each_file_is_shown_and_asked_about() {
    let project = project_with("one\n");
    project.write("b.txt", "one\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [slow("echo made > c.txt")]);
    wait_for_start(&project);
    project.write("a.txt", "by whom\n");
    project.write("b.txt", "by whom\n");
    let_go(&project);
    editor.finish_turn();

    editor.prompt("/undo");
    let first = editor.next_event("approval");
    assert_eq!(first["kind"], "rewind");
    assert_has(string(&first["diff"]), &["a.txt", "-by whom", "+one"]);
    assert_has(&slash(&editor, "/cost"), &["Cost:"]);
    editor.reject(&first, "");
    editor.approve(&editor.next_event("approval"), "allow");
    assert_has(&editor.wait_for_notice("Rewound"), &["someone else", "a.txt"]);
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["by whom\n", "one\n"]);
    assert!(!project.exists("c.txt"));
}

#[test]
fn with_no_one_to_ask_an_unsure_change_is_left_and_the_advice_works() {
    let project = project_with("one\n");
    project.write("../generate.sh", "sleep 1.1; echo generated > a.txt\n");
    play(&project, &["Go."], [Reply::bash("sh ../generate.sh")]);
    assert_has(&headless(&project, "/undo"), &["/redo, then /undo all", "a.txt"]);
    assert_eq!(project.read("a.txt"), "generated\n");
    headless(&project, "/redo");
    headless(&project, "/undo all");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn what_a_background_command_wrote_after_the_turn_is_covered() {
    let project = project_with("one\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let command = format!("{UNTIL_GO}; echo two > a.txt");
    let input = json!({"command": command, "run_in_background": true});
    turn(&project, &editor, [Reply::call("Bash", input)]);
    project.write("go", "");
    editor.wait_for_notice("ended");
    slash(&editor, "/undo all");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn what_an_interrupted_command_had_done_is_covered() {
    let project = project_with("one\n");
    project.model.script([Reply::bash(&format!("rm a.txt; {ENDLESS}"))]);
    let run = project.spawn(&["Go.", "--mode", BYPASS]);
    child_pid(&project);
    run.signal(Signal::INT);
    assert_eq!(run.finish().code, Some(130));
    headless(&project, "/undo all");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn naming_a_file_does_not_make_a_change_to_it_the_commands() {
    let project = project_with("one\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [slow("cat a.txt")]);
    wait_for_start(&project);
    project.write("a.txt", "mine\n");
    let_go(&project);
    editor.finish_turn();

    editor.prompt("/undo");
    assert_eq!(editor.next_event("approval")["kind"], "rewind");
    editor.cancel();
    editor.wait_for_notice("Nothing was changed");
    assert_eq!(project.read("a.txt"), "mine\n");
    assert!(editor.events("conversation").is_empty());
}
