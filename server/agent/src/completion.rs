//! Completes slash commands, their arguments and `@` references.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use crate::prompt::mentions::{DIAGNOSTICS, reference};
use crate::services::Services;
use crate::{commands, mcp};

const MOST_ITEMS: usize = 50;
/// The names are gathered once for a burst of keystrokes.
const FRESH_FOR: Duration = Duration::from_secs(3);
const MOST_FILES_OUTLINED: usize = 30;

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

/// What `@` can name, and when that was gathered.
#[derive(Default)]
pub(crate) struct FileList(tokio::sync::Mutex<Option<(Instant, Arc<Vec<Completion>>)>>);

pub(crate) async fn complete(services: &Services, text: &str) -> Completions {
    let is_quoted = |at: &usize| !text[at + 2..].contains(['"', '\n']);
    let start = text.rfind("@\"").filter(is_quoted);
    let word =
        start.map_or(text.rsplit([' ', '\t', '\n', '(']).next().unwrap_or(text), |at| &text[at..]);
    let before = text[..text.len() - word.len()].trim();
    let items = if let Some(query) = word.strip_prefix('@') {
        best(&references(services).await, query.trim_start_matches('"'), |item| item.label.clone())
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
    Completions { replace: word.to_owned(), items }
}

/// Fuzzy, and in favour of letters that start words. With no query, the order stays.
fn best(items: &[Completion], query: &str, key: fn(&Completion) -> String) -> Vec<Completion> {
    let pattern = Pattern::new(query, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let score =
        |item| Some((pattern.score(Utf32Str::new(&key(item), &mut buffer), &mut matcher)?, item));
    let mut scored: Vec<(u32, &Completion)> = items.iter().filter_map(score).collect();
    if !query.is_empty() {
        scored.sort_by_key(|(score, item)| (std::cmp::Reverse(*score), item.label.len()));
    }
    scored.into_iter().take(MOST_ITEMS).map(|(_, item)| item.clone()).collect()
}

async fn references(services: &Services) -> Arc<Vec<Completion>> {
    let mut cached = services.file_list.0.lock().await;
    if let Some((_, items)) = cached.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
        return items.clone();
    }
    let workspace = &services.workspace;
    let item = |label: String, detail: &str| Completion {
        text: reference(&label, None),
        ..Completion::new(label, detail)
    };
    let mut at_hand: Vec<_> =
        workspace.buffers.all().into_iter().map(|buffer| buffer.path).collect();
    at_hand.extend(services.session().iter().flat_map(|session| session.seen.paths()));
    let at_hand: BTreeSet<_> =
        at_hand.into_iter().filter(|path| workspace.is_in_project(path)).collect();

    let mut items: Vec<_> = at_hand.iter().map(|path| item(workspace.label(path), "")).collect();
    items.push(item(DIAGNOSTICS.to_owned(), "the problems in open files"));
    items.extend(mcp::resources::completions(services));
    let mut folders = BTreeSet::new();
    for root in workspace.roots() {
        let files = services
            .ports
            .search
            .files(services.scope(services.screen(), root.clone(), None))
            .await
            .unwrap_or_default();
        for file in &files {
            let inside = file.ancestors().skip(1).take_while(|folder| *folder != root);
            inside.take_while(|folder| folders.insert(folder.to_path_buf())).count();
            items.extend((!at_hand.contains(file)).then(|| item(workspace.label(file), "")));
        }
    }
    items.extend(folders.iter().map(|folder| item(format!("{}/", workspace.label(folder)), "")));
    for path in at_hand.iter().take(MOST_FILES_OUTLINED) {
        let Ok(file) = workspace.read(path).await else { continue };
        let symbols = services.ports.syntax.outline(&file.source()).await.unwrap_or_default();
        let named = symbols.into_iter().filter(|symbol| !symbol.name.contains(char::is_whitespace));
        items.extend(named.map(|symbol| {
            item(symbol.name, &format!("{}:{}", workspace.label(path), symbol.line + 1))
        }));
    }
    cached.insert((Instant::now(), Arc::new(items))).1.clone()
}
