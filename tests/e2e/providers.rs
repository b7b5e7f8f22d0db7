//! Choosing a model, and what each wire protocol requires or gets wrong.

use serde_json::{Value, json};
use tandem_harness::{Protocol, Reply, Setup};

use crate::scenario::*;

#[test]
fn with_no_model_configured_the_keys_choose_one() {
    for (absent, chosen) in
        [("OPENAI_API_KEY", Protocol::Messages), ("ANTHROPIC_API_KEY", Protocol::Responses)]
    {
        let mut project = project();
        project.unset_env("TANDEM_MODEL");
        project.unset_env(absent);
        calls(&project, []);
        assert_eq!(project.model.request(0).protocol, chosen);
    }
}

#[test]
fn with_no_key_either_both_front_ends_say_what_to_set() {
    let mut project = project();
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    let run = project.run(&["Go."]);
    assert_ne!(run.code, Some(0));
    assert_has(&run.stderr, &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "TANDEM_MODEL"]);

    let editor = Setup::plain().start(&project);
    editor.prompt("Go.");
    editor.wait_for_notice("ANTHROPIC_API_KEY");
}

#[test]
fn the_flag_outranks_the_variable_and_the_settings_name_a_model_too() {
    let mut project = project();
    project.model.otherwise(|_| done().fresh_prefix());
    project.settings(json!({"model": "chat/from-settings"}));
    succeeds(project.run(&["Go.", "--model", "anthropic/from/the-flag"]));
    project.unset_env("TANDEM_MODEL");
    succeeds(project.run(&["Go."]));
    let asked = |index| project.model.request(index).body["model"].clone();
    assert_eq!([asked(0), asked(1)], ["from/the-flag", "from-settings"]);
}

#[test]
fn aliases_name_claude_models_and_a_wrong_name_lists_the_providers() {
    let project = project();
    project.model.otherwise(|_| done().fresh_prefix());
    for (alias, id) in [("opus", "claude-opus-5-6"), ("anthropic/haiku", "claude-haiku-5-5")] {
        succeeds(project.run(&["Go.", "--model", alias]));
        assert_eq!(project.model.last_request().model(), id);
    }
    for wrong in ["gpt", "nowhere/model", "openai/"] {
        assert_has(
            &project.run(&["Go.", "--model", wrong]).stderr,
            &[wrong, "openrouter, deepseek"],
        );
    }
    assert_has(&project.run(&["Go.", "--model", "deepseek/x"]).stderr, &["needs DEEPSEEK_API_KEY"]);
}

#[test]
fn a_proxy_in_the_environment_is_used() {
    let (mut project, behind) = (project(), project());
    project.set_env("ANTHROPIC_BASE_URL", behind.model.url());
    project.set_env("HTTP_PROXY", project.model.url());
    let target = play(&project, &["Go."], []).target;
    assert_eq!(target, format!("POST {}/v1/messages", behind.model.url()));
}

#[test]
fn a_redirect_is_not_followed() {
    let (project, elsewhere) = (project(), project());
    let location = format!("{}/v1/messages", elsewhere.model.url());
    let run = stream(&project, [Reply::status(307, "").header("location", &location)]);
    assert_has(&run.result().to_string(), &["redirects", "307"]);
    assert!(elsewhere.model.requests().is_empty());
}

#[test]
fn the_end_of_each_request_is_a_cache_breakpoint() {
    let project = project();
    calls(&project, [(); 6].map(|()| Reply::bash("true")));
    for request in project.model.requests() {
        let last =
            request.messages().last().unwrap()["content"].as_array().unwrap().last().unwrap();
        assert!(last["cache_control"].is_object() || request.body["cache_control"].is_object());
    }
}

#[test]
fn thinking_is_replayed_verbatim_and_in_order_even_after_a_restart() {
    let project = project();
    let reply = Reply::thinking(" é\n\"why\" ")
        .and_redacted_thinking()
        .and(Reply::thinking(""))
        .and_text("Looking.")
        .and(Reply::bash("true"));
    let run = succeeds(stream(&project, [reply, done()]));
    assert_eq!(column(&run.events("thinking"), "delta").concat(), " é\n\"why\" ");

    // The model checks the signatures, so a changed system prompt would fail here.
    project.write("AGENTS.md", "A new rule.\n");
    project.model.script([done()]);
    succeeds(project.run(&["Go on.", "--continue"]));
    let request = project.model.last_request();
    let replayed = column(request.messages()[1]["content"].as_array().unwrap(), "type");
    assert_eq!(replayed, ["thinking", "redacted_thinking", "thinking", "text", "tool_use"]);
}

#[test]
fn rejected_thinking_is_dropped_and_the_request_is_tried_once_more() {
    let stale = || {
        Reply::error(400, "invalid_request_error", "The block is bound to a different conversation")
    };
    let thought = || Reply::thinking("A private thought.").and(Reply::bash("echo ran >> count"));
    let recovers = project();
    let script = [thought(), stale(), Reply::bash("true").fresh_prefix(), done()];
    succeeds(stream(&recovers, script));
    assert!(!recovers.model.request(2).mentions("A private thought."));
    assert_eq!(recovers.read("count"), "ran\n");

    let run = stream(&project(), [thought(), stale(), stale().fresh_prefix()]);
    assert_eq!(run.result()["reason"], "modelError");
}

#[test]
fn a_conversation_moves_between_protocols_with_its_history() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let step = |word: &str, id| {
        Reply::thinking("Hmm.").and(Reply::bash(&format!("echo {word}")).with_id(id)).fresh_prefix()
    };
    turn(&project, &editor, [step("alpha", "toolu_a")]);
    editor.prompt("/model chat/other");
    assert_eq!(turn(&project, &editor, [step("beta", "Bash:0")]).protocol, Protocol::Chat);
    editor.prompt(&format!("/model {}", Protocol::Messages.model_name()));
    let request = turn(&project, &editor, [step("gamma", "toolu_c")]);
    assert_eq!((request.protocol, request.all_results().len()), (Protocol::Messages, 3));
}

#[test]
fn chat_reasoning_is_sent_back_with_its_message() {
    let project = speaking(Protocol::Chat);
    calls(&project, [Reply::thinking("Because.").and(Reply::bash("true"))]);
    let request = project.model.last_request();
    let reply = request.messages().iter().find(|message| message["role"] == "assistant");
    assert_eq!(reply.unwrap()["reasoning_content"], "Because.");
}

#[test]
fn sloppy_chat_chunks_are_understood() {
    let call = |call: Value| json!({"choices": [{"delta": {"tool_calls": [call]}}]});
    let chunks = [
        json!({"choices": [], "usage": {}}),
        json!({"choices": [{"delta": {"content": "é😀", "tool_calls": null}}], "usage": null}),
        call(json!({"id": "c1", "function": {"name": "Bash", "arguments": "{\"command\":"}})),
        call(json!({"function": {"arguments": "\"echo ran\"}"}})),
        json!({"choices": [{"finish_reason": "stop"}]}),
        json!({"usage": {"prompt_tokens": 5000, "completion_tokens": null}}),
    ];
    let events = chunks.map(|chunk| format!(": comment\r\ndata:{chunk}\r\n\r\n")).concat();
    let project = speaking(Protocol::Chat);
    let [result] = calls(&project, [Reply::raw(events)]);
    assert_has(result.ok(), &["ran"]);
    assert_eq!(project.model.last_request().assistant_text(), "é😀");
}
