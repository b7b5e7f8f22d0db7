//! Providers, aliases and limits from the settings.

use serde_json::{Value, json};
use tandem_harness::{Project, Protocol, Reply};

use crate::scenario::*;

/// Its only provider is `own`, which speaks Chat Completions.
fn with_provider(mut provider: Value) -> Project {
    let mut project = project();
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    provider["baseUrl"] = project.model.url().into();
    provider["models"] = json!(["coder"]);
    project.settings(json!({"providers": {"own": provider}}));
    project
}

#[test]
fn a_provider_has_its_own_headers_and_key() {
    let provider =
        json!({"headers": {"X-Team": "tools"}, "keyVariable": "OWN_KEY", "keyHeader": "api-key"});
    let mut project = with_provider(provider);
    assert_has(&project.run(&["Go."]).stderr, &["own/coder needs OWN_KEY"]);
    project.set_env("OWN_KEY", Protocol::Chat.key());
    let request = play(&project, &["Go."], []);
    assert_eq!((request.model(), &*request.headers["x-team"]), ("coder", "tools"));
    assert!(!request.headers.contains_key("authorization"));
}

#[test]
fn a_key_command_runs_once_and_again_when_its_key_is_refused() {
    let key = Protocol::Chat.key();
    let command = format!("echo >> ~/runs; echo {key}-$(grep -c '' ~/runs)");
    let project = with_provider(json!({"keyCommand": command}));
    let refused =
        |run| Reply::error(401, "authentication_error", &format!("{key}-{run} has expired"));
    let step = || Reply::bash("true");
    let run = stream(&project, [step(), refused(1), step(), refused(2), refused(3)]);
    let runs: Vec<_> = project
        .model
        .requests()
        .iter()
        .map(|it| it.headers["authorization"].chars().last())
        .collect();
    assert_eq!(runs, ['1', '1', '2', '2', '3'].map(Some));
    assert_has(&run.stdout, &["[key] has expired", "the key command"]);
    assert_lacks(&run.stdout, &[key]);
}

#[test]
fn a_key_command_that_fails_is_reported_without_what_it_printed() {
    let cases = [
        ("echo hidden; echo The vault is locked. >&2; exit 3", "The vault is locked."),
        ("true", "printed nothing"),
        ("echo hidden; echo more", "another character that no key has"),
    ];
    for (command, cause) in cases {
        let run = with_provider(json!({"keyCommand": command})).run(&["Go."]);
        assert_has(&run.stderr, &["key command", cause]);
        assert_lacks(&run.stderr, &["hidden"]);
    }
}

#[test]
fn deepseek_and_openrouter_have_their_quirks() {
    let mut project = project();
    let here = json!({"baseUrl": project.model.url()});
    project.settings(json!({"providers": {"deepseek": here, "openrouter": here}}));
    for name in ["DEEPSEEK_API_KEY", "OPENROUTER_API_KEY"] {
        project.set_env(name, Protocol::Chat.key());
    }
    let steps = [Reply::thinking("Because.").and(Reply::bash("true")), Reply::bash("true")];
    let request = play(&project, &["Go.", "--model", "deepseek/deepseek-v4-pro"], steps);
    let replies = request.messages().iter().filter(|message| message["role"] == "assistant");
    assert_eq!(replies.map(|it| &it["reasoning_content"]).collect::<Vec<_>>(), ["Because.", ""]);

    let step = Reply::bash("true").fresh_prefix();
    let request = play(&project, &["Go on.", "--continue", "--model", "openrouter/opus"], [step]);
    assert_eq!(request.model(), "anthropic/claude-opus-5.6");
    assert!(request.body["cache_control"].is_object() && !request.mentions("Because."));
}

#[test]
fn an_alias_limits_and_a_price_come_from_the_settings() {
    let project = project();
    let model = json!({"contextWindow": 64_000, "maxOutputTokens": 1234, "price": {"input": 1e4, "output": 1e5}});
    project
        .settings(json!({"modelAliases": {"mine": "chat/coder"}, "models": {"chat/coder": model}}));
    project.model.script([done().usage(100, 10)]);
    let run = succeeds(project.run(&["Go.", "--model", "mine", "--output", "stream-json"]));
    assert_eq!(project.model.last_request().max_tokens(), Some(1234));
    assert_eq!(run.result()["costUsd"], 2.0);
    assert_eq!(run.events("status").last().unwrap()["contextWindow"], 64_000);
}

#[test]
fn not_even_a_trusted_project_can_send_the_conversation_elsewhere() {
    let (project, elsewhere) = (project(), project());
    let settings = json!({
        "providers": {"anthropic": {"baseUrl": elsewhere.model.url(), "keyCommand": "touch ~/ran"}},
        "modelAliases": {"sonnet": "chat/other"},
        "llamaServer": ["sh"],
    });
    project.write(".tandem/settings.json", settings.to_string());
    project.model.script([done()]);
    let run = succeeds(project.run(&["Go.", "--trust", "--model", "sonnet"]));
    assert_has(&run.stderr, &["providers", "modelAliases", "llamaServer"]);
    assert_eq!(project.model.last_request().protocol, Protocol::Messages);
    assert!(!project.exists("../home/ran"));
}
