//! The person sees background commands, and can stop them.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

#[test]
fn a_background_command_is_listed_and_stopped_during_a_turn() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let gate = project.model.gate();
    let start = Reply::call("Bash", json!({"command": ENDLESS, "run_in_background": true}));
    begin(&project, &editor, [start, Reply::bash("true").held(&gate)]);
    let listed = json!({
        "id": "task1", "kind": "command", "title": ENDLESS, "state": "running", "running": true
    });
    assert_eq!(editor.next_event("tasks")["tasks"], json!([listed]));
    let child = child_pid(&project);
    gate.reached();

    assert_has(&slash(&editor, "/stop"), &["task1", "sleep 120"]);
    assert_has(&slash(&editor, "/stop task9"), &["no task task9", "task1"]);
    editor.prompt("/stop task1");
    assert_eq!(editor.next_event("tasks")["tasks"][0]["running"], false);
    wait_for_death(child);
    gate.open();
    assert_has(&finish(&project, &editor).user_text(), &["task1", "ended"]);
}

#[test]
fn a_background_command_that_ends_by_itself_is_no_longer_running() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let start = Reply::call("Bash", json!({"command": UNTIL_GO, "run_in_background": true}));
    turn(&project, &editor, [start]);
    assert_eq!(editor.next_event("tasks")["tasks"][0]["running"], true);
    project.write("go", "");
    assert_eq!(editor.next_event("tasks")["tasks"][0]["running"], false);
    assert_has(&slash(&editor, "/stop"), &["Nothing runs"]);
}
