//! Two editors, and `tandem run`, at work on one project.

use std::fs::{self, OpenOptions};
use std::io::Write;

use serde_json::json;
use tandem_harness::{Editor, Project, Reply, Setup, Signal};

use super::*;
use crate::window::filler;

fn two<'p>(project: &'p Project, mode: &str) -> [Editor<'p>; 2] {
    [(); 2].map(|()| Setup::plugin().mode(mode).start(project))
}

/// Has the model answer `prompt` with these calls, whatever other conversations do meanwhile.
fn script(project: &Project, prompt: &str, calls: impl IntoIterator<Item = Reply>) {
    project.model.agent(prompt, [calls.into_iter().fold(Reply::empty(), Reply::and), done()]);
}

#[test]
fn edits_of_one_file_at_one_time_all_land_and_are_marked_and_undone_apart() {
    const PROMPTS: [&str; 3] = ["Left.", "Right.", "Terminal."];
    let lines = |who: usize| (1..=10).map(move |step| 9 * step + 3 * who);
    let text = |authors: &[usize]| -> String {
        let line = |number| match authors.iter().find(|who| lines(**who).any(|at| at == number)) {
            Some(who) => format!("by {who} at {number}\n"),
            None => format!("line {number}\n"),
        };
        (1..=100).map(line).collect()
    };
    for is_hard_linked in [false, true] {
        let project = project_with(text(&[]));
        if is_hard_linked {
            fs::hard_link(project.path("a.txt"), project.path("twin.txt")).unwrap();
        }
        let gate = project.model.gate();
        for (who, prompt) in PROMPTS.into_iter().enumerate() {
            let edit = |number| edit_line("a.txt", number, &format!("by {who} at {number}"));
            script(
                &project,
                prompt,
                [Reply::empty().and_wait(&gate)].into_iter().chain(lines(who).map(edit)),
            );
        }
        let editors = two(&project, BYPASS);
        editors.iter().zip(PROMPTS).for_each(|(editor, prompt)| editor.prompt(prompt));
        let run = project.spawn(&[PROMPTS[2], "--mode", BYPASS]);
        PROMPTS.iter().for_each(|prompt| drop(project.model.requests_of(prompt)));
        gate.open();
        editors.iter().for_each(Editor::finish_turn);
        succeeds(run.finish());

        assert_eq!(project.read("a.txt"), text(&[0, 1, 2]));
        for editor in &editors {
            let listed = slash(editor, "/changes");
            assert_eq!(PROMPTS.map(|prompt| listed.matches(prompt).count()), [10; 3], "{listed}");
        }
        slash(&editors[0], "/undo");
        assert_eq!(project.read("a.txt"), text(&[1, 2]));
        slash(&editors[1], "/revert");
        assert_eq!(project.read("a.txt"), text(&[]));
    }
}

#[test]
fn what_one_editor_has_kept_the_other_neither_reverts_nor_marks_again() {
    let project = project_with(numbered(&[]));
    let [left, right] = two(&project, BYPASS);
    turn(&project, &left, [edit_line("a.txt", 1, "alpha")]);
    hunks(&left, "a.txt", 1);
    assert_has(&slash(&right, "/keep"), &["Kept"]);
    assert_has(&slash(&left, "/revert"), &["no unreviewed"]);
    hunks(&left, "a.txt", 0);

    turn(&project, &left, [edit_line("a.txt", 10, "beta")]);
    slash(&right, "/keep");
    turn(&project, &left, [edit_line("a.txt", 20, "gamma")]);
    slash(&right, "/revert");
    assert_eq!(project.read("a.txt"), numbered(&[(1, "alpha"), (10, "beta")]));
}

#[test]
fn an_edit_beside_the_other_editors_unsaved_text_overwrites_neither() {
    let project = project_with(numbered(&[]));
    let [left, right] = two(&project, BYPASS);
    left.open("a.txt");
    left.type_after("a.txt", "", "typed\n");
    turn(&project, &left, [edit_line("a.txt", 5, "alpha")]);
    turn(&project, &right, [edit_line("a.txt", 20, "beta").fresh_prefix()]);

    let told = turn(&project, &left, [Reply::read("a.txt").fresh_prefix()]).told();
    assert_has(&told, &["typed", "alpha", "on disk"]);
    assert_eq!(left.text("a.txt"), format!("typed\n{}", numbered(&[(5, "alpha")])));
    assert_eq!(project.read("a.txt"), numbered(&[(20, "beta")]));
    slash(&left, "/revert");
    assert_eq!(left.text("a.txt"), format!("typed\n{}", numbered(&[])));
}

#[test]
fn a_conversation_is_open_in_one_place_at_a_time() {
    let project = project();
    let [left, right] = two(&project, BYPASS);
    turn(&project, &left, []);
    let id = string(&left.events("status").pop().unwrap()["conversation"]).to_owned();
    assert_has(&slash(&right, &format!("/resume {id}")), &["in use by another Tandem"]);
    assert_has(&project.run(&["Go.", "--continue"]).stderr, &["in use by another Tandem"]);

    left.quit();
    right.prompt(&format!("/resume {id}"));
    assert_eq!(right.next_event("conversation")["id"], id);
    // The model checks that this request extends the other editor's.
    turn(&project, &right, []);
    assert_eq!(project.logs().len(), 1);
}

