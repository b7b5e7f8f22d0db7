//! Limits and prices.

use serde_json::json;
use tandem_model::catalog::{Catalog, import};
use tandem_model::*;

#[test]
fn every_bundled_line_is_understood() {
    let catalog = Catalog::default();
    assert!(catalog.names().count() > 100);
    for name in catalog.names() {
        let profile = catalog.profile(name).expect(name);
        assert!(profile.output_tokens <= profile.raised_output_tokens, "{name}");
    }
}

#[test]
fn a_cloud_or_gateway_has_its_makers_figures() {
    let catalog = Catalog::default();
    let sonnet = catalog.profile("anthropic/claude-sonnet-5-6").unwrap();
    for name in [
        "bedrock/anthropic.claude-sonnet-5-6",
        "openrouter/anthropic/claude-sonnet-5.6",
        "own/claude-sonnet-5-6",
    ] {
        assert_eq!(catalog.profile(name), Some(sonnet), "{name}");
    }
    assert_eq!(catalog.profile("anthropic/claude-sonnet"), None);
}

#[test]
fn an_import_outranks_the_bundle_and_skips_what_it_cannot_use() {
    let model = json!({
        "litellm_provider": "openai", "mode": "chat", "supports_function_calling": true,
        "max_input_tokens": 400_000, "max_output_tokens": 64_000,
        "input_cost_per_token": 1e-6, "cache_read_input_token_cost": 1e-7, "output_cost_per_token": 4e-6,
        "input_cost_per_token_above_200k_tokens": 2e-6, "output_cost_per_token_above_200k_tokens": 6e-6,
        "supports_reasoning": true, "supports_xhigh_reasoning_effort": true,
    });
    let list = json!({"gpt-6.2-sol": model, "two words": model, "odd": [1], "bare": {"litellm_provider": "openai"}});
    let (refreshed, count) = import(list.to_string().as_bytes()).unwrap();
    assert_eq!(count, 1);

    let catalog = Catalog { refreshed };
    let profile = catalog.profile("openai/gpt-6.2-sol").unwrap();
    assert_eq!((profile.context_window, profile.raised_output_tokens), (400_000, 64_000));
    assert_eq!(profile.efforts.nearest(Effort::Max), Some(Effort::XHigh));
    let cost =
        |input| profile.price.unwrap().of(&Usage { input, output: 1_000_000, ..Usage::default() });
    assert_eq!([cost(125_000), cost(250_000)], [4.125, 6.5]);
    assert!(catalog.profile("anthropic/claude-opus-5-6").is_some());
}
