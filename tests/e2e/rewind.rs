//! `/undo`, `/redo`, `/rewind` and `/fork`: the conversation, and the agent's own edits.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use tandem_harness::{Project, Reply, Request, Setup, Signal};

use crate::scenario::*;

/// The prompts `First.`, `Second.` and `Third.` each change a line of `a.txt`.
fn after_three_turns() -> Project {
    let project = project_with(numbered(&[]));
    play(&project, &["First."], [edit_line("a.txt", 1, "alpha")]);
    play(&project, &["Second.", "--continue"], [edit_line("a.txt", 10, "beta")]);
    play(&project, &["Third.", "--continue"], [edit_line("a.txt", 20, "gamma")]);
    project
}

fn text_after(turns: usize) -> String {
    numbered(&[(1, "alpha"), (10, "beta"), (20, "gamma")][..turns])
}

/// The first request of a further turn, in a history that has been cut.
fn next_request(project: &Project, conversation: &[&str]) -> Request {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&[&["Next."], conversation].concat()));
    project.model.last_request()
}

fn prompts_in(request: &Request) -> Vec<&'static str> {
    ["First.", "Second.", "Third."].into_iter().filter(|prompt| request.mentions(prompt)).collect()
}

fn conversation_id(project: &Project) -> String {
    let [log] = &project.logs()[..] else { panic!("there is not one conversation") };
    log.parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned()
}

#[test]
fn undo_and_redo_step_through_the_turns_from_one_process_to_the_next() {
    let project = after_three_turns();
    for turns in [2, 1, 0] {
        assert_has(&headless(&project, "/undo"), &["Restored: a.txt", "/redo"]);
        assert_eq!(project.read("a.txt"), text_after(turns));
    }
    let nothing = project.run(&["--continue", "/undo"]);
    assert_eq!(nothing.code, Some(1));
    assert_has(&nothing.stderr, &["nothing to undo"]);

    for turns in [1, 2, 3] {
        headless(&project, "/redo");
        assert_eq!(project.read("a.txt"), text_after(turns));
    }
    assert_eq!(project.run(&["--continue", "/redo"]).code, Some(1));
    // The model checks that this request extends the one before the first undo.
    assert_eq!(prompts_in(&play(&project, &["Next.", "--continue"], [])).len(), 3);
}

#[test]
fn rewind_takes_back_the_files_or_the_conversation_or_both() {
    for (what, turns_in_file, prompts) in
        [("", 1, 1), ("both", 1, 1), ("files", 1, 3), ("conversation", 3, 1)]
    {
        let project = after_three_turns();
        assert_has(&headless(&project, &format!("/rewind 2 {what}")), &["Second."]);
        assert_eq!(project.read("a.txt"), text_after(turns_in_file), "{what}");
        let request = next_request(&project, &["--continue"]);
        assert_eq!(prompts_in(&request).len(), prompts, "{what}");
        assert_eq!(request.user_text().contains("Restored: a.txt"), what == "files", "{what}");
    }
}

#[test]
fn every_kind_of_rewind_can_be_taken_back() {
    let project = after_three_turns();
    for what in ["both", "files", "conversation"] {
        headless(&project, &format!("/rewind 1 {what}"));
        headless(&project, "/redo");
        assert_eq!(project.read("a.txt"), text_after(3), "{what}");
    }
    assert_eq!(prompts_in(&play(&project, &["Next.", "--continue"], [])).len(), 3);
    headless(&project, "/rewind 1");
    assert_eq!(project.read("a.txt"), text_after(0));
}

#[test]
fn rewind_lists_the_prompts_and_refuses_what_is_not_one() {
    let project = after_three_turns();
    assert_has(&headless(&project, "/rewind"), &["1  First.", "2  Second.", "3  Third."]);
    for command in ["/rewind 0", "/rewind 4", "/rewind 1 fils", "/fork 4", "/fork x"] {
        assert_eq!(project.run(&["--continue", command]).code, Some(1), "{command}");
    }
    assert_eq!((project.read("a.txt"), project.logs().len()), (text_after(3), 1));
}