#[test]
fn each_editor_has_a_chat_file_of_its_own_and_a_lone_one_gets_the_first() {
    let project = project();
    let chat = |editor: &Editor| {
        string(&editor.execute("tandem.chat", json!([])).unwrap()["path"]).to_owned()
    };
    let [left, right] = [(); 2].map(|()| Setup::plain().start(&project));
    turn(&project, &left, []);
    let first = chat(&left);
    let shown = fs::read_to_string(&first).unwrap();
    assert_ne!(chat(&right), first);
    assert_eq!(fs::read_to_string(&first).unwrap(), shown);
    assert_eq!(chat(&left), first);

    [left, right].into_iter().for_each(Editor::quit);
    assert_eq!(chat(&Setup::plain().start(&project)), first);
}

#[test]
fn a_chat_that_is_still_open_after_a_restart_stays_its_editors_own() {
    let project = project();
    let chat = |editor: &Editor| {
        string(&editor.execute("tandem.chat", json!([])).unwrap()["path"]).to_owned()
    };
    let start = || Setup::plain().start(&project);
    let earlier = [start(), start()];
    let paths = earlier.each_ref().map(chat);
    earlier.into_iter().for_each(Editor::quit);

    let [left, right] = [start(), start()];
    for (editor, path) in [(&right, &paths[1]), (&left, &paths[0])] {
        editor.open(path);
        assert_eq!(&chat(editor), path);
    }
    assert!(!paths.contains(&chat(&start())));
}

#[test]
fn rules_that_both_save_at_one_time_are_all_kept() {
    let project = project();
    let editors = two(&project, "default");
    let commands = |side: usize| (0..8).map(move |step| format!("./tool-{side}-{step}"));
    for (side, (editor, prompt)) in editors.iter().zip(["Left.", "Right."]).enumerate() {
        script(&project, prompt, commands(side).map(|command| Reply::bash(&command)));
        editor.prompt(prompt);
    }
    for _ in commands(0) {
        let approvals = editors.each_ref().map(|editor| editor.next_event("approval"));
        editors
            .iter()
            .zip(approvals)
            .for_each(|(editor, approval)| editor.approve(&approval, "user"));
    }
    editors.iter().for_each(Editor::finish_turn);
    let saved = project.read("../home/.config/tandem/settings.json");
    commands(0).chain(commands(1)).for_each(|command| assert_has(&saved, &[&command]));
}

/// Stops a server in the middle of a write in place, and leaves the file as a crash there can.
fn stop_in_a_write(project: &Project, editor: &Editor) -> String {
    let mut steps = [("<one>", "<ONE!>"), ("<ONE!>", "<one>")].into_iter().cycle();
    project.model.agent_by("Write.", move |_| {
        let (old, new) = steps.next().unwrap();
        Reply::edit("a.txt", old, new)
    });
    editor.prompt("Write.");
    catch("a write in place", || {
        is_writing_in_place(project) && {
            editor.signal_server(Signal::STOP);
            catch("the server to stop", || is_stopped(editor.server_id()));
            is_writing_in_place(project) || {
                editor.signal_server(Signal::CONT);
                false
            }
        }
    });
    let entry = files_in(&project.data().join("journal")).into_values().max_by_key(String::len);
    let entry = entry.unwrap();
    let (head, versions) = entry.split_once('\n').unwrap();
    let old_length =
        serde_json::from_str::<serde_json::Value>(head).unwrap()["old_length"].as_u64();
    let (old, new) = versions.split_at(old_length.unwrap() as usize);
    project.write("a.txt", old);
    let mut file = OpenOptions::new().write(true).open(project.path("a.txt")).unwrap();
    file.write_all(&new.as_bytes()[..10]).unwrap();
    old.to_owned()
}

fn is_stopped(id: u32) -> bool {
    fs::read_dir(format!("/proc/{id}/task")).unwrap().flatten().all(|thread| {
        fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") T "))
    })
}

#[test]
fn a_write_under_way_is_left_alone_and_a_torn_one_is_mended_before_the_next_edit() {
    let project = project_with(format!("<one>\n{}<two>\n", filler("a.txt", 2000)));
    fs::hard_link(project.path("a.txt"), project.path("twin.txt")).unwrap();
    let [left, right] = two(&project, BYPASS);
    let old = stop_in_a_write(&project, &left);
    let torn = project.read("a.txt");
    assert_ne!(torn, old);

    let edit = || Reply::edit("a.txt", "<two>", "<TWO>").fresh_prefix();
    let refused = play(&project, &["Beside."], [edit()]).result();
    assert_has(refused.error(), &["another Tandem is writing it"]);
    assert_eq!(project.read("a.txt"), torn);

    left.signal_server(Signal::KILL);
    left.exit_code();
    turn(&project, &right, [edit()]).result().ok();
    assert_eq!(project.read("twin.txt"), old.replace("<two>", "<TWO>"));
}
