//! The environment variables that no child process may inherit.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::Config;

/// These hold a key for models and nothing else. Those that also open the rest of a cloud, such as
/// `AWS_SECRET_ACCESS_KEY`, are left to people's own tools.
const BUILT_IN: [&str; 10] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
];

/// As wide as the environment that it is about. It only grows, since a key is still there when its
/// provider has left the settings.
static CONFIGURED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn key_variables() -> Vec<String> {
    let configured = CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner);
    BUILT_IN.into_iter().map(str::to_owned).chain(configured.iter().cloned()).collect()
}

/// Adds to [`key_variables`].
pub fn withhold_keys(variables: impl IntoIterator<Item = String>) {
    CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner).extend(variables);
}

impl Config {
    /// Adds its providers' variables to [`key_variables`].
    pub fn withhold_keys(&self) {
        withhold_keys(self.providers.values().filter_map(|provider| provider.key_variable.clone()));
    }
}
