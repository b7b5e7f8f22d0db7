//! Turns LiteLLM's open list of models into the catalogue's lines.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::MAKERS;
use crate::{Effort, Efforts};

pub const SOURCE: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";

const HEAD: &str = "\
# Written by `tandem models refresh` from LiteLLM's model_prices_and_context_window.json,
# copyright (c) 2023 Berri AI, under the MIT licence: https://github.com/BerriAI/litellm
#
# name, input tokens, output tokens, traits and effort levels; dollars per million tokens of input,
# cached input and output; the prompt size above which input and output cost so many times more
";

/// The text of a catalogue, and how many models it holds.
pub fn import(json: &[u8]) -> Result<(String, usize), String> {
    let models: Map<String, Value> = serde_json::from_slice(json)
        .map_err(|error| format!("It is not a list of models in JSON: {error}"))?;
    let lines: BTreeMap<_, _> = models.iter().filter_map(|(key, model)| line(key, model)).collect();
    if lines.is_empty() {
        return Err("It lists no model that calls tools.".to_owned());
    }
    let text: String = lines.iter().map(|(name, rest)| format!("{name} {rest}\n")).collect();
    Ok((format!("{HEAD}{text}"), lines.len()))
}

fn line(key: &str, model: &Value) -> Option<(String, String)> {
    let provider = model["litellm_provider"].as_str()?;
    let id = key.strip_prefix(&format!("{provider}/")).unwrap_or(key);
    let is_wanted = (MAKERS.contains(&provider) || provider == "openrouter")
        && (model["mode"] == "chat" || model["mode"] == "responses")
        && model["supports_function_calling"] == true
        && id.bytes().all(|byte| byte.is_ascii_graphic())
        && !id.starts_with("ft:");
    is_wanted.then_some(())?;
    let (window, output) = (&model["max_input_tokens"], &model["max_output_tokens"]);
    let (window, output) = (window.as_f64()? as u64, output.as_f64()? as u32);
    let prices: String = prices(model).unwrap_or_default().iter().map(number).collect();
    let traits = traits(provider, id, model).join(",");
    Some((format!("{provider}/{id}"), format!("{window} {output} {traits}{prices}")))
}

fn traits(provider: &str, id: &str, model: &Value) -> Vec<&'static str> {
    // Older Claude and Gemini models take a budget of tokens, which Tandem does not set.
    let reasons = match provider {
        "anthropic" => model["supports_adaptive_thinking"] == true,
        _ => model["supports_reasoning"] == true,
    };
    let has = |effort: &Effort| match (provider, model["reasoning_effort_levels"].as_array()) {
        _ if !reasons => false,
        ("gemini", _) if !id.starts_with("gemini-") || id.starts_with("gemini-2") => false,
        ("deepseek", _) => !matches!(effort, Effort::Medium | Effort::XHigh),
        (_, Some(levels)) => levels.iter().any(|level| level == effort.name()),
        _ => (model[format!("supports_{effort}_reasoning_effort")].as_bool())
            .unwrap_or(Efforts::USUAL.has(*effort)),
    };
    let mut traits = vec![if model["supports_vision"] == true { "images" } else { "text" }];
    traits.extend(reasons.then_some("reasons"));
    traits.extend(Effort::ALL.into_iter().filter(has).map(Effort::name));
    traits
}

fn prices(model: &Value) -> Option<Vec<f64>> {
    let price = |key: &str| Some(model[key].as_f64().filter(|price| *price >= 0.0)? * 1e6);
    let (input, output) = (price("input_cost_per_token")?, price("output_cost_per_token")?);
    let mut prices = vec![input, price("cache_read_input_token_cost").unwrap_or(input), output];
    let long_prompt = model.as_object()?.keys().find_map(|key| {
        let size = key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?;
        let dearer_output = price(&key.replacen("input", "output", 1)).unwrap_or(output);
        Some([size.parse::<f64>().ok()? * 1e3, price(key)? / input, dearer_output / output])
    });
    prices.extend(long_prompt.filter(|tier| tier.iter().all(|n| n.is_finite())).iter().flatten());
    Some(prices)
}

fn number(number: &f64) -> String {
    format!(" {}", (number * 1e6).round() / 1e6)
}
