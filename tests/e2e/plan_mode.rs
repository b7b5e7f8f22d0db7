//! Plan mode, from entering it to an approved plan.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Request, Setup};

use crate::scenario::*;

const GUIDANCE: &str = "Plan mode is on";

/// The file that the guidance names.
#[track_caller]
fn plan_file(request: &Request) -> String {
    let text = request.user_text();
    let (_, rest) = text.split_once("the plan file, ").expect("the guidance names the file");
    format!("{}.md", rest.split_once(".md").unwrap().0)
}

fn exit() -> Reply {
    Reply::call("ExitPlanMode", json!({"allowed_commands": ["touch checked*"]}))
}

/// Plays `/plan` up to the approval, and returns that and the plan file.
#[track_caller]
fn propose(project: &Project, editor: &Editor) -> (Value, String) {
    let path = begin_planning(project, editor);
    project.model.script([Reply::write(&path, "1. Use a queue.\n"), exit()]);
    editor.prompt("Write it down.");
    (editor.next_event("approval"), path)
}

#[track_caller]
fn begin_planning(project: &Project, editor: &Editor) -> String {
    project.model.script([done()]);
    editor.prompt("/plan Add retries to the uploader");
    plan_file(&finish(project, editor))
}

#[test]
fn only_reads_and_the_plan_file_are_allowed_whatever_the_rules_and_the_earlier_mode() {
    let project = project_with("one\n");
    project.settings(json!({"permissions": {"allow": ["Bash", "Edit"]}}));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let path = begin_planning(&project, &editor);
    assert_has(&path, &["/plans/add-retries-to-the-uploader-"]);
    let sibling = path.replace("add-", "other-");
    let script = [
        Reply::bash("cat a.txt"),
        Reply::write(&path, "A plan.\n"),
        Reply::edit("a.txt", "one", "two"),
        Reply::write(&sibling, "x"),
        Reply::bash("echo two > a.txt"),
        Reply::bash("touch ran"),
    ];
    let results = turn(&project, &editor, script).all_results();
    assert_eq!(successes(&results.try_into().unwrap()), [true, true, false, false, false, false]);
    assert!(project.read("a.txt") == "one\n" && !project.exists("ran"));
    assert!(editor.events("approval").is_empty() && editor.events("changes").is_empty());
    assert_has(&slash(&editor, "/plan"), &["A plan."]);
    slash(&editor, "/plan open");
    assert_eq!(editor.next_event("open"), json!({"type": "open", "path": path, "focus": true}));
}

#[test]
fn approval_gives_the_model_the_unsaved_text_the_earlier_mode_and_the_rules_shown() {
    for (choice, mode) in [("allow", "default"), ("edits", "acceptEdits")] {
        let project = project();
        let editor = Setup::plugin().start(&project);
        let (approval, path) = propose(&project, &editor);
        assert_eq!(
            (&approval["kind"], &approval["plan"]),
            (&json!("plan"), &json!("1. Use a queue.\n"))
        );
        assert_has(string(&approval["detail"]), &["Bash(touch checked*)"]);
        assert_eq!(editor.next_event("open")["focus"], false);
        editor.open(&path);
        editor.type_over(&path, "queue", "ring buffer");
        project.model.script([Reply::bash("touch checked"), done()]);
        editor.approve(&approval, choice);

        finish(&project, &editor);
        assert_has(
            &project.model.request(3).told(),
            &["approved", "Use a ring buffer", "Plan mode has ended"],
        );
        assert!(project.exists("checked"));
        assert_eq!(editor.events("status").last().unwrap()["mode"], mode);
    }
}

#[test]
fn a_plan_that_is_sent_back_or_commented_on_grants_nothing() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let (approval, path) = propose(&project, &editor);
    project.model.script([exit()]);
    editor.reject(&approval, "Too vague.");
    editor.next_event("approval");
    assert_has(project.model.last_request().result().error(), &["Too vague."]);

    project.model.script([Reply::bash("touch checked"), done()]);
    editor.open(&path);
    let comment = json!({"uri": project.uri(&path), "range": editor.range_of(&path, "queue"), "text": "Bounded?"});
    editor.prompt_with("", json!({"comments": [comment]}));
    assert!(finish(&project, &editor).mentions("Bounded?") && !project.exists("checked"));
    assert_has(&slash(&editor, "/mode"), &["plan"]);
    assert_lacks(&slash(&editor, "/permissions"), &["checked"]);
}

