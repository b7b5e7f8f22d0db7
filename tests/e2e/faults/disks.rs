//! Full disks and read-only folders. They are real mounts, so they stop root too.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::json;
use tandem_harness::{Editor, Project, Reply, Setup};

use super::*;
use crate::window::filler;

const NO_SPACE: &str = "No space left on device";
const READ_ONLY: &str = "Read-only file system";

/// From now on, the binary sees `folder` on a small, empty disk.
fn mount_small_disk(project: &mut Project, folder: &Path) {
    mount(project, folder, &["--size", "2000000", "--tmpfs"]);
}

fn mount_read_only(project: &mut Project, folder: &Path) {
    mount(project, folder, &["--ro-bind", folder.to_str().unwrap()]);
}

fn mount(project: &mut Project, folder: &Path, how: &[&str]) {
    fs::create_dir_all(folder).unwrap();
    let bwrap = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"];
    project.launch_by(&[&bwrap, how, &[folder.to_str().unwrap()]].concat());
}

/// A small disk, as the running server sees it.
struct Disk(PathBuf);

impl Disk {
    fn at(project: &Project, folder: &Path) -> Self {
        let is_server = |id: &u32| {
            fs::read_link(format!("/proc/{id}/exe")).is_ok_and(|exe| {
                exe.to_string_lossy().starts_with(project.binary().to_str().unwrap())
            })
        };
        let server = processes(project).into_iter().find(is_server).unwrap();
        Self(format!("/proc/{server}/root{}", folder.display()).into())
    }