#[test]
fn redo_after_a_further_turn_brings_back_the_files_and_keeps_that_turn() {
    let project = after_three_turns();
    headless(&project, "/undo");
    play(&project, &["Other.", "--continue"], [edit_line("a.txt", 30, "delta").fresh_prefix()]);
    headless(&project, "/redo");
    assert_eq!(project.read("a.txt"), text_after(3).replace("line 30", "delta"));
    assert!(play(&project, &["Next.", "--continue"], []).mentions("Other."));
}

#[test]
fn a_fork_goes_its_own_way_and_has_its_own_checkpoints() {
    let project = after_three_turns();
    let original = conversation_id(&project);
    assert_has(&headless(&project, "/fork 3"), &[&original]);
    assert_eq!((project.read("a.txt"), project.logs().len()), (text_after(3), 2));
    assert_eq!(prompts_in(&next_request(&project, &["--continue"])), ["First.", "Second."]);

    let request = next_request(&project, &["--resume", &original]);
    assert_eq!(prompts_in(&request).len(), 3);
    assert_eq!(request.body.to_string().matches("Next.").count(), 1);

    let is_original = |log: &&std::path::PathBuf| log.to_string_lossy().contains(&original);
    let folder = project.logs().iter().find(is_original).unwrap().parent().unwrap().to_owned();
    std::fs::remove_dir_all(folder).unwrap();
    headless(&project, "/rewind 1");
    assert_lacks(&project.read("a.txt"), &["alpha", "beta"]);
}

#[test]
fn a_created_file_is_deleted_unless_the_person_has_added_to_it() {
    let project = project();
    let create = Reply::write("new/b.txt", "agent\n").and(Reply::write("c.txt", "agent\n"));
    play(&project, &["Go."], [create]);
    project.write("c.txt", "agent\nperson\n");
    assert_has(&headless(&project, "/undo"), &["Deleted: new/b.txt", "overlap: c.txt"]);
    assert!(!project.exists("new/b.txt"));
    assert_has(&project.read("c.txt"), &["person\n"]);
    headless(&project, "/redo");
    assert_eq!([project.read("new/b.txt"), project.read("c.txt")], ["agent\n", "agent\nperson\n"]);
}

#[test]
fn later_changes_stay_and_an_overlap_is_reported() {
    let project = project_with(numbered(&[]));
    play(&project, &["Go."], [edit_line("a.txt", 1, "alpha").and(edit_line("a.txt", 20, "beta"))]);
    project.write("a.txt", numbered(&[(1, "alpha"), (10, "mine"), (20, "bEEEta")]));
    assert_has(&headless(&project, "/undo"), &["overlap: a.txt"]);
    assert_eq!(project.read("a.txt"), numbered(&[(10, "mine"), (20, "bEEEta")]));
}

#[test]
fn a_change_by_the_person_between_two_turns_outlasts_a_rewind_of_both() {
    let project = project_with(numbered(&[]));
    play(&project, &["First."], [edit_line("a.txt", 1, "alpha")]);
    project.write("a.txt", numbered(&[(1, "alpha"), (2, "mine")]));
    play(&project, &["Second.", "--continue"], [edit_line("a.txt", 3, "beta")]);
    assert_lacks(&headless(&project, "/rewind 1"), &["overlap"]);
    assert_eq!(project.read("a.txt"), numbered(&[(2, "mine")]));
}

#[test]
fn line_endings_and_encodings_survive_with_or_without_later_changes() {
    for start in [&b"\xef\xbb\xbfcaf\xc3\xa9\r\n"[..], b"caf\xe9 cr\xe8me br\xfbl\xe9e\r\n"] {
        for later in [&b""[..], b"mine\r\n"] {
            let before = [start, b"old\r\nmiddle\r\nend\r\n"].concat();
            let project = project_with(&before);
            play(&project, &["Go."], [Reply::edit("a.txt", "old", "new\nlines")]).result().ok();
            project.write("a.txt", [&project.bytes("a.txt"), later].concat());
            headless(&project, "/undo");
            assert_eq!(project.bytes("a.txt"), [&before, later].concat());
        }
    }
}

