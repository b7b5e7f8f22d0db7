//! Edits that nobody was asked about stay marked until they are kept or reverted.

use serde_json::{Value, json};
use tandem_harness::{Editor, Habits, Project, Reply, Setup, Signal};

use crate::scenario::*;

/// The first adds lines, so that it moves the others.
const CHANGES: [(usize, &str); 3] = [(2, "alpha\nand\nmore"), (10, "beta"), (20, "gamma")];

fn three_edits() -> [Reply; 3] {
    CHANGES.map(|(line, new)| edit_line("a.txt", line, new))
}

fn plugin(project: &Project) -> Editor<'_> {
    editing(project, Setup::plugin().mode("acceptEdits"))
}

#[track_caller]
fn decide(editor: &Editor, verdict: &str, selector: Value) -> String {
    editor.notice_after(|| {
        editor.execute(&format!("tandem.{verdict}"), json!([selector])).unwrap();
    })
}

#[test]
fn hunks_are_kept_and_reverted_in_any_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let project = project_with(numbered(&[]));
        let editor = plugin(&project);
        turn(&project, &editor, three_edits());
        let shown = hunks(&editor, "a.txt", 3);
        for (index, verdict) in order.into_iter().zip(["revert", "keep", "revert"]) {
            let hunk = json!({"uri": project.uri("a.txt"), "hunk": shown[index]["id"]});
            decide(&editor, verdict, hunk);
        }
        hunks(&editor, "a.txt", 0);
        let expected = numbered(&[CHANGES[order[1]]]);
        assert_eq!(editor.text("a.txt"), expected, "{order:?}");
        assert_eq!(project.read("a.txt"), expected, "{order:?}");
    }
}

#[test]
fn a_hunk_says_what_it_replaced_and_follows_the_typing() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    turn(&project, &editor, [edit_line("a.txt", 10, "beta")]);
    let hunk = hunks(&editor, "a.txt", 1).remove(0);
    let parts = ["line", "old", "new", "prompt"].map(|key| &hunk[key]);
    assert_eq!(json!(parts), json!([9, ["line 10"], ["beta"], "Go."]));

    editor.type_after("a.txt", "", "typed\n");
    let moved = hunks(&editor, "a.txt", 1).remove(0);
    assert_eq!((&moved["line"], &moved["id"]), (&json!(10), &hunk["id"]));
    let baseline = editor.request("tandem/baseline", json!({"uri": project.uri("a.txt")}));
    assert_eq!(baseline.unwrap()["text"], format!("typed\n{}", numbered(&[])));
}

#[test]
fn a_hunk_follows_each_keystroke_and_counts_no_lone_carriage_return() {
    for ending in ["\n", "\r\n"] {
        let project = project_with(numbered(&[]).replace('\n', ending));
        let editor = plugin(&project);
        turn(&project, &editor, [Reply::edit("a.txt", "line 10", "beta")]);
        for (anchor, typed, line, new) in [
            ("line 2", ending, 10, "beta"),
            ("be", "-", 10, "be-ta"),
            ("line 3", "\rx", 10, "be-ta"),
            ("line 4", ending, 11, "be-ta"),
        ] {
            editor.type_after("a.txt", anchor, typed);
            let hunk = hunks(&editor, "a.txt", 1).remove(0);
            assert_eq!((&hunk["line"], &hunk["new"]), (&json!(line), &json!([new])));
        }
    }
}

#[test]
fn marks_that_another_tandem_has_stored_meanwhile_are_taken_in() {
    let project = project_with(numbered(&[]));
    let editor = Setup::plugin().mode("acceptEdits").start(&project);
    turn(&project, &editor, [edit_line("a.txt", 1, "alpha"), edit_line("a.txt", 10, "beta")]);
    decide(&editor, "keep", json!({"uri": project.uri("a.txt"), "line": 0}));
    let other = edit_line("a.txt", 20, "gamma").fresh_prefix();
    play(&project, &["Other."], [other]);
    decide(&editor, "revert", json!({}));
    assert_eq!(project.read("a.txt"), numbered(&[(1, "alpha")]));
}