    fn fill(&self) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        let filled = io::copy(&mut io::Read::take(io::repeat(b'x'), 3_000_000), &mut ballast);
        assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
    }

    fn free(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }

    /// Keeps what is on it for the next start.
    fn copy_to(&self, folder: &Path) {
        for (name, text) in files_in(&self.0) {
            fs::create_dir_all(folder.join(&name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
    }
}

fn start(project: &Project) -> Editor<'_> {
    Setup::plugin().mode(BYPASS).start(project)
}

/// Too long for the rest of any block that a file already has.
fn long(name: &str) -> String {
    filler(name, 70_000)
}

fn with_small_project_disk() -> Project {
    let mut project = project();
    let root = project.root();
    mount_small_disk(&mut project, &root);
    project
}

#[test]
fn an_edit_that_does_not_fit_leaves_the_file_as_it_was_and_works_once_there_is_room() {
    let project = with_small_project_disk();
    let editor = start(&project);
    let disk = Disk::at(&project, &project.root());
    for name in ["a.txt", "linked.txt"] {
        fs::write(disk.0.join(name), "one\ntwo\n").unwrap();
    }
    fs::hard_link(disk.0.join("linked.txt"), disk.0.join("twin.txt")).unwrap();
    let before = files_in(&disk.0);
    let edits = || {
        let edit = |name| Reply::edit(name, "one\n", &long("new"));
        [edit("a.txt").and(edit("linked.txt")).and(Reply::write("new.txt", "new\n"))]
    };

    disk.fill();
    let results = turn(&project, &editor, edits()).results();
    assert_eq!(results.len(), 3);
    results.iter().for_each(|result| assert_has(result.error(), &["was not changed", NO_SPACE]));
    disk.free();
    assert_eq!(files_in(&disk.0), before);

    turn(&project, &editor, edits());
    assert!(files_in(&disk.0)["twin.txt"] == long("new") + "two\n");
    slash(&editor, "/rewind 1");
    assert_eq!(files_in(&disk.0), before);
    editor.quit();
    wait_for_no_process(&project);
}

#[test]
fn an_undo_or_a_redo_that_does_not_fit_says_how_to_finish_it() {
    let project = with_small_project_disk();
    let editor = start(&project);
    let disk = Disk::at(&project, &project.root());
    let text = || fs::read_to_string(disk.0.join("a.txt")).unwrap();
    fs::write(disk.0.join("a.txt"), "one\n").unwrap();
    turn(&project, &editor, [Reply::edit("a.txt", "one", "two")]);

    disk.fill();
    assert_has(
        &slash(&editor, "/undo"),
        &["Not restored: a.txt", NO_SPACE, "/redo, then the same"],
    );
    disk.free();
    slash(&editor, "/redo");
    slash(&editor, "/undo");
    assert_eq!(text(), "one\n");

    disk.fill();
    assert_has(&slash(&editor, "/redo"), &["Not restored: a.txt", NO_SPACE, "/redo again"]);
    disk.free();
    slash(&editor, "/redo");
    assert_eq!(text(), "two\n");
}

fn with_small_data_disk() -> Project {
    let mut project = project_with("one\n");
    let data = project.data();
    mount_small_disk(&mut project, &data);
    project
}

/// Ends the editor, and has the next start find its data on an ordinary disk.
fn move_out(project: &Project, editor: Editor, disk: &Disk) {
    disk.copy_to(&project.data());
    editor.quit();
    wait_for_no_process(project);
}

#[test]
fn what_was_said_while_the_data_folder_was_full_is_stored_once_there_is_room() {
    let mut project = with_small_data_disk();
    let editor = start(&project);
    let disk = Disk::at(&project, &project.data());
    let gate = project.model.gate();
    let reply = Reply::text(&long("reply")).and(Reply::edit("a.txt", "one", "two"));
    project.model.script([reply.held(&gate)]);
    editor.prompt("First.");
    gate.reached();
    disk.fill();
    gate.open();
    assert_has(&failure(&editor), &["cannot be stored", ".local/share/tandem", NO_SPACE]);
    editor.prompt("Second.");
    assert_has(&failure(&editor), &[NO_SPACE]);
    assert_eq!(project.read("a.txt"), "one\n");

    disk.free();
    let request = turn(&project, &editor, [Reply::edit("a.txt", "one", "two")]);
    assert!(request.mentions("reply line 1000") && request.mentions("Second."));
    move_out(&project, editor, &disk);
    project.launch_by(&[]);
    // The model checks that this request extends the editor's last.
    play(&project, &["Third.", "--continue"], []);
    headless(&project, "/rewind 3");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn with_a_full_data_folder_no_file_changes_without_a_checkpoint_and_marks_are_stored_later() {
    let mut project = with_small_data_disk();
    project.write("a.txt", numbered(&[]));
    let editor = start(&project);
    let disk = Disk::at(&project, &project.data());
    turn(&project, &editor, [edit_line("a.txt", 1, "alpha"), edit_line("a.txt", 20, "beta")]);
    let edited = project.read("a.txt");

    disk.fill();
    editor.prompt("/keep a.txt:1");
    assert_has(&editor.wait_for_notice("The marks in a.txt"), &[NO_SPACE]);
    editor.wait_for_notice("Kept");
    project.write("a.txt", format!("mine\n{edited}"));
    assert_has(&slash(&editor, "/undo files"), &["Not restored: a.txt", NO_SPACE]);
    assert_eq!(project.read("a.txt"), format!("mine\n{edited}"));

    disk.free();
    turn(&project, &editor, []);
    move_out(&project, editor, &disk);
    project.launch_by(&[]);
    assert_eq!(headless(&project, "/changes").trim(), "a.txt:21  +1 -1  Go.");
}

#[test]
fn a_full_data_folder_keeps_the_draft_in_the_chat_file() {
    let project = with_small_data_disk();
    let editor = Setup::plain().start(&project);
    let disk = Disk::at(&project, &project.data());
    let chat = editor.execute("tandem.chat", json!([])).unwrap();
    let chat = disk.0.join(Path::new(string(&chat["path"])).strip_prefix(project.data()).unwrap());
    let draft = format!("{}{}", long("draft"), fs::read_to_string(&chat).unwrap());
    fs::write(&chat, &draft).unwrap();
    disk.fill();
    assert_has(&editor.execute("tandem.chat", json!([])).unwrap_err(), &["chat.md", NO_SPACE]);
    assert!(fs::read_to_string(&chat).unwrap() == draft);
}

#[test]
fn a_read_only_project_can_be_read_and_an_edit_or_undo_says_why_it_fails() {
    let mut project = project_with("one\n");
    play(&project, &["First."], [Reply::edit("a.txt", "one", "two")]);
    let (root, before) = (project.root(), files_in(&project.root()));
    mount_read_only(&mut project, &root);
    let calls = [Reply::read("a.txt"), Reply::edit("a.txt", "two", "3"), Reply::write("b", "b")];
    let results = play(&project, &["Second.", "--continue"], calls).all_results();
    assert_has(results[1].ok(), &["two"]);
    results[2..].iter().for_each(|result| assert_has(result.error(), &["not changed", READ_ONLY]));
    for (command, message) in [("/revert", "not changed"), ("/rewind 1", "Not restored: a.txt")] {
        let run = project.run(&[command, "--continue"]);
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, &[message, READ_ONLY]);
    }
    assert_eq!(files_in(&root), before);
    wait_for_no_process(&project);

    project.launch_by(&[]);
    headless(&project, "/redo");
    assert_has(&headless(&project, "/changes"), &["a.txt:1"]);
    headless(&project, "/rewind 1");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn a_read_only_data_folder_is_named_before_anything_runs_and_the_prompt_is_handed_back() {
    let mut project = project();
    play(&project, &["First."], []);
    let (data, before) = (project.data(), files_in(&project.data()));
    mount_read_only(&mut project, &data);
    for args in [&["Second."][..], &["Second.", "--continue"]] {
        let run = project.run(args);
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, &[".local/share/tandem", READ_ONLY]);
    }
    let editor = start(&project);
    editor.prompt("Second.");
    assert_has(&failure(&editor), &[".local/share/tandem", READ_ONLY]);
    assert_eq!(editor.next_event("unsent")["text"], "Second.");
    editor.quit();
    wait_for_no_process(&project);
    assert!(files_in(&data) == before);

    project.launch_by(&[]);
    play(&project, &["Third.", "--continue"], []);
}

#[test]
fn a_rule_that_cannot_be_saved_holds_for_the_conversation_and_the_settings_stay_whole() {
    let mut project = project();
    let config = project.home().join(".config/tandem");
    let allow_always = |project: &Project, editor: &Editor, cause: &str| {
        begin(project, editor, [Reply::bash("touch a").fresh_prefix(), Reply::bash("touch a")]);
        editor.approve(&editor.next_event("approval"), "user");
        assert_has(&editor.wait_for_notice("not saved"), &["settings.json", cause]);
        finish(project, editor).result().ok();
    };

    mount_small_disk(&mut project, &config);
    let editor = Setup::plugin().start(&project);
    let disk = Disk::at(&project, &config);
    disk.fill();
    allow_always(&project, &editor, NO_SPACE);
    disk.free();
    assert_eq!(files_in(&disk.0), Files::new());
    editor.quit();

    project.settings(json!({"permissions": {"deny": ["WebFetch"]}}));
    let before = files_in(&config);
    mount_read_only(&mut project, &config);
    allow_always(&project, &Setup::plugin().start(&project), READ_ONLY);
    assert_eq!(files_in(&config), before);
}
