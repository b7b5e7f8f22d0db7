//! From a model's name and the environment to something that answers.

use std::sync::Arc;

use url::Url;

use crate::http::HttpModel;
use crate::wire::Protocol;
use crate::{Model, Profile};

/// Variables that hold a provider's secret. Commands must not inherit them.
pub const KEY_VARIABLES: [&str; 3] =
    ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"];

pub(crate) struct Provider {
    name: &'static str,
    pub protocol: Protocol,
    pub key_variable: &'static str,
    url_variable: &'static str,
    own_url: &'static str,
    pub small: Option<&'static str>,
    /// The first is the default.
    models: &'static [&'static str],
}

const PROVIDERS: [Provider; 2] = [
    Provider {
        name: "anthropic",
        protocol: Protocol::Anthropic,
        key_variable: "ANTHROPIC_API_KEY",
        url_variable: "ANTHROPIC_BASE_URL",
        own_url: "https://api.anthropic.com",
        small: Some("anthropic/claude-haiku-5-5"),
        models: &["claude-sonnet-5-6", "claude-opus-5-6", "claude-fable-5-2", "claude-haiku-5-5"],
    },
    Provider {
        name: "chat",
        protocol: Protocol::Chat,
        key_variable: "OPENAI_API_KEY",
        url_variable: "OPENAI_BASE_URL",
        own_url: "https://api.openai.com/v1",
        small: None,
        models: &["gpt-6-sol"],
    },
];

const HOW_TO_CHOOSE: &str = "No model is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY. For \
    a local or other Chat Completions server, set OPENAI_BASE_URL (such as \
    http://127.0.0.1:8080/v1) and TANDEM_MODEL=chat/ID.";

/// The model called `name`, or with no name the default of the first provider that has a key.
/// Nothing is sent yet. An error says what to set.
pub fn connect(
    name: Option<&str>,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Model>, String> {
    let variable =
        |name| variable(name).map(|value| value.trim().to_owned()).filter(|v| !v.is_empty());
    let (provider, id) = match name {
        Some(name) => split(name)?,
        None => (PROVIDERS.iter().find(|provider| variable(provider.key_variable).is_some()))
            .map(|provider| (provider, provider.models[0]))
            .ok_or(HOW_TO_CHOOSE)?,
    };
    let name = format!("{}/{id}", provider.name);
    let (key, base) = (variable(provider.key_variable), variable(provider.url_variable));
    let Provider { key_variable, url_variable, .. } = provider;
    if key.is_none() && base.is_none() {
        return Err(format!("{name} needs {key_variable}, or {url_variable} for another server."));
    }
    if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(format!("{key_variable} holds a space or another character that no key has."));
    }
    let mut url = Url::parse(base.as_deref().unwrap_or(provider.own_url))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            format!("{url_variable} must be a URL that starts with http:// or https://.")
        })?;
    url.set_path(&provider.protocol.endpoint(url.path().trim_end_matches('/')));
    Ok(Arc::new(HttpModel::new(name, id, Profile::of(id), provider, url, key)))
}

/// The known models of the providers that have a key.
pub fn available(variable: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let usable = PROVIDERS.iter().filter(|provider| variable(provider.key_variable).is_some());
    usable
        .flat_map(|provider| provider.models.iter().map(|id| format!("{}/{id}", provider.name)))
        .collect()
}

fn split(name: &str) -> Result<(&'static Provider, &str), String> {
    let (provider, id) = name.split_once('/').unwrap_or_default();
    match PROVIDERS.iter().find(|known| known.name == provider) {
        Some(provider) if !id.is_empty() => Ok((provider, id)),
        _ => Err(format!(
            "{name} is not a model name. Write anthropic/ID, or chat/ID for OpenAI and any other \
             Chat Completions server."
        )),
    }
}