#[test]
fn leaving_is_an_error_outside_the_mode_or_without_a_plan() {
    for (mode, advice) in [(BYPASS, "not on"), ("plan", "no plan")] {
        assert_has(calls_in(mode, &project(), [exit()])[0].error(), &[advice]);
    }
}

#[test]
fn the_model_may_propose_it_and_the_person_decides() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let enter = || Reply::call("EnterPlanMode", json!({}));
    begin(&project, &editor, [enter(), enter()]);
    editor.reject(&editor.next_event("approval"), "Just do it.");
    editor.approve(&editor.next_event("approval"), "allow");
    assert_has(&finish(&project, &editor).user_text(), &[GUIDANCE]);
    assert!(!project.model.request(1).mentions(GUIDANCE));
}

#[test]
fn guidance_comes_once_then_a_reminder_every_few_prompts_and_a_notice_at_each_change() {
    let project = project_with("");
    let editor = Setup::plugin().start(&project);
    let path = begin_planning(&project, &editor);
    turn(&project, &editor, [Reply::write(&path, "A plan.\n"), Reply::read("a.txt")]);
    let reminded: Vec<_> =
        (0..4).map(|_| turn(&project, &editor, []).user_text().contains("still on")).collect();
    assert_eq!(reminded, [false, false, true, false]);
    assert_eq!(project.model.last_request().body.to_string().matches(GUIDANCE).count(), 1);

    slash(&editor, "/mode default");
    assert_has(&turn(&project, &editor, []).user_text(), &["has ended"]);
    assert_lacks(&turn(&project, &editor, []).user_text(), &["lan mode"]);
    slash(&editor, "/plan");
    let again = turn(&project, &editor, []);
    assert_has(&again.user_text(), &[GUIDANCE, "earlier plan"]);
    assert_eq!(plan_file(&again), path);
}

#[test]
fn the_mode_and_the_file_survive_a_resume_and_a_fork_gets_a_copy() {
    let project = project();
    project.settings(json!({"plansDirectory": "docs/plans"}));
    project.model.script([done()]);
    succeeds(project.run(&["/plan Split the parser"]));
    let path = plan_file(&project.model.last_request());
    assert!(path.starts_with("docs/plans/split-the-parser-"), "{path}");

    project.model.script([Reply::write(&path, "A plan.\n"), exit(), done()]);
    succeeds(project.run(&["--continue", "Write it."]));
    assert_has(project.model.last_request().result().error(), &["No one is there"]);
    headless(&project, "/fork");
    let shown = headless(&project, "/plan");
    assert_has(&shown, &["A plan.", "docs/plans/"]);
    assert_lacks(&shown, &[&path]);

    let request = play(&project, &["--continue", "Go."], [Reply::write("a.txt", "")]);
    assert!(project.exists("a.txt") && request.mentions("has ended"));
}

#[test]
fn with_no_plugin_the_plan_opens_without_the_focus_and_a_code_action_approves_it() {
    let project = project_with("");
    let editor = editing(&project, Setup::plain());
    let path = begin_planning(&project, &editor);
    begin(&project, &editor, [Reply::write(&path, "A plan.\n"), exit()]);
    let shown = editor.next_message("window/showDocument");
    assert_eq!((string(&shown["uri"]), &shown["takeFocus"]), (&*project.uri(&path), &json!(false)));
    editor.diagnostic("a.txt");
    editor.pick_action("a.txt", "Agent: Allow");
    assert_has(finish(&project, &editor).result().ok(), &["approved"]);
}

#[test]
fn the_mode_and_the_plan_survive_a_compaction_and_a_resume() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let path = begin_planning(&project, &editor);
    turn(&project, &editor, [Reply::write(&path, "Use a queue.\n")]);
    drop(editor);
    project.model.script([Reply::text("Notes."), done().fresh_prefix()]);
    headless(&project, "/compact");
    succeeds(project.run(&["--continue", "Go on."]));
    let request = project.model.last_request();
    assert!(request.mentions("Use a queue.") && plan_file(&request) == path);
}

#[test]
fn a_queued_plan_command_leaves_the_running_turn_alone() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let gate = project.model.gate();
    begin(&project, &editor, [Reply::write("a.txt", "").held(&gate)]);
    project.model.request(0);
    project.model.script([done()]);
    editor.prompt_with("/plan The next thing", json!({"queue": true}));
    gate.open();
    editor.finish_turn();
    assert!(finish(&project, &editor).mentions(GUIDANCE) && project.exists("a.txt"));
}