#[test]
fn a_revert_never_takes_what_the_person_typed_in_or_beside_a_hunk() {
    for (anchor, expected) in [
        ("top\n", "top\n#end\n"),
        ("fir", "top\n#end\n"),
        ("first\n", "top\n#end\n"),
        ("second\n", "top\n#end\n"),
        ("top", "top#\nend\n"),
    ] {
        let project = project_with("top\nend\n");
        let editor = plugin(&project);
        turn(&project, &editor, [Reply::edit("a.txt", "top\n", "top\nfirst\nsecond\n")]);
        editor.type_after("a.txt", anchor, "#");
        decide(&editor, "revert", json!({}));
        assert_eq!(editor.text("a.txt"), expected, "typed after {anchor:?}");
        assert_lacks(&project.read("a.txt"), &["#"]);
    }
}

#[test]
fn typing_in_text_that_an_edit_only_joined_or_split_stays_where_it_was_typed() {
    let (joined, split) = ("call(first, second);\n", "call(first,\n    second);\n");
    for (before, old, new) in [(joined, ", ", ",\n    "), (split, ",\n    ", ", ")] {
        for word in ["fir", "sec"] {
            let project = project_with(before);
            let editor = plugin(&project);
            turn(&project, &editor, [Reply::edit("a.txt", old, new)]).result().ok();
            editor.type_after("a.txt", word, "#");
            decide(&editor, "revert", json!({}));
            assert_eq!(editor.text("a.txt"), before.replace(word, &format!("{word}#")));
        }
    }
}

#[test]
fn a_whole_file_write_does_not_make_the_persons_lines_the_agents() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    editor.type_over("a.txt", "line 5", "mine");
    let new = numbered(&[(4, "alpha"), (5, "mine"), (6, "beta")]);
    turn(&project, &editor, [Reply::read("a.txt"), Reply::write("a.txt", &new)]);
    decide(&editor, "revert", json!({}));
    assert_eq!(editor.text("a.txt"), numbered(&[(5, "mine")]));
}

#[test]
fn files_and_turns_are_decided_apart_whether_open_or_closed() {
    let project = project_with(numbered(&[]));
    project.write("b.txt", numbered(&[]));
    let editor = plugin(&project);
    for (line, new) in CHANGES {
        turn(&project, &editor, [edit_line("a.txt", line, new), edit_line("b.txt", line, new)]);
    }
    let first_turn = hunks(&editor, "b.txt", 3)[0]["turn"].clone();
    let texts = || [editor.text("a.txt"), project.read("b.txt")];

    assert_has(&decide(&editor, "revert", json!({"turn": first_turn})), &["2 files"]);
    assert_eq!(texts(), [numbered(&CHANGES[1..]), numbered(&CHANGES[1..])]);
    decide(&editor, "keep", json!({"uri": project.uri("a.txt")}));
    decide(&editor, "keep", json!({"turn": "last"}));
    decide(&editor, "revert", json!({}));
    assert_eq!(texts(), [numbered(&CHANGES[1..]), numbered(&CHANGES[2..])]);
    assert_has(&decide(&editor, "revert", json!({})), &["no unreviewed changes"]);
}

#[test]
fn the_latest_turn_includes_the_work_of_its_agents() {
    let project = project_with(numbered(&[]));
    play(&project, &["First."], [edit_line("a.txt", 30, "earlier")]);
    let hire = |task: &str, edit| {
        project.model.agent(task, [edit, done()]);
        Reply::call("Agent", json!({"subagent_type": "general-purpose", "prompt": task}))
    };
    let steps = [
        edit_line("a.txt", 1, "alpha"),
        hire("Refine it.", Reply::edit("a.txt", "alpha", "alpha and more")),
        hire("Add a file.", Reply::write("b.txt", "new\n")),
    ];
    play(&project, &["Second.", "--continue"], steps);
    assert_has(&headless(&project, "/revert turn"), &["2 files"]);
    assert_eq!(project.read("a.txt"), numbered(&[(30, "earlier")]));
    assert!(!project.exists("b.txt"));
}

