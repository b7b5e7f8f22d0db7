//! Edits to open buffers, while the person types and in editors that cannot be taken at their word.

use std::time::Duration;

use serde_json::json;
use tandem_harness::{Editor, Habits, Project, Reply, Report, Setup, eventually};

use crate::scenario::*;

const BEFORE: &str = "one\ntwo\nthree\n";
const AFTER: &str = "one\nTWO\nthree\n";
const EDITORS: [Habits; 4] = [Habits::NEOVIM, Habits::HELIX, Habits::VSCODE, Habits::EMACS];

fn read_and_edit() -> [Reply; 2] {
    [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]
}

fn plain(project: &Project, habits: Habits) -> Editor<'_> {
    eprintln!("as {}", habits.name);
    editing(project, Setup::plain().mode("acceptEdits").habits(habits))
}

/// Starts a turn and returns when its edit has reached the editor, which has not yet applied it.
fn edit_in_flight(project: &Project, habits: Habits) -> Editor<'_> {
    let editor = plain(project, habits);
    editor.hold_edits();
    begin(project, &editor, read_and_edit());
    editor.wait_for_held_edit();
    editor
}

#[test]
fn every_editor_gets_an_edit_to_an_untouched_buffer() {
    for habits in EDITORS {
        let project = project_with(BEFORE);
        let editor = plain(&project, habits);
        turn(&project, &editor, read_and_edit()).result().ok();
        assert_eq!([editor.text("a.txt"), project.read("a.txt")], [AFTER, BEFORE]);
    }
}

#[test]
fn a_change_in_several_places_is_one_minimal_edit_in_the_buffers_line_endings() {
    let middle = "same\n".repeat(20);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    let project = project_with(crlf(&format!("top\n{middle}bottom\n")));
    let editor = plain(&project, Habits::EXACT);
    let new = format!("top\nadded\n{middle}end\n");
    turn(&project, &editor, [Reply::read("a.txt"), Reply::write("a.txt", &new)]);
    assert_eq!(editor.text("a.txt"), crlf(&new));
    let [edit] = &editor.applied_edits()[..] else { panic!("it is not one undo step") };
    assert_lacks(&edit["edits"].to_string(), &["same"]);
}

#[test]
fn an_edit_that_typing_made_stale_is_rebased_whatever_the_editor_answers() {
    for habits in EDITORS {
        let project = project_with(BEFORE);
        let editor = edit_in_flight(&project, habits);
        editor.type_after("a.txt", "", "typed\n");
        editor.release_edits();
        finish(&project, &editor).result().ok();
        assert_eq!(editor.text("a.txt"), format!("typed\n{AFTER}"));
    }
}

#[test]
fn typing_in_the_same_place_wins_and_the_model_is_shown_it() {
    for habits in EDITORS {
        let project = project_with(BEFORE);
        let editor = edit_in_flight(&project, habits);
        editor.type_after("a.txt", "tw", "-typed-");
        editor.release_edits();
        assert_has(finish(&project, &editor).result().error(), &["tw-typed-o"]);
        assert_eq!(editor.text("a.txt"), "one\ntw-typed-o\nthree\n");
    }
}

#[test]
fn typing_during_the_approval_is_kept() {
    for (anchor, expected) in [("one", "one!\nTWO\nthree\n"), ("tw", "one\ntw!o\nthree\n")] {
        let project = project_with(BEFORE);
        let editor = editing(&project, Setup::plugin());
        begin(&project, &editor, read_and_edit());
        let approval = editor.next_event("approval");
        editor.type_after("a.txt", anchor, "!");
        editor.approve(&approval, "allow");
        assert_eq!(finish(&project, &editor).result().is_error, !expected.contains("TWO"));
        assert_eq!(editor.text("a.txt"), expected);
    }
}

#[test]
fn an_edit_follows_a_file_that_is_opened_or_closed_during_the_approval() {
    for opens in [true, false] {
        let project = project_with(BEFORE);
        let editor = Setup::plain().start(&project);
        if !opens {
            editor.open("a.txt");
        }
        begin(&project, &editor, read_and_edit());
        editor.wait_for_notice("a.txt");
        if opens {
            editor.open("a.txt")
        } else {
            editor.close("a.txt")
        }
        editor.execute("tandem.approve", json!([])).unwrap();
        finish(&project, &editor).result().ok();
        assert_eq!(project.read("a.txt"), if opens { BEFORE } else { AFTER });
        assert_eq!(editor.applied_edits().len(), usize::from(opens));
    }
}

