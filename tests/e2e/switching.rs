//! Changing the model or its effort in the middle of a conversation.

use serde_json::json;
use tandem_harness::{Protocol, Reply, Setup};

use crate::scenario::*;

fn overloaded() -> Reply {
    Reply::error(529, "overloaded_error", "Overloaded").header("retry-after-ms", "1")
}

#[test]
fn effort_is_sent_from_the_next_request_and_the_history_stays() {
    let project = project();
    let editor = Setup::plugin().setting("effort", "low").start(&project);
    assert_eq!(turn(&project, &editor, []).body["output_config"]["effort"], "low");
    assert_has(&slash(&editor, "/effort tremendous"), &["not an effort level"]);
    slash(&editor, "/effort max");
    assert_eq!(editor.events("status").last().unwrap()["effort"], "max");
    assert_eq!(turn(&project, &editor, []).body["output_config"]["effort"], "max");
}

#[test]
fn the_fallback_takes_over_an_overloaded_turn_and_the_next_turn_goes_back() {
    let project = project_with("one\n");
    let editor =
        Setup::plugin().setting("fallbackModel", Protocol::Chat.model_name()).start(&project);
    let script = [
        Reply::thinking("Hm.").and(Reply::read("a.txt")),
        overloaded(),
        overloaded(),
        overloaded(),
    ];
    let request =
        turn(&project, &editor, script.into_iter().chain([Reply::bash("pwd").fresh_prefix()]));
    assert_eq!((request.protocol, request.all_results().len()), (Protocol::Chat, 2));
    editor.wait_for_notice("chat/scripted takes over");
    let request = turn(&project, &editor, [Reply::bash("pwd").fresh_prefix()]);
    assert_eq!((request.protocol, request.all_results().len()), (Protocol::Messages, 3));
}

#[test]
fn a_brief_overload_does_not_change_the_model() {
    let project = project();
    project.settings(json!({"fallbackModel": Protocol::Chat.model_name()}));
    assert_eq!(play(&project, &["Go."], [overloaded(), overloaded()]).protocol, Protocol::Messages);
}
