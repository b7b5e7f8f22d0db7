//! Short names for models: the person's own, and those of the Claude families.

use tandem_model::Config;

use super::providers::Provider;
use super::unknown;

pub const CLAUDE: [(&str, &str); 4] = [
    ("sonnet", "claude-sonnet-5-6"),
    ("opus", "claude-opus-5-6"),
    ("fable", "claude-fable-5-2"),
    ("haiku", HAIKU),
];
pub const HAIKU: &str = "claude-haiku-5-5";

/// The full name. A Claude model with no provider goes to that of `main` if it serves Claude, so
/// that an alias in a subagent's file does not take the code to another company.
pub fn resolve(config: &Config, name: &str, main: Option<&str>) -> Result<String, String> {
    let name = own(config, name);
    if let Some((provider, id)) = name.split_once('/') {
        let aliased = family(id).and_then(|id| Provider::named(config, provider)?.claude(id));
        let is_whole = !provider.is_empty() && !id.is_empty();
        return aliased.or(is_whole.then(|| name.to_owned())).ok_or_else(|| unknown(config, name));
    }
    let id = family(name).or(name.starts_with("claude-").then_some(name));
    let id = id.ok_or_else(|| unknown(config, name))?;
    let mains = main.and_then(|main| Provider::named(config, own(config, main).split_once('/')?.0));
    let mut providers = mains.into_iter().chain(Provider::all(config).filter(Provider::is_set_up));
    Ok(providers.find_map(|provider| provider.claude(id)).unwrap_or(format!("anthropic/{id}")))
}

pub fn all(config: &Config, main: Option<&str>) -> Vec<(String, String)> {
    let has_claude = Provider::all(config).any(|it| it.is_set_up() && it.claude(HAIKU).is_some());
    let built_in = CLAUDE.map(|(alias, _)| alias).into_iter();
    let built_in = built_in.filter(|it| has_claude && !config.model_aliases.contains_key(*it));
    let names = config.model_aliases.keys().map(String::as_str).chain(built_in);
    names.filter_map(|name| Some((name.to_owned(), resolve(config, name, main).ok()?))).collect()
}

fn own<'a>(config: &'a Config, name: &'a str) -> &'a str {
    config.model_aliases.get(name).map_or(name, String::as_str)
}

fn family(alias: &str) -> Option<&'static str> {
    CLAUDE.iter().find(|(known, _)| *known == alias).map(|(_, id)| *id)
}