#[test]
fn undo_takes_back_only_the_work_of_its_own_conversation() {
    let project = project_with(numbered(&[]));
    play(&project, &["First."], [edit_line("a.txt", 1, "alpha")]);
    let first = conversation_id(&project);
    let other = edit_line("a.txt", 9, "beta").and(Reply::write("b.txt", "b\n")).fresh_prefix();
    play(&project, &["Second."], [other]);

    succeeds(project.run(&["--resume", &first, "/undo"]));
    assert_eq!(project.read("a.txt"), numbered(&[(9, "beta")]));
    assert_eq!(project.read("b.txt"), "b\n");
    succeeds(project.run(&["--resume", &first, "/redo"]));
    assert_eq!(project.read("a.txt"), numbered(&[(1, "alpha"), (9, "beta")]));
}

#[test]
fn an_unsaved_buffer_is_rewound_around_the_typing_and_the_disk_is_left_alone() {
    for setup in [Setup::plugin(), Setup::plain()] {
        let project = project_with(numbered(&[]));
        let editor = editing(&project, setup.mode(BYPASS));
        editor.type_over("a.txt", "line 5", "earlier");
        turn(&project, &editor, [edit_line("a.txt", 10, "alpha\nbeta")]);
        editor.type_over("a.txt", "line 11", "later");

        editor.prompt("/undo");
        editor.wait_for_notice("Restored: a.txt");
        assert_eq!(editor.text("a.txt"), numbered(&[(5, "earlier"), (11, "later")]));
        editor.prompt("/redo");
        editor.wait_for_notice("Took back");
        let both = numbered(&[(5, "earlier"), (10, "alpha\nbeta"), (11, "later")]);
        assert_eq!([editor.text("a.txt"), project.read("a.txt")], [both, numbered(&[])]);
    }
}

#[test]
fn a_plugin_gets_the_shorter_history_the_prompt_and_no_marks() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, []);
    project.model.script([edit_line("a.txt", 1, "alpha"), done()]);
    editor.prompt("Second.");
    editor.finish_turn();
    hunks(&editor, "a.txt", 1);

    slash(&editor, "/undo");
    assert_eq!(editor.next_event("unsent")["text"], "Second.");
    let events = editor.received("tandem/event");
    let start = events.iter().rposition(|event| event["type"] == "conversation").unwrap();
    let replayed = &events[start + 1..][..events[start]["replayed"].as_u64().unwrap() as usize];
    let prompts: Vec<_> = replayed.iter().filter(|e| e["type"] == "user").cloned().collect();
    assert_eq!(column(&prompts, "text"), ["Go."]);
    hunks(&editor, "a.txt", 0);
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], [numbered(&[]), numbered(&[])]);
}

#[test]
fn redo_brings_back_the_marks_that_the_undo_took_and_no_others() {
    for is_open in [false, true] {
        let project = project_with(numbered(&[]));
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        is_open.then(|| editor.open("a.txt"));
        turn(&project, &editor, [edit_line("a.txt", 1, "alpha"), edit_line("a.txt", 9, "beta")]);
        turn(&project, &editor, [edit_line("a.txt", 20, "gamma"), Reply::write("b.txt", "new\n")]);
        slash(&editor, "/keep a.txt:9");
        let before = slash(&editor, "/changes");
        assert_eq!(before.lines().count(), 3);
        for command in ["/undo", "/undo", "/changes", "/redo", "/redo"] {
            slash(&editor, command);
        }
        assert_eq!(slash(&editor, "/changes"), before);
    }
}

/// The agent has removed one of three like lines from `a.txt`, and changed `b.txt`.
fn with_like_lines() -> Project {
    let project = project_with("x\n}\n}\n}\ny\n");
    project.write("b.txt", "old\n");
    let edits = [Reply::edit("a.txt", "}\ny", "y"), Reply::edit("b.txt", "old", "new")];
    play(&project, &["Go."], [Reply::read("a.txt"), Reply::read("b.txt")].into_iter().chain(edits));
    project
}

