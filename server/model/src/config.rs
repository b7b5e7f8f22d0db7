//! The settings that say which models there are and how to reach them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::wire::{Dialect, Protocol};
use crate::{Effort, Price, Profile};

/// Each of these can send the conversation to another party, so no project's file may set them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub providers: BTreeMap<String, ProviderConfig>,
    pub models: BTreeMap<String, ModelConfig>,
    pub model_aliases: BTreeMap<String, String>,
    pub llama_server: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ProviderConfig {
    /// For a provider of your own, `chat` unless set.
    pub protocol: Option<Protocol>,
    /// Whose variant of the protocol the server speaks.
    pub dialect: Option<Dialect>,
    pub base_url: Option<String>,
    /// Sent with every request.
    pub headers: BTreeMap<String, String>,
    /// The environment variable that holds the key.
    pub key_variable: Option<String>,
    /// A shell command that prints the key. It runs again when the key is refused.
    pub key_command: Option<String>,
    /// The header that carries the key, if not the protocol's usual one.
    pub key_header: Option<String>,
    /// The ids to list. The first is the provider's default.
    pub models: Vec<String>,
    /// For `bedrock` and `vertex`.
    pub region: Option<String>,
    /// For `vertex`.
    pub project: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelConfig {
    /// In tokens. Ollama and llama-server are told to use this size.
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub price: Option<PriceConfig>,
    pub images: Option<bool>,
    pub tools: Option<bool>,
    /// The levels that the model takes. An empty list says that it does not reason.
    pub efforts: Option<Vec<Effort>>,
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PriceConfig {
    pub input: f64,
    pub cached_input: Option<f64>,
    pub output: f64,
}

impl ModelConfig {
    pub fn apply(&self, mut profile: Profile) -> Profile {
        if let Some(window) = self.context_window {
            profile = profile.with_window(window);
        }
        if let Some(most) = self.max_output_tokens {
            profile = profile.with_output_limit(most);
        }
        if let Some(PriceConfig { input, cached_input, output }) = self.price {
            let cache_read = cached_input.unwrap_or(input);
            profile.price = Some(Price { input, cache_read, output, long_prompt: None });
        }
        if let Some(efforts) = &self.efforts {
            profile.efforts = efforts.iter().copied().collect();
            profile.reasons = !efforts.is_empty();
        }
        profile.sees_images = self.images.unwrap_or(profile.sees_images);
        profile.calls_tools = self.tools.unwrap_or(profile.calls_tools);
        profile
    }
}
