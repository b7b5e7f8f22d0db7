//! The environment variables that no child process may inherit.

use std::collections::BTreeSet;
use std::env;
use std::sync::{Mutex, PoisonError};

use crate::hiding::keys_in_address;
use crate::{Config, note_address, note_key, note_setting};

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

/// These are withheld only if the address has a key in it.
const ADDRESSES: [&str; 5] = [
    "ANTHROPIC_BASE_URL",
    "AZURE_OPENAI_ENDPOINT",
    "GOOGLE_GEMINI_BASE_URL",
    "OLLAMA_HOST",
    "OPENAI_BASE_URL",
];

/// As wide as the environment that it is about. It only grows, since a key is still there when its
/// provider has left the settings.
static CONFIGURED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn key_variables() -> Vec<String> {
    let has_key = |name: &&str| {
        env::var(name).is_ok_and(|url| url.contains('@') || !keys_in_address(&url).is_empty())
    };
    let usual = BUILT_IN.into_iter().chain(ADDRESSES.into_iter().filter(has_key));
    let configured = CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner);
    usual.map(str::to_owned).chain(configured.iter().cloned()).collect()
}

/// Adds to [`key_variables`], and has the key hidden.
pub fn withhold_key(variable: &str) {
    match env::var(variable) {
        Ok(key) => note_key(key.trim()),
        // Someone has pasted the key in place of its variable's name.
        Err(_) if variable.contains(char::is_lowercase) => note_key(variable),
        Err(_) => {}
    }
    CONFIGURED.lock().unwrap_or_else(PoisonError::into_inner).insert(variable.to_owned());
}

impl Config {
    /// Those of the built-in providers too, whether or not they are used.
    pub fn withhold_keys(&self) {
        BUILT_IN.into_iter().flat_map(env::var).for_each(|key| note_key(key.trim()));
        ADDRESSES.into_iter().flat_map(env::var).for_each(|url| note_address(&url));
        for provider in self.providers.values() {
            provider.key_variable.iter().for_each(|variable| withhold_key(variable));
            provider.base_url.iter().for_each(|url| note_address(url));
            provider.headers.iter().for_each(|(name, value)| note_setting(name, value));
        }
    }
}
