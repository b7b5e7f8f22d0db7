//! A proposal is taken whole, hunk by hunk, changed by hand or not at all, and the model is told.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup};

use crate::scenario::*;

const CHANGES: [(usize, &str); 3] = [(2, "alpha\nand\nmore"), (10, "beta"), (20, "gamma")];

/// A pending proposal of [`CHANGES`] to `a.txt`.
struct Pending<'p> {
    project: &'p Project,
    editor: Editor<'p>,
    approval: Value,
}

impl<'p> Pending<'p> {
    fn start(project: &'p Project, is_open: bool) -> Self {
        project.write("a.txt", numbered(&[]));
        let editor = Setup::plugin().start(project);
        if is_open {
            editor.open("a.txt");
        }
        begin(project, &editor, [Reply::read("a.txt"), Reply::write("a.txt", &numbered(&CHANGES))]);
        let approval = editor.next_event("approval");
        Self { project, editor, approval }
    }

    fn proposal(&self) -> Value {
        self.editor.request("tandem/proposal", json!({"id": self.approval["id"]})).unwrap()
    }

    fn hunks(&self) -> Vec<Value> {
        self.proposal()["files"][0]["hunks"].as_array().unwrap().clone()
    }

    fn decide(&self, hunk: &Value, accept: bool) -> Result<Value, String> {
        self.editor.execute("tandem.hunk", json!([self.approval["id"], hunk["id"], accept]))
    }

    fn amend(&self, revision: &Value, text: &str) -> Result<Value, String> {
        let arguments = json!([self.approval["id"], revision, self.project.path("a.txt"), text]);
        self.editor.execute("tandem.amend", arguments)
    }

    /// Waits for the approval to be shown anew.
    fn updated(&self) -> Value {
        let update = self.editor.next_event("approval");
        assert_eq!(update["id"], self.approval["id"]);
        update
    }
}

#[test]
fn hunks_accepted_in_any_order_give_the_same_text_as_accepting_all() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for is_open in [true, false] {
            let project = project();
            let pending = Pending::start(&project, is_open);
            let hunks = pending.hunks();
            for index in order {
                pending.decide(&hunks[index], true).unwrap();
            }
            assert_lacks(finish(&project, &pending.editor).result().ok(), &["altered"]);
            assert_eq!(project.read("a.txt"), numbered(&CHANGES), "{order:?}");
        }
    }
}

#[test]
fn the_model_is_told_exactly_which_hunks_were_applied() {
    let project = project();
    let pending = Pending::start(&project, true);
    let hunks = pending.hunks();
    pending.decide(&hunks[0], true).unwrap();
    assert_lacks(string(&pending.updated()["diff"]), &["+alpha"]);
    assert_eq!(pending.editor.text("a.txt"), numbered(&CHANGES[..1]));
    assert_eq!(pending.hunks()[0]["line"], 11);
    pending.decide(&hunks[0], true).unwrap_err();
    pending.decide(&hunks[1], false).unwrap();
    pending.editor.approve(&pending.updated(), "allow");

    let result = finish(&project, &pending.editor).result();
    assert_has(result.ok(), &["Only this was applied", "+alpha", "+gamma"]);
    assert_lacks(result.ok(), &["beta"]);
    assert_eq!(project.read("a.txt"), numbered(&[CHANGES[0], CHANGES[2]]));
}

#[test]
fn the_rest_can_be_rejected_with_a_comment() {
    let project = project();
    let pending = Pending::start(&project, true);
    pending.decide(&pending.hunks()[1], true).unwrap();
    pending.editor.reject(&pending.updated(), "Leave the others.");
    let result = finish(&project, &pending.editor).result();
    assert_has(result.ok(), &["+beta", "Leave the others."]);
    assert_lacks(result.ok(), &["alpha", "gamma"]);
    assert_eq!(project.read("a.txt"), numbered(&CHANGES[1..2]));
}

