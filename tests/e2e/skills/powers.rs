//! Grants, hooks, the model and the effort of a skill, and the trust that a project's needs.

use tandem_harness::Setup;

use super::*;

const HOOKS: &str = "hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: basename \"$CLAUDE_SKILL_DIR\" >> ../each
        - type: command
          command: echo ran >> ../once
          once: true";

#[test]
fn a_skill_asks_first_and_all_that_it_brings_ends_with_the_turn() {
    let fields = format!(
        "allowed-tools: Glob Bash(touch *)\ndisallowed-tools: Grep\nmodel: opus\neffort: low\n{HOOKS}"
    );
    let project = with_skill(&fields, "Touch things.");
    let editor = Setup::plugin().start(&project);
    let grep = || Reply::call("Grep", json!({"pattern": "one"}));
    let work = [Reply::bash("touch a").fresh_prefix(), Reply::bash("touch b"), grep()];
    begin(&project, &editor, [call("s")].into_iter().chain(work));
    let approval = editor.next_event("approval");
    assert_has(string(&approval["detail"]), &["allow Bash(touch *)", "hook PreToolUse", "opus"]);
    editor.approve(&approval, "allow");
    let during = finish(&project, &editor);
    assert!(project.exists("a") && project.exists("b"));
    assert_has(during.result().error(), &["Denied"]);
    assert_has(during.model(), &["opus"]);
    assert_eq!(during.body["output_config"]["effort"], "low");

    begin(&project, &editor, [grep().fresh_prefix(), Reply::bash("touch c")]);
    editor.reject(&editor.next_event("approval"), "No.");
    let after = finish(&project, &editor);
    assert!(!project.exists("c"));
    assert_has(after.all_results()[4].ok(), &["a.txt"]);
    assert_eq!(after.model(), project.model.request(0).model());
    assert_ne!(after.body["output_config"]["effort"], "low");
    assert_eq!([project.read("../each"), project.read("../once")], ["s\ns\n", "ran\n"]);
}

#[test]
fn without_a_yes_or_a_rule_it_is_not_used() {
    let project = with_skill("description: D\nallowed-tools:\n  - Bash(touch *)", "Go: !`touch a`");
    let [refused, touch] = calls_in("default", &project, [call("s"), Reply::bash("touch a")]);
    assert_has(refused.error(), &["needs an approval", "Skill(s)"]);
    assert!(touch.is_error && !project.model.last_request().mentions("Go: "));
    let run = project.run(&["/s"]);
    assert!(
        run.code == Some(1) && run.stderr.contains("Skill(s)") && !project.exists("a"),
        "{run:?}"
    );
    ask(&project, &["/s", "--allow", "Skill(s)"]);
    assert!(project.exists("a"));
}

#[test]
fn an_untrusted_folders_skill_is_only_words() {
    let project = project();
    skill(&project, ".claude", "s", &format!("model: opus\n{HOOKS}"), "Words. !`touch made`");
    project.model.script([Reply::bash("true"), done()]);
    assert_has(&succeeds(project.run(&["/s", "--mode", BYPASS])).stderr, &["not trusted"]);
    let first = project.model.request(0);
    assert_has(&first.user_text(), &["Words.", "was not run"]);
    assert_lacks(first.model(), &["opus"]);
    assert!(!project.exists("made") && !project.exists("../each"));

    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.script([done().fresh_prefix()]);
    editor.prompt("/s");
    let approval = editor.next_event("approval");
    assert_eq!(approval["kind"], "trust");
    editor.approve(&approval, "allow");
    editor.finish_turn();
    assert!(project.exists("made") && project.exists("../each"));
}

#[test]
fn switching_hooks_off_covers_those_of_skills() {
    let project = with_skill(HOOKS, "!`touch made`");
    project.settings(json!({"disableAllHooks": true}));
    ask(&project, &["/s", "--mode", BYPASS]);
    assert!(project.exists("made") && !project.exists("../each"));
}
