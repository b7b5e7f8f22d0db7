use serde_json::json;
use tandem_harness::{Project, Reply};

use super::driver::Helix;
use crate::scene::{DONE, assert_has, done, project};

const OLD: &str = "one\n2\n3\n4\n5\n6\n7\n8\nnine\n10\n11\nlast\n";
const NEW: &str = "ONE\nand a half\n2\n3\n4\n5\n6\n7\n8\nNINE\n10\n11\nLAST\n";

/// Helix, with a proposal of three hunks pending.
fn proposed(project: &Project) -> Helix<'_> {
    project.model.script([Reply::read("a.txt"), Reply::write("a.txt", NEW), done()]);
    let helix = Helix::open(project, "a.txt");
    helix.prompt("shout");
    helix.see("+and a half");
    helix
}

#[test]
fn a_command_waits_for_the_persons_own_save() {
    let sum = "add() {\n  echo $(($1 - $2))\n}\n";
    let test = ". ./sum.sh\n[ \"$(add 2 3)\" = 5 ] && echo \"1 passed\"\n";
    let project = project(&[("sum.sh", sum), ("test.sh", test)]);
    project.model.script([
        Reply::read("sum.sh"),
        Reply::edit("sum.sh", "$1 - $2", "$1 + $2"),
        Reply::bash("sh test.sh"),
        done(),
    ]);
    let helix = Helix::open(&project, "sum.sh");
    helix.insert("O# not saved yet");
    helix.prompt("fix the test");
    helix.see("Agent: Edit sum.sh");
    helix.code_action("Allow");
    helix.see("Agent: Run: sh test.sh");
    helix.code_action("Allow: Run once I have saved");
    helix.see("Agent: Save sum.sh before running");
    assert_eq!(project.read("sum.sh"), sum);
    assert_eq!(project.model.requests().len(), 3);

    helix.command("write");
    assert_has(project.model.request(3).result().ok(), "1 passed");
    assert_eq!(project.read("sum.sh"), format!("# not saved yet\n{}", sum.replace('-', "+")));
    helix.see_no("before running");
}

#[test]
fn the_diff_can_be_read_and_denied_from_there() {
    let project = project(&[("a.txt", OLD)]);
    let helix = proposed(&project);
    helix.code_action("Show diff");
    helix.see("@@ -1,");
    helix.code_action("Deny");
    helix.see(DONE);
    assert_has(project.model.request(2).result().error(), "denied");
    helix.keys("ga");
    assert_eq!(helix.text(), OLD);
}

#[test]
fn hunks_are_allowed_and_denied_one_at_a_time() {
    let project = project(&[("a.txt", OLD)]);
    let helix = proposed(&project);
    helix.code_action("Allow this hunk");
    helix.see("Agent: Edit a.txt (+2 -2)");
    helix.keys("10G");
    helix.see("+NINE");
    helix.code_action("Deny this hunk");
    helix.see_no("+NINE");
    helix.code_action("Allow");
    helix.see(DONE);
    assert_eq!(helix.text(), NEW.replace("NINE", "nine"));
    assert_has(&project.model.request(2).told(), "+and a half");
}

#[test]
fn a_proposal_changed_by_hand_is_what_gets_applied() {
    let project = project(&[("a.txt", OLD)]);
    let helix = proposed(&project);
    helix.code_action("Change the proposal by hand");
    helix.see("Change this copy");
    helix.until_opened(2);
    helix.insert("A, mine");
    helix.code_action("Allow");
    helix.see(DONE);
    helix.command("buffer-close!");
    assert_eq!(helix.text(), NEW.replace("ONE", "ONE, mine"));
    assert_has(&project.model.request(2).told(), "ONE, mine");
}

#[test]
fn the_status_line_names_the_approval_that_the_key_answers() {
    let project = project(&[("a.txt", OLD)]);
    let (gate, never) = (project.model.gate(), project.model.gate());
    project.model.agent("Be ash.", [Reply::bash("touch first"), done().held(&never)]);
    project.model.agent("Be elm.", [Reply::bash("touch second").held(&gate)]);
    let [ash, elm] = ["Be ash.", "Be elm."].map(|prompt| {
        Reply::call("Agent", json!({"subagent_type": "general-purpose", "prompt": prompt}))
    });
    project.model.script([ash.and(elm)]);
    let helix = Helix::open(&project, "a.txt");
    helix.prompt("delegate");
    helix.see("touch first (answer with");
    gate.open();
    helix.see("touch first (answer with a code action; 1 more after it)");
    helix.keys(" Ay");
    never.reached();
    assert!(project.exists("first") && !project.exists("second"));
}