#[test]
fn dropping_every_hunk_is_a_rejection() {
    let project = project();
    let pending = Pending::start(&project, true);
    for hunk in pending.hunks() {
        pending.decide(&hunk, false).unwrap();
    }
    assert_has(finish(&project, &pending.editor).result().error(), &["Nothing was changed"]);
    assert_eq!(pending.editor.text("a.txt"), numbered(&[]));
}

#[test]
fn an_amendment_is_what_lands_and_what_the_model_is_told() {
    for is_open in [true, false] {
        let project = project();
        let pending = Pending::start(&project, is_open);
        let amended = numbered(&[(10, "by hand"), (20, "gamma")]);
        pending.amend(&pending.proposal()["revision"], &amended).unwrap();
        // At once: an approval must not overtake the amendment before it.
        pending.editor.approve(&pending.approval, "allow");
        let result = finish(&project, &pending.editor).result();
        assert_has(result.ok(), &["altered", "+by hand", "+gamma"]);
        assert_lacks(result.ok(), &["alpha", "beta"]);
        assert_eq!(project.read("a.txt"), amended);
    }
}

#[test]
fn an_amendment_for_an_older_revision_is_refused() {
    let project = project();
    let pending = Pending::start(&project, true);
    let revision = pending.proposal()["revision"].clone();
    pending.decide(&pending.hunks()[0], true).unwrap();
    pending.updated();
    pending.amend(&revision, &numbered(&[(10, "outdated")])).unwrap_err();

    let amended = numbered(&[CHANGES[0], (10, "by hand")]);
    pending.amend(&pending.proposal()["revision"], &amended).unwrap();
    assert_has(string(&pending.updated()["diff"]), &["+by hand"]);
    pending.editor.approve(&pending.approval, "allow");
    finish(&project, &pending.editor).result().ok();
    assert_eq!(project.read("a.txt"), amended);
}

#[test]
fn typing_moves_the_hunks_and_wins_where_it_meets_one() {
    let project = project();
    let pending = Pending::start(&project, true);
    pending.editor.type_after("a.txt", "", "typed\n");
    pending.editor.type_over("a.txt", "ne 20", "mine");
    let hunks = pending.hunks();
    assert_eq!(
        json!(hunks.iter().map(|hunk| &hunk["line"]).collect::<Vec<_>>()),
        json!([2, 10, 20])
    );
    for hunk in &hunks {
        pending.decide(hunk, true).unwrap();
    }
    assert_has(finish(&project, &pending.editor).result().ok(), &["Not applied", "limine"]);
    let expected = numbered(&[CHANGES[0], CHANGES[1], (20, "limine")]);
    assert_eq!(pending.editor.text("a.txt"), format!("typed\n{expected}"));
}

#[test]
fn a_hunk_accepted_before_a_cancel_is_told_and_can_be_undone() {
    let project = project();
    let pending = Pending::start(&project, true);
    pending.decide(&pending.hunks()[1], true).unwrap();
    pending.updated();
    pending.editor.cancel();
    assert_eq!(pending.editor.next_event("turnEnded")["reason"], "cancelled");
    pending.editor.prompt("What happened?");
    assert_has(&finish(&project, &pending.editor).result().text, &["+beta"]);
    slash(&pending.editor, "/rewind 1");
    assert_eq!(pending.editor.text("a.txt"), numbered(&[]));
}

#[test]
fn with_no_plugin_each_hunk_has_code_actions() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plain());
    begin(&project, &editor, [Reply::read("a.txt"), Reply::write("a.txt", &numbered(&CHANGES))]);
    for (left, at, title) in [
        (3, "line 2\n", "Agent: Allow this hunk"),
        (2, "line 20", "Agent: Deny this hunk"),
        (1, "line 10", "Agent: Allow"),
    ] {
        editor.diagnostics("a.txt", left);
        let range = editor.range_of("a.txt", at);
        editor.pick(&editor.code_actions_in("a.txt", range, json!({"diagnostics": []})), title);
    }
    finish(&project, &editor).result().ok();
    assert_eq!(editor.text("a.txt"), numbered(&CHANGES[..2]));
    editor.wait_for_no_diagnostics("a.txt");
}
