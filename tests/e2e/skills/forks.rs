//! Skills that run in a conversation of their own.

use tandem_harness::Setup;

use super::*;

const FORK: &str = "description: Forked\ncontext: fork";

#[test]
fn a_fork_edits_with_approval_and_only_its_report_comes_back() {
    let project = with_skill(&format!("{FORK}\nallowed-tools: Bash(touch *)"), "Secret recipe.");
    project.write("AGENTS.md", "House rule.");
    let editor = editing(&project, Setup::plugin());
    let script = [
        call("s"),
        Reply::read("a.txt").fresh_prefix(),
        Reply::edit("a.txt", "one", "two"),
        Reply::bash("touch inside"),
        Reply::text("The report."),
        Reply::bash("touch outside").fresh_prefix(),
    ];
    begin(&project, &editor, script);
    editor.approve(&editor.next_event("approval"), "allow");
    let edit = editor.next_event("approval");
    assert_eq!(edit["kind"], "edit");
    editor.approve(&edit, "allow");
    let command = editor.next_event("approval");
    assert_has(string(&command["title"]), &["touch outside"]);
    editor.reject(&command, "No.");
    let last = finish(&project, &editor);

    let fork = project.model.request(1);
    assert!(
        fork.mentions("Secret recipe.") && fork.mentions("House rule.") && !fork.mentions("Go.")
    );
    assert!(!fork.tool_names().contains(&"Skill"));
    assert_eq!(last.all_results()[0].ok(), "The report.");
    assert!(!last.mentions("Secret recipe.") && project.exists("inside"));
    assert_eq!(
        column(&editor.events("toolStarted"), "name"),
        ["Skill", "Read", "Edit", "Bash", "Bash"]
    );
    assert_eq!(project.read("a.txt"), "two\n");
    slash(&editor, "/undo");
    assert!(editor.buffer("a.txt").text == "one\n" && !project.exists("inside"));
}

#[test]
fn by_slash_the_report_is_the_answer_and_hooks_see_the_fork() {
    let project = with_skill(&format!("{FORK}\nagent: Explore"), "Look at $0.");
    let hold = "grep -q '\"stop_hook_active\":true' || { echo Look again. >&2; exit 2; }";
    let mut hooks = hook("SubagentStop", "Explore", hold);
    for event in ["SubagentStart", "PreToolUse"] {
        hooks[event] = hook(event, "", KEEP_INPUT)[event].clone();
    }
    project.settings(json!({"hooks": hooks}));
    let replies = [Reply::write("b.txt", "x"), Reply::read("a.txt"), done(), Reply::text("Found.")];
    project.model.script(replies);
    assert_eq!(succeeds(project.run(&["/s it", "--mode", BYPASS])).stdout.trim(), "Found.");
    let last = project.model.last_request();
    assert_has(last.all_results()[0].error(), &["no tool called Write"]);
    assert_has(&last.user_text(), &["Look again."]);
    assert_eq!(column(&hook_inputs(&project), "agent_type"), ["Explore", "Explore"]);
    assert_eq!(ask(&project, &["--continue", "And?"]).0.assistant_text(), "Found.");
}

#[test]
fn a_cancel_ends_the_fork_and_its_command() {
    let project = with_skill(FORK, "Wait.");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.script([call("s"), Reply::bash(ENDLESS).fresh_prefix()]);
    editor.prompt("Go.");
    let child = child_pid(&project);
    editor.cancel();
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
    wait_for_death(child);
    let next = turn(&project, &editor, [Reply::bash("true").fresh_prefix()]);
    assert_has(next.all_results()[0].error(), &["Cancelled"]);
}
