//! What the model gets when a skill is used.

use super::*;

#[test]
fn the_person_and_the_model_get_the_same_instructions_and_its_files() {
    let body = "Move $from to $1 ($ARGUMENTS). See ${CLAUDE_SKILL_DIR}/more.md and @a.txt";
    let project = with_skill("arguments: from to", body);
    project.write(&format!("{USER}/skills/s/more.md"), "The details.");
    let more = project.path(&format!("{USER}/skills/s/more.md")).display().to_string();
    let expected = ["Move a b to c (\"a b\" c).", &more, "attached a.txt"];
    assert_has(&ask(&project, &["/s \"a b\" c"]).0.user_text(), &expected);

    let call = Reply::call("Skill", json!({"skill": "s", "args": "\"a b\" c"})).fresh_prefix();
    let [before, _, after] = calls_in(
        "default",
        &project,
        [Reply::read(&more).fresh_prefix(), call, Reply::read(&more)],
    );
    assert_has(before.error(), &["approval"]);
    assert_has(after.ok(), &["The details."]);
    assert_has(&project.model.request(3).user_text(), &expected);
}

#[test]
fn a_skill_can_be_kept_from_the_model_or_from_the_person() {
    let project = with_skill("disable-model-invocation: true", "Deploy now.");
    skill(&project, USER, "lore", "user-invocable: false", "Old ways.");
    let last = play(&project, &["Go."], [call("s")]);
    assert_has(last.result().error(), &["no skill s", "lore"]);
    assert!(!last.mentions("Deploy now."));
    assert!(ask(&project, &["/s"]).0.mentions("Deploy now."));
    assert_has(&project.run(&["/lore"]).stderr, &["Only the model"]);
    assert_has(&project.run(&["/s", "--deny", "Skill(s)"]).stderr, &["Denied"]);
}

#[test]
fn inline_commands_go_through_rules_and_hooks() {
    let body = "A: !`cat a.txt`\nB: !`touch made`\n```!\ncd /\necho in $PWD\n```";
    let project = with_skill("name: s", body);
    project.settings(json!({"hooks": hook("PreToolUse", "Bash", KEEP_INPUT)}));
    let (request, shown) = ask(&project, &["/s", "--mode", BYPASS, "--deny", "Bash(touch *)"]);
    assert_has(&request.user_text(), &["A: one\nB: Denied", "in /"]);
    assert_has(&shown, &["cat a.txt"]);
    assert_eq!(hook_inputs(&project)[0]["tool_input"]["command"], "cat a.txt");
    assert_has(&ask(&project, &["/s"]).0.user_text(), &["B: Denied: this call needs approval"]);
    assert!(!project.exists("made"));
}

#[test]
fn arguments_and_output_stay_text() {
    let body =
        "1 !`printf %s $0`\n2 !`printf %s \"$0\"`\n3 !`printf %s '$0'`\n4 $0\n5 !`cat b.txt`";
    let project = with_skill("name: s", body);
    project.write("b.txt", "!`touch made` $0");
    for text in ["a; touch made", "$(touch made) \\", " !`touch made`", "it's > made\ntouch made"] {
        let told = ask(&project, &[&format!("/s \"{text}\""), "--mode", BYPASS]).0.user_text();
        (1..=4).for_each(|number| assert_has(&told, &[&format!("{number} {text}\n")]));
        assert_has(&told, &["5 !`touch made` $0"]);
    }
    let told = ask(&project, &["/s '\"; touch made; \"'", "--mode", BYPASS]).0.user_text();
    assert_has(&told, &["2 \"; touch made; \"\n"]);
    assert!(!project.exists("made"));
}

#[test]
fn skills_in_use_come_back_after_a_compaction_within_their_limits() {
    let project = project();
    for number in 0..7 {
        let body =
            format!("Start of {number}.\n{}End of {number}.", "Take care here.\n".repeat(1600));
        skill(&project, USER, &format!("s{number}"), "description: Long", &body);
    }
    let uses = (0..7).map(|number| call(&format!("s{number}")));
    // Enough later steps that no skill is in the part that a compaction keeps.
    let talk = (0..8).map(|_| Reply::text(&"On and on. ".repeat(900)).and(Reply::bash("true")));
    assert!(play(&project, &["Go."], uses.chain(talk)).mentions("End of 6."));
    project.model.script([Reply::text(crate::window::SUMMARY)]);
    headless(&project, "/compact");
    let after = play(&project, &["--continue", "Next."], [Reply::bash("true").fresh_prefix()]);
    let with =
        |text: &str| Vec::from_iter((0..7).filter(|n| after.mentions(&format!("{text} of {n}."))));
    assert_eq!((with("Start"), with("End")), (vec![2, 3, 4, 5, 6], vec![]));
}

#[test]
fn the_model_is_told_that_a_skills_image_is_not_shown() {
    let project = with_skill("name: s", "Match @dot.gif");
    let dot =
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    project.write("dot.gif", dot);
    assert_has(&ask(&project, &["/s"]).0.user_text(), &["dot.gif", "Use Read to see them"]);
}
