use serde_json::json;
use tandem_harness::Reply;

use super::driver::Helix;
use crate::scene::{assert_has, done, project};

#[test]
fn a_plan_is_edited_unsaved_and_approved_by_code_action() {
    let project = project(&[("a.txt", "one\n")]);
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate)]);
    let helix = Helix::open(&project, "a.txt");
    helix.prompt("/plan Add retries");
    let told = project.model.request(0).user_text();
    let path = told.split_whitespace().find(|word| word.contains("/plans/")).unwrap();
    let path = path.trim_end_matches(|letter| letter != 'd');
    let exit = Reply::call("ExitPlanMode", json!({}));
    project.model.script([Reply::write(path, "Use a queue\n"), exit, done()]);
    gate.open();
    helix.see("Carry out this plan?");
    helix.code_action("Open the plan");
    helix.see("Use a queue");
    helix.until_opened(2);
    helix.insert("A, bounded");
    helix.code_action("Allow: Approve the plan, and go on in acceptEdits");
    assert_has(project.model.request(3).result().ok(), "Use a queue, bounded");
    assert_eq!(project.read(path), "Use a queue\n");
}
