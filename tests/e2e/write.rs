//! The `Write` tool, which never overwrites what the model has not seen.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

#[test]
fn a_new_file_gets_its_folders_and_exactly_its_content() {
    let project = project();
    let write = |content| Reply::write("new/deep/n.txt", content);
    for result in calls(&project, [write("first\n"), write("é\nno final newline")]) {
        result.ok();
    }
    assert_eq!(project.read("new/deep/n.txt"), "é\nno final newline");
    assert_eq!(std::fs::read_dir(project.path("new/deep")).unwrap().count(), 1);
}

#[test]
fn a_file_must_be_read_before_it_is_overwritten() {
    let project = project_with("precious\n");
    let write = || Reply::write("a.txt", "new\n");
    let [blind, read, informed] = calls(&project, [write(), Reply::read("a.txt"), write()]);
    assert_has(blind.error(), &["Read"]);
    assert_has(read.ok(), &["precious"]);
    informed.ok();
    assert_eq!(project.read("a.txt"), "new\n");
}

#[test]
fn reading_a_part_or_editing_a_place_is_not_seeing_the_whole() {
    let first_line = Reply::call("Read", json!({"file_path": "a.txt", "limit": 1}));
    for glimpse in [first_line, Reply::edit("a.txt", "top", "head")] {
        let project = project_with(format!("top\n{}precious\n", "filler\n".repeat(50)));
        let [_, write] = calls(&project, [glimpse, Reply::write("a.txt", "new\n")]);
        write.error();
        assert_has(&project.read("a.txt"), &["precious"]);
    }
}

#[test]
fn a_read_in_the_same_reply_is_not_yet_seen() {
    let project = project_with("precious\n");
    succeeds(stream(&project, [Reply::read("a.txt").and(Reply::write("a.txt", "new\n")), done()]));
    assert_eq!(project.read("a.txt"), "precious\n");
}

#[test]
fn a_change_on_disk_since_the_read_is_not_overwritten() {
    let project = project_with("one\n");
    // In one reply, or the model would hear of the change before it writes.
    let unaware = Reply::bash("echo two >> a.txt").and(Reply::write("a.txt", "new\n"));
    let results = play(&project, &["Go."], [Reply::read("a.txt"), unaware]).results();
    assert_has(results[1].error(), &["changed"]);
    assert_eq!(project.read("a.txt"), "one\ntwo\n");
}

#[test]
fn typing_that_the_model_has_not_heard_of_is_not_overwritten() {
    let project = project_with("one\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let gate = project.model.gate();
    begin(&project, &editor, [Reply::read("a.txt"), Reply::write("a.txt", "new\n").held(&gate)]);
    gate.reached();
    editor.type_after("a.txt", "one\n", "typed\n");
    gate.open();
    finish(&project, &editor).result().error();
    assert_eq!(editor.text("a.txt"), "one\ntyped\n");
}

#[test]
fn typing_between_turns_is_told_to_the_model() {
    let project = project_with("one\n");
    let editor = editing(&project, Setup::plugin());
    turn(&project, &editor, [Reply::read("a.txt")]);
    editor.type_after("a.txt", "one\n", "typed\n");
    assert_has(&turn(&project, &editor, []).user_text(), &["a.txt", "+typed"]);
}

#[test]
fn a_file_that_appears_during_the_approval_is_not_overwritten() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    begin(&project, &editor, [Reply::write("n.txt", "the agent's\n")]);
    let approval = editor.next_event("approval");
    project.write("n.txt", "the person's\n");
    editor.approve(&approval, "allow");
    finish(&project, &editor).result().error();
    assert_eq!(project.read("n.txt"), "the person's\n");
}
