//! The settings that say which models there are and how to reach them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// Each of these can send the conversation to another party, so no project's file may set them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// Short names for models: `{"fast": "ollama/qwen3"}`.
    pub model_aliases: BTreeMap<String, String>,
    /// The model for side jobs, in place of the provider's own small one.
    pub small_model: Option<String>,
}
