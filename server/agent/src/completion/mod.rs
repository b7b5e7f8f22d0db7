//! Completes slash commands, their arguments and `@` references.

mod ranking;
mod references;

use schemars::JsonSchema;
use serde::Serialize;

use crate::services::Services;
use crate::{commands, mcp, safe_to_show};
use ranking::Ranking;
pub(crate) use references::Symbols;

const MOST_ITEMS: usize = 50;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Completions {
    /// How the prompt ends. An item's text takes its place.
    pub replace: String,
    pub items: Vec<Completion>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Completion {
    pub text: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Completion {
    pub(crate) fn new(text: impl Into<String>, detail: impl Into<String>) -> Self {
        let text = text.into();
        Self { label: text.clone(), text, detail: Some(detail.into()).filter(|d| !d.is_empty()) }
    }
}

pub(crate) async fn complete(services: &Services, text: &str) -> Completions {
    let is_quoted = |at: &usize| !text[at + 2..].contains(['"', '\n']);
    let start = text.rfind("@\"").filter(is_quoted);
    let word =
        start.map_or(text.rsplit([' ', '\t', '\n', '(']).next().unwrap_or(text), |at| &text[at..]);
    let before = text[..text.len() - word.len()].trim();
    let items = if let Some(query) = word.strip_prefix('@') {
        references::complete(services, query.trim_start_matches('"')).await
    } else if before.is_empty() && word.starts_with('/') {
        let skills = crate::skills::command::names(services).await;
        let names = [commands::names(), skills, mcp::prompts::names(services)].concat();
        if word == "/" { names } else { best(&names, word, |item| item.label.clone()) }
    } else {
        let with_detail = |item: &Completion| {
            format!("{} {}", item.label, item.detail.as_deref().unwrap_or_default())
        };
        best(&commands::arguments(services, before).await, word, with_detail)
    };
    let shown = |item: Completion| Completion {
        label: safe_to_show(&item.label),
        detail: item.detail.as_deref().map(safe_to_show),
        ..item
    };
    Completions { replace: word.to_owned(), items: items.into_iter().map(shown).collect() }
}

fn best(items: &[Completion], query: &str, key: fn(&Completion) -> String) -> Vec<Completion> {
    let mut ranking = Ranking::new(query);
    items.iter().for_each(|item| ranking.offer(&key(item), item.label.len(), item));
    ranking.best_first().take(MOST_ITEMS).cloned().collect()
}
