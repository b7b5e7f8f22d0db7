//! The seam between buffers, which hold text in memory, and commands, which read the disk.

use serde_json::{Value, json};
use tandem_harness::{Editor, Habits, Project, Reply, Setup};

use crate::scenario::*;

const SAVED: &str = "one\ntwo\n";
const REWRITE: &str = "printf 'from the shell\\n' > a.txt";

fn read_edit_and(last: Reply) -> [Reply; 3] {
    [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO"), last]
}

fn cat() -> Reply {
    Reply::bash("cat a.txt")
}

/// An editor in which the person has typed in `a.txt` without saving.
fn with_typing(project: &Project, setup: Setup) -> Editor<'_> {
    let editor = editing(project, setup);
    editor.type_after("a.txt", "", "typed\n");
    editor
}

fn choices(approval: &Value) -> Vec<String> {
    column(approval["choices"].as_array().unwrap(), "id")
}

#[test]
fn the_main_job_from_unsaved_typing_to_passing_tests() {
    let project = project_with(SAVED);
    project.write("test.sh", "grep -q TWO a.txt && grep -q typed a.txt && echo passed\n");
    let editor = with_typing(&project, Setup::plugin());
    begin(&project, &editor, read_edit_and(Reply::bash("sh test.sh")));
    assert_has(string(&editor.next_event("approval")["diff"]), &["-two\n+TWO"]);
    editor.pick_action("a.txt", "Agent: Allow");

    let command = editor.next_event("approval");
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["typed\none\nTWO\n", SAVED]);
    assert_has(&command.to_string(), &["sh test.sh", "Save and run", "Run without saving"]);
    editor.approve(&command, "save");
    assert_has(finish(&project, &editor).result().ok(), &["passed"]);
    assert_has(project.model.request(1).result().ok(), &["typed"]);
    assert_eq!((editor.applied_edits().len(), editor.events("approval").len()), (1, 2));
}

#[test]
fn the_agents_own_changes_are_saved_before_a_command_and_at_the_end_unasked() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let script = read_edit_and(Reply::edit("a.txt", "one", "ONE")).into_iter();
    let request = turn(&project, &editor, script.chain([cat(), Reply::edit("a.txt", "ONE", "1")]));
    assert_has(request.all_results()[3].ok(), &["ONE\nTWO"]);
    assert_eq!(project.read("a.txt"), "1\nTWO\n");
    assert!(!editor.buffer("a.txt").modified);
}

#[test]
fn a_new_or_closed_file_goes_straight_to_disk() {
    let project = project_with(SAVED);
    let editor = Setup::plain().mode(BYPASS).start(&project);
    let last = Reply::write("n.txt", "created\n").and(Reply::bash("cat a.txt n.txt"));
    assert_has(turn(&project, &editor, read_edit_and(last)).results()[1].ok(), &["TWO\ncreated"]);
    assert!(editor.received("workspace/applyEdit").is_empty());
}

#[test]
fn a_failed_save_is_a_tool_error_and_the_command_does_not_run() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    editor.fail_saves("the disk is full");
    let request = turn(&project, &editor, read_edit_and(Reply::bash("touch ran")));
    assert_has(request.result().error(), &["a.txt", "the disk is full"]);
    assert!(!project.exists("ran"));
}

#[test]
fn what_a_formatter_changes_on_save_is_told_to_the_model() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    editor.format_on_save(|text| text.replace("one", "formatted"));
    turn(&project, &editor, [Reply::read("a.txt"), Reply::edit("a.txt", "absent", "x")]);
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], [SAVED; 2]);

    let request = turn(&project, &editor, read_edit_and(Reply::bash("true")));
    assert_has(&request.told(), &["a.txt", "formatted"]);
}

#[test]
fn typing_is_never_saved_at_the_end_of_a_turn() {
    let project = project_with(SAVED);
    let editor = with_typing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, read_edit_and(Reply::read("a.txt")));
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["typed\none\nTWO\n", SAVED]);
}

#[test]
fn typing_after_the_agents_edit_makes_the_buffer_the_persons() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode("acceptEdits"));
    begin(&project, &editor, read_edit_and(Reply::bash("cp a.txt b.txt")));
    let command = editor.next_event("approval");
    editor.type_after("a.txt", "", "typed\n");
    editor.approve(&command, "allow");

    let save = editor.next_event("approval");
    editor.approve(&save, "nosave");
    editor.finish_turn();
    assert_lacks(&project.read("a.txt"), &["typed"]);
}

#[test]
fn the_answer_about_saving_holds_for_the_turn_and_no_longer() {
    let project = project_with(SAVED);
    let editor = with_typing(&project, Setup::plugin().mode(BYPASS));
    begin(&project, &editor, [Reply::read("a.txt"), Reply::bash("true"), cat()]);
    let approval = editor.next_event("approval");
    assert_eq!(
        (string(&approval["kind"]), choices(&approval)),
        ("save", vec!["save".into(), "nosave".into()])
    );
    editor.approve(&approval, "nosave");
    assert_lacks(finish(&project, &editor).result().ok(), &["typed"]);
    assert_has(&project.model.request(2).told(), &["a.txt", "Unsaved"]);

    begin(&project, &editor, [cat()]);
    editor.approve(&editor.next_event("approval"), "save");
    assert_has(finish(&project, &editor).result().ok(), &["typed"]);
}

