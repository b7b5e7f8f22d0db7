use serde_json::json;
use tandem_harness::Reply;

use super::driver::Helix;
use crate::scene::{DONE, done, project};

#[test]
fn unreviewed_hunks_are_kept_and_reverted_around_typing() {
    let project = project(&[("a.txt", "one\n2\n3\n4\nfive\n")]);
    project.settings(json!({"permissions": {"defaultMode": "acceptEdits"}}));
    project.model.script([
        Reply::read("a.txt"),
        Reply::edit("a.txt", "one", "ONE").and(Reply::edit("a.txt", "five", "FIVE")),
        done(),
    ]);
    let helix = Helix::open(&project, "a.txt");
    helix.prompt("shout");
    helix.see(DONE);
    helix.see("was: one");
    helix.code_action("Keep this change");
    helix.see_no("was: one");

    helix.insert("jotyped");
    helix.keys("]d");
    helix.see("was: five");
    helix.code_action("Revert this change");
    helix.see_no("FIVE");
    helix.see_no("unreviewed change (");
    assert_eq!(helix.text(), "ONE\n2\ntyped\n3\n4\nfive\n");
}
