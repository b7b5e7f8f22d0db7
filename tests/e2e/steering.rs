//! Prompts that are sent while a turn or a command runs.

use serde_json::json;
use tandem_harness::{Editor, Gate, Project, Reply, Setup, eventually};

use crate::scenario::*;

/// Starts a turn and returns once the model is holding its first reply.
fn busy(project: &Project, first: Reply) -> (Editor<'_>, Gate) {
    let editor = Setup::plugin().mode(BYPASS).start(project);
    let gate = project.model.gate();
    project.model.script([first.held(&gate)]);
    editor.prompt("Go.");
    gate.reached();
    (editor, gate)
}

#[test]
fn a_prompt_steers_the_turn_at_its_next_step() {
    in_both_protocols(|project| {
        let (editor, gate) = busy(project, Reply::bash("echo ran"));
        project.model.script([done()]);
        editor.prompt("Use tabs.");
        editor.prompt("And be brief.");
        assert_eq!(editor.next_event("held")["queued"], false);
        editor.next_event("held");
        gate.open();

        let request = finish(project, &editor);
        assert_has(request.result().ok(), &["ran"]);
        assert_has(&request.user_text(), &["Use tabs.", "And be brief."]);
        assert_eq!(editor.events("turnStarted").len(), 1);
    });
}

#[test]
fn a_prompt_during_the_last_reply_is_not_lost() {
    let project = project();
    let (editor, gate) = busy(&project, done());
    project.model.script([done()]);
    editor.prompt("One more thing.");
    editor.next_event("held");
    gate.open();
    assert_has(&project.model.request(1).user_text(), &["One more thing."]);
}

#[test]
fn a_queued_prompt_waits_for_the_end_of_the_turn() {
    let project = project();
    let (editor, gate) = busy(&project, Reply::bash("true"));
    project.model.script([done(), done()]);
    editor.prompt_with("Afterwards.", json!({"queue": true}));
    assert_eq!(editor.next_event("held")["queued"], true);
    gate.open();

    editor.finish_turn();
    assert_has(&finish(&project, &editor).user_text(), &["Afterwards."]);
    assert!(!project.model.request(1).mentions("Afterwards."));
}

#[test]
fn a_command_does_not_overtake_the_one_before_it() {
    let project = project();
    let mut hooks = hook("SessionEnd", "clear", &format!("touch ending; {UNTIL_GO}"));
    hooks["SessionEnd"][0]["hooks"][0]["timeout"] = json!(60);
    project.settings(json!({"hooks": hooks}));
    let editor = Setup::plugin().start(&project);
    turn(&project, &editor, []);
    editor.prompt("/clear");
    eventually("the hook to start", || project.exists("ending").then_some(()));
    editor.prompt("/rename Second");
    assert_eq!(editor.next_event("held")["text"], "/rename Second");
    project.write("go", "");

    assert_eq!(editor.next_event("notice")["text"], "Started a new conversation.");
    assert_eq!(editor.next_event("notice")["text"], "There is no conversation to name yet.");
}

#[test]
fn held_prompts_are_given_back_after_a_cancel_or_a_failure() {
    for cancels in [true, false] {
        let project = project();
        let (editor, gate) = busy(&project, Reply::error(400, "invalid_request_error", "No."));
        editor.prompt("Steering.");
        editor.prompt_with("Queued.", json!({"queue": true}));
        editor.next_event("held");
        editor.next_event("held");
        if cancels {
            editor.cancel()
        } else {
            gate.open()
        }

        let unsent = [editor.next_event("unsent"), editor.next_event("unsent")];
        assert_eq!(column(&unsent, "text"), ["Steering.", "Queued."]);
        editor.next_event("turnEnded");
        let request = turn(&project, &editor, []);
        assert!(!request.mentions("Steering.") && !request.mentions("Queued."));
    }
}