#[test]
fn turns_that_changed_the_same_place_are_peeled_off_one_by_one() {
    let project = project_with("x = one\n");
    let editor = plugin(&project);
    turn(&project, &editor, [Reply::edit("a.txt", "one", "two")]);
    turn(&project, &editor, [Reply::edit("a.txt", "two", "three")]);
    for expected in ["x = two\n", "x = one\n"] {
        decide(&editor, "revert", json!({"turn": "last"}));
        assert_eq!(editor.text("a.txt"), expected);
    }
}

#[test]
fn marks_outlast_a_restart_a_crash_and_changes_made_meanwhile() {
    for is_killed in [false, true] {
        let project = project_with(numbered(&[]));
        let editor = plugin(&project);
        turn(&project, &editor, three_edits());
        decide(&editor, "keep", json!({"uri": project.uri("a.txt"), "line": 11}));
        if is_killed {
            editor.signal_server(Signal::KILL);
            editor.exit_code();
        } else {
            editor.quit();
        }
        project.write("a.txt", format!("mine\n{}", project.read("a.txt")));

        let editor = plugin(&project);
        assert_eq!(column(&hunks(&editor, "a.txt", 2), "prompt"), ["Go."; 2]);
        decide(&editor, "revert", json!({}));
        assert_eq!(editor.text("a.txt"), format!("mine\n{}", numbered(&CHANGES[1..2])));
    }
}

#[test]
fn edits_that_were_never_saved_leave_no_marks_once_the_buffer_is_discarded() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    editor.type_after("a.txt", "", "unsaved\n");
    turn(&project, &editor, three_edits());
    hunks(&editor, "a.txt", 3);
    editor.close("a.txt");
    hunks(&editor, "a.txt", 0);
    decide(&editor, "revert", json!({}));
    assert_eq!(project.read("a.txt"), numbered(&[]));
}

#[test]
fn changes_are_listed_kept_and_reverted_with_no_editor() {
    let project = project_with(numbered(&[]));
    calls_in("acceptEdits", &project, three_edits());
    let run = |command| succeeds(project.run(&[command])).stdout;
    assert_has(&run("/changes"), &["a.txt:2  +3 -1  Go.", "a.txt:12 ", "a.txt:22 "]);
    run("/revert a.txt:3");
    run("/keep a.txt:20");
    assert_eq!(run("/changes").trim(), "a.txt:10  +1 -1  Go.");
    run("/revert turn");
    assert_eq!(project.read("a.txt"), numbered(&CHANGES[2..]));
}

#[test]
fn a_selector_that_names_nothing_reverts_nothing() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    turn(&project, &editor, three_edits());
    let uri = project.uri("a.txt");
    for selector in [json!({"hunk": 1}), json!({"uri": "untitled:1"}), json!({"turn": "first"})] {
        editor.execute("tandem.revert", json!([selector])).unwrap_err();
    }
    for selector in [json!({"uri": uri, "hunk": 99}), json!({"uri": uri, "line": 7})] {
        assert_has(&decide(&editor, "revert", selector), &["no unreviewed changes"]);
    }
    for command in ["/revert other.txt", "/revert a.txt:0"] {
        slash(&editor, command);
        assert_eq!(editor.text("a.txt"), numbered(&CHANGES), "{command}");
    }
}

#[test]
fn reverting_a_created_file_deletes_it_unless_it_has_the_persons_text() {
    let project = project();
    let editor = plugin(&project);
    let names = ["plain.txt", "saved.txt", "typed.txt"];
    turn(&project, &editor, names.map(|name| Reply::write(name, "agent\n")));
    hunks(&editor, "plain.txt", 1);
    assert_eq!(editor.next_event("changes")["created"], true);
    project.write("saved.txt", "agent\nmine\n");
    editor.open("typed.txt");
    editor.type_after("typed.txt", "", "mine\n");

    decide(&editor, "revert", json!({}));
    assert_eq!(names.map(|name| project.exists(name)), [false, true, true]);
    assert_eq!([project.read("saved.txt"), editor.text("typed.txt")], ["mine\n"; 2]);
    hunks(&editor, "plain.txt", 0);
}