fn fail_at(project: &Project, name: &str, command: &str) {
    let set_mode =
        |mode| set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
    set_mode(0o444);
    assert_has(&project.run(&["--continue", command]).stderr, &["Not restored", "read-only"]);
    set_mode(0o644);
    project.write("a.txt", project.read("a.txt").replace('x', "x mine"));
}

#[test]
fn a_redo_leaves_alone_what_the_undo_failed_to_change() {
    let project = with_like_lines();
    fail_at(&project, "a.txt", "/undo");
    headless(&project, "/redo");
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["x mine\n}\n}\ny\n", "new\n"]);
}

#[test]
fn a_redo_that_is_tried_again_changes_no_file_twice() {
    for asks_between in [false, true] {
        let project = with_like_lines();
        headless(&project, "/undo");
        fail_at(&project, "b.txt", "/redo");
        if asks_between {
            project.model.script([done().fresh_prefix()]);
            headless(&project, "Why did that fail?");
        }
        headless(&project, "/redo");
        assert_eq!([project.read("a.txt"), project.read("b.txt")], ["x mine\n}\n}\ny\n", "new\n"]);
    }
}

#[test]
fn after_an_undo_the_model_has_not_seen_what_it_read_in_that_turn() {
    let project = project_with("precious\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, [Reply::read("a.txt")]);
    slash(&editor, "/undo");
    let script = [Reply::write("a.txt", "new\n").fresh_prefix(), Reply::read("a.txt")];
    let results = turn(&project, &editor, script).all_results();
    results[0].error();
    assert_has(results[1].ok(), &["precious"]);
}

#[test]
fn an_undo_sent_during_a_turn_waits_for_its_end() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let gate = project.model.gate();
    let script = [edit_line("a.txt", 1, "alpha"), edit_line("a.txt", 9, "beta").held(&gate)];
    begin(&project, &editor, script);
    gate.reached();
    editor.prompt("/undo");
    gate.open();
    editor.wait_for_notice("Rewound");
    assert_eq!(editor.text("a.txt"), numbered(&[]));
    assert!(!project.model.last_request().mentions("/undo"));
}

#[test]
fn a_created_file_whose_buffer_is_modified_is_not_deleted() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, [Reply::write("b.txt", "agent\n")]);
    editor.open("b.txt");
    editor.type_after("b.txt", "agent\n", "person\n");
    assert_has(&slash(&editor, "/undo"), &["b.txt"]);
    assert!(project.exists("b.txt"));
    assert_has(&editor.text("b.txt"), &["person\n"]);
}

#[test]
fn a_rewind_that_was_killed_half_way_can_be_finished_and_taken_back() {
    const FILES: [&str; 3] = ["a.txt", "b.txt", "c.txt"];
    let project = project();
    FILES.iter().for_each(|name| project.write(name, "old\n"));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    editor.open("b.txt");
    turn(&project, &editor, FILES.map(|name| Reply::edit(name, "old", "new")));
    editor.hold_edits();
    editor.prompt("/undo");
    editor.wait_for_held_edit();
    editor.signal_server(Signal::KILL);
    assert_eq!(editor.exit_code(), None);

    headless(&project, "/undo");
    assert_eq!(FILES.map(|name| project.read(name)), ["old\n"; 3]);
    headless(&project, "/redo");
    assert_eq!(FILES.map(|name| project.read(name)), ["new\n"; 3]);
}

#[test]
fn a_file_edited_in_a_buffer_and_then_deleted_comes_back_with_its_own_bytes() {
    let project = project_with("\u{feff}one\r\ntwo\r\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, [Reply::edit("a.txt", "two", "TWO")]);
    editor.close("a.txt");
    turn(&project, &editor, [Reply::bash("rm a.txt")]);
    slash(&editor, "/rewind 1 all");
    assert_eq!(project.read("a.txt"), "\u{feff}one\r\ntwo\r\n");
}