#[test]
fn the_setting_answers_instead_of_the_person() {
    for (setting, saves) in [("always", true), ("never", false)] {
        let project = project_with(SAVED);
        let editor = with_typing(
            &project,
            Setup::plugin().mode(BYPASS).setting("saveBeforeCommands", setting),
        );
        turn(&project, &editor, [Reply::read("a.txt"), cat()]);
        assert_eq!(project.read("a.txt").contains("typed"), saves);
    }
}

#[test]
fn typing_in_a_buffer_that_the_agent_has_not_touched_is_left_alone() {
    let project = project_with(SAVED);
    let editor = with_typing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, [cat()]).result().ok();
    assert_eq!(project.read("a.txt"), SAVED);
}

#[test]
fn a_command_is_told_of_unsaved_typing_in_an_additional_directory() {
    let (project, file) = (project(), "../second/b.txt");
    project.write(file, SAVED);
    project.settings(json!({"permissions": {"additionalDirectories": ["../second"]}}));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    editor.open(file);
    editor.type_after(file, "", "typed\n");
    begin(&project, &editor, [Reply::bash("true")]);
    assert_has(&finish(&project, &editor).told(), &["Unsaved", "second/b.txt"]);
}

#[test]
fn with_no_plugin_the_persons_own_save_lets_the_command_run() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plain().mode(BYPASS));
    begin(&project, &editor, read_edit_and(cat()));
    let shown = |count| column(&editor.diagnostics("a.txt", count), "message").concat();
    assert_has(&shown(2), &["Save a.txt", "unreviewed"]);
    assert_eq!(project.read("a.txt"), SAVED);
    editor.save("a.txt");
    assert_has(finish(&project, &editor).result().ok(), &["TWO"]);
    assert_lacks(&shown(1), &["Save"]);
}

#[test]
fn with_no_plugin_a_save_does_not_approve_the_command_itself() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plain().mode("acceptEdits"));
    begin(&project, &editor, read_edit_and(Reply::bash("touch ran")));
    editor.wait_for_notice("touch ran");
    editor.save("a.txt");
    // The save may replace the approval with a plain one, so the denial can need a second try.
    tandem_harness::eventually("the denial", || {
        let _ = editor.execute("tandem.reject", serde_json::json!([]));
        project.model.requests().get(3).map(drop)
    });
    finish(&project, &editor).result().error();
    assert!(!project.exists("ran"));
}

#[test]
fn a_plugin_reloads_a_clean_buffer_that_a_command_changed() {
    for habits in [Habits::EXACT, Habits::NEOVIM] {
        let project = project_with(SAVED);
        let editor = editing(&project, Setup::plugin().mode(BYPASS).habits(habits));
        let script =
            [Reply::bash(REWRITE), Reply::read("a.txt"), Reply::edit("a.txt", "shell", "agent")];
        assert_has(turn(&project, &editor, script).all_results()[1].ok(), &["from the shell"]);
        assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["from the agent\n"; 2]);
    }
}

#[test]
fn with_no_plugin_the_disk_is_the_truth_and_the_person_is_told_to_reload() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plain().mode(BYPASS));
    let edit = || Reply::edit("a.txt", "shell", "agent");
    let grep = Reply::call("Grep", serde_json::json!({"pattern": "shell"}));
    let results =
        turn(&project, &editor, [Reply::bash(REWRITE), Reply::read("a.txt"), grep, edit()])
            .all_results();
    assert_has(results[1].ok(), &["from the shell"]);
    assert_has(results[2].ok(), &["from the shell"]);
    results[3].error();
    assert_has(&editor.wait_for_notice("a.txt").to_lowercase(), &["reload"]);
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], [SAVED, "from the shell\n"]);

    editor.reload("a.txt");
    turn(&project, &editor, [edit()]).result().ok();
    assert_eq!(editor.text("a.txt"), "from the agent\n");
}

#[test]
fn a_command_that_changes_a_modified_buffers_file_overwrites_neither() {
    for setup in [Setup::plugin(), Setup::plain()] {
        let project = project_with(SAVED);
        let editor =
            with_typing(&project, setup.mode(BYPASS).setting("saveBeforeCommands", "never"));
        let request = turn(&project, &editor, [Reply::bash(REWRITE)]);
        assert_has(&request.told(), &["a.txt", "disk"]);
        editor.wait_for_notice("a.txt");
        assert_eq!(
            [editor.text("a.txt"), project.read("a.txt")],
            ["typed\none\ntwo\n", "from the shell\n"]
        );
    }
}

#[test]
fn a_save_never_overwrites_a_change_that_reached_the_disk_meanwhile() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let gate = project.model.gate();
    begin(&project, &editor, read_edit_and(Reply::bash("true").held(&gate)));
    gate.reached();
    project.write("a.txt", "from another program\n");
    gate.open();
    editor.finish_turn();
    assert_eq!(
        [editor.text("a.txt"), project.read("a.txt")],
        ["one\nTWO\n", "from another program\n"]
    );
}

#[test]
fn a_hidden_byte_order_mark_does_not_make_a_buffer_look_modified() {
    let project = project_with(format!("\u{feff}{SAVED}"));
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    turn(&project, &editor, read_edit_and(cat()));
    assert_eq!(project.read("a.txt"), "\u{feff}one\nTWO\n");
}

#[test]
fn a_file_that_a_command_deleted_is_gone_and_can_be_written_again() {
    let project = project_with(SAVED);
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let script =
        [Reply::bash("rm a.txt"), Reply::read("a.txt"), Reply::write("a.txt", "anew\n"), cat()];
    let results = turn(&project, &editor, script).all_results();
    results[1].error();
    assert_has(results[3].ok(), &["anew"]);
    assert_eq!(editor.text("a.txt"), "anew\n");
}