#[test]
fn the_editors_own_undo_clears_the_mark() {
    for (old, new) in [("line 10", "beta"), ("line 10\n", ""), ("line 10\n", "line 10\nline 10\n")]
    {
        let project = project_with(numbered(&[]));
        let editor = plugin(&project);
        turn(&project, &editor, [edit_line("a.txt", 20, "gamma"), Reply::edit("a.txt", old, new)]);
        hunks(&editor, "a.txt", 2);
        editor.undo("a.txt");
        assert_eq!(hunks(&editor, "a.txt", 1)[0]["new"], json!(["gamma"]));
        decide(&editor, "revert", json!({}));
        assert_eq!(editor.text("a.txt"), numbered(&[]), "{new:?}");
    }
}

#[test]
fn a_revert_during_the_turn_is_told_to_the_model_at_its_next_step() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    let gate = project.model.gate();
    let later = edit_line("a.txt", 20, "gamma").held(&gate);
    begin(&project, &editor, [edit_line("a.txt", 10, "beta"), later]);
    gate.reached();
    assert_has(&slash(&editor, "/revert"), &["Reverted"]);
    gate.open();
    assert_has(&finish(&project, &editor).user_text(), &["a.txt", "-beta\n+line 10"]);
    assert_eq!(editor.text("a.txt"), numbered(&CHANGES[2..]));
}

#[test]
fn an_approved_edit_needs_no_second_review() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plugin());
    begin(&project, &editor, [edit_line("a.txt", 10, "beta")]);
    editor.approve(&editor.next_event("approval"), "allow");
    finish(&project, &editor).result().ok();
    assert_has(&slash(&editor, "/changes"), &["no unreviewed changes"]);
}

#[test]
fn with_no_plugin_hunks_are_diagnostics_with_code_actions() {
    for habits in [Habits::NEOVIM, Habits::HELIX, Habits::VSCODE, Habits::EMACS] {
        let project = project_with(numbered(&[]));
        let editor = editing(&project, Setup::plain().mode("acceptEdits").habits(habits));
        turn(&project, &editor, three_edits());
        let shown = editor.diagnostics("a.txt", 3);
        assert_eq!(shown[1]["severity"], 3);
        assert_eq!(shown[1]["range"], editor.range_of("a.txt", "beta"));
        assert_has(string(&shown[1]["message"]), &["was: line 10"]);
        assert_lacks(&json!(editor.code_actions("a.txt")).to_string(), &["Keep", "Revert"]);

        for (at, title, left) in [
            ("and", "Agent: Revert this change", 2),
            ("gamma", "Agent: Keep this change", 1),
            ("beta", "Agent: Revert all changes of this turn", 0),
        ] {
            let range = editor.range_of("a.txt", at);
            editor.pick(&editor.code_actions_in("a.txt", range, json!({"diagnostics": []})), title);
            editor.diagnostics("a.txt", left);
        }
        assert_eq!(editor.text("a.txt"), numbered(&CHANGES[2..]), "{}", habits.name);
    }
}

#[test]
fn line_comments_go_back_as_one_message_with_their_lines() {
    let project = project_with(numbered(&[]));
    let editor = plugin(&project);
    turn(&project, &editor, three_edits());
    let (uri, at) = (project.uri("a.txt"), editor.range_of("a.txt", "gamma")["start"].clone());
    let comments = json!([
        {"uri": uri, "range": editor.range_of("a.txt", "and\nmore"), "text": "Too long."},
        {"uri": uri, "range": {"start": at, "end": at}, "text": "Why this?"},
    ]);
    project.model.script([done()]);
    editor.prompt_with("", json!({"comments": comments}));
    let told = finish(&project, &editor).user_text();
    assert_has(&told, &["a.txt:3-4: Too long.", "a.txt:22: Why this?", "4\tmore", "22\tgamma"]);
    assert_eq!(editor.events("user").len(), 2);
}