#[test]
fn an_edit_reported_together_with_later_typing_is_not_applied_twice() {
    let project = project_with(BEFORE);
    let editor = edit_in_flight(&project, Habits { report: Report::Late, ..Habits::EMACS });
    editor.release_edits();
    editor.type_after("a.txt", "three", "!");
    finish(&project, &editor).result().ok();
    assert_eq!(editor.text("a.txt"), "one\nTWO\nthree!\n");
}

#[test]
fn an_edit_that_is_answered_but_never_seen_is_unconfirmed() {
    let project = project_with(BEFORE);
    let editor = plain(&project, Habits { report: Report::Never, ..Habits::EXACT });
    let result = turn(&project, &editor, read_and_edit()).result();
    assert_has(&result.error().to_lowercase(), &["unconfirmed"]);
    assert_eq!(project.read("a.txt"), BEFORE);
}

#[test]
fn an_unconfirmed_edit_that_arrives_later_counts_as_the_agents() {
    let project = project_with(BEFORE);
    let habits = Habits { report: Report::Late, ..Habits::EXACT };
    let editor = editing(&project, Setup::plugin().mode(BYPASS).habits(habits));
    turn(&project, &editor, read_and_edit()).result().error();
    editor.flush();

    // Were it taken for typing, the command would ask before saving.
    let request = turn(&project, &editor, [Reply::bash("cat a.txt")]);
    assert_has(request.result().ok(), &[AFTER.trim()]);
    assert_eq!(editor.applied_edits().len(), 1);
    assert_has(&slash(&editor, "/changes"), &["a.txt:2"]);
}

#[test]
fn time_in_the_editors_own_confirmation_prompt_does_not_count() {
    let project = project_with(BEFORE);
    let editor = edit_in_flight(&project, Habits::VSCODE);
    // The delay is the input here: it is longer than the 3 s that an answered edit may take.
    std::thread::sleep(Duration::from_millis(3500));
    editor.release_edits();
    finish(&project, &editor).result().ok();
    assert_eq!(editor.text("a.txt"), AFTER);
}

#[test]
fn an_edit_declined_in_the_editors_own_prompt_is_not_sent_again() {
    let project = project_with(BEFORE);
    let editor = edit_in_flight(&project, Habits::EMACS);
    editor.decline_held_edit();
    assert_has(finish(&project, &editor).result().error(), &["refused"]);
    assert_eq!(editor.received("workspace/applyEdit").len(), 1);
}

#[test]
fn an_edit_that_is_always_stale_is_given_up() {
    let project = project_with(BEFORE);
    let editor = edit_in_flight(&project, Habits::EXACT);
    let mut typed = String::new();
    let request = eventually("the server to give up", || {
        if editor.has_held_edit() {
            editor.type_after("a.txt", "three\n", "x");
            typed.push('x');
            editor.answer_held_edit();
        }
        project.model.requests().get(2).cloned()
    });
    request.result().error();
    assert!(typed.len() > 1, "the edit was not sent again");
    assert_eq!(editor.text("a.txt"), format!("{BEFORE}{typed}"));
}

#[test]
fn seeded_typing_during_many_edits_loses_no_character() {
    const LINES: usize = 24;
    for (seed, habits) in (1u64..).zip([EDITORS, EDITORS].concat()) {
        let mut state = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        let mut typed = vec![String::new(); LINES];
        let text = |typed: &[String], word: &str| -> String {
            (0..LINES).map(|n| format!("[{n}]{} {word}<{n}>\n", typed[n])).collect()
        };
        let project = project_with(text(&typed, "old"));
        let editor = plain(&project, habits);
        editor.hold_edits();
        let edit = |n| Reply::edit("a.txt", &format!("old<{n}>"), &format!("né😀<{n}>"));
        begin(&project, &editor, [Reply::read("a.txt")].into_iter().chain((0..LINES).map(edit)));

        let mut type_sometimes = || {
            while below(3) == 0 {
                let (line, key) = (below(LINES), ["x", "é", "😀", "\n"][below(4)]);
                editor.type_after("a.txt", &format!("[{line}]"), key);
                typed[line].insert_str(0, key);
            }
        };
        while editor.applied_edits().len() < LINES {
            editor.wait_for_held_edit();
            type_sometimes();
            editor.answer_held_edit();
            type_sometimes();
        }
        let results = finish(&project, &editor).all_results();
        assert!(results.iter().all(|result| !result.is_error), "seed {seed}: {results:#?}");
        assert_eq!(editor.text("a.txt"), text(&typed, "né😀"), "seed {seed}");
    }
}
