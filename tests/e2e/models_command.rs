//! `tandem models`.

use serde_json::json;
use tandem_harness::{Finished, Project};

use crate::scenario::*;

fn models(project: &Project, args: &[&str]) -> Finished {
    project.start(project.tandem().arg("models").args(args), "").finish()
}

#[test]
fn it_lists_the_providers_that_have_a_key_and_searches_the_rest() {
    let mut project = project();
    let listed = succeeds(models(&project, &[])).stdout;
    assert_has(
        &listed,
        &["Default: anthropic/claude-sonnet-5-6", "openai/gpt-6.2-sol", "opus is anthropic/"],
    );
    assert_lacks(&listed, &["deepseek/"]);
    assert_has(&succeeds(models(&project, &["deepseek"])).stdout, &["deepseek/deepseek-v4-pro"]);

    for key in ["GEMINI_API_KEY", "DEEPSEEK_API_KEY"] {
        project.set_env(key, "made-up");
    }
    assert_lacks(&succeeds(models(&project, &[])).stdout, &["not in the catalogue", "unknown"]);
}

#[test]
fn a_refresh_sets_limits_and_prices_and_a_failed_one_changes_nothing() {
    let project = project();
    let list = json!({"claude-next": {
        "litellm_provider": "anthropic", "mode": "chat", "supports_function_calling": true,
        "max_input_tokens": 500_000, "max_output_tokens": 4321,
        "input_cost_per_token": 0.01, "output_cost_per_token": 0.1,
    }});
    project.model.serve("GET /list.json", move |_| (200, list.to_string()));
    project.model.serve("GET /page", |_| (200, "<p>Sign in</p>"));
    let refresh = |path| models(&project, &["refresh", "--from", &(project.model.url() + path)]);
    assert_has(&succeeds(refresh("/list.json")).stdout, &["Stored 1 model"]);
    assert_has(&refresh("/page").stderr, &["Cannot refresh", "not a list of models"]);
    std::fs::File::create(project.path("huge.json")).unwrap().set_len(65 << 20).unwrap();
    assert_has(&models(&project, &["refresh", "--from", "huge.json"]).stderr, &["64 MiB"]);

    project.model.script([done().usage(100, 10)]);
    let run = succeeds(project.run(&["Go.", "--model", "claude-next", "--output", "json"]));
    assert_eq!(run.result()["costUsd"], 2.0);
    assert_eq!(project.model.last_request().max_tokens(), Some(4321));
}
