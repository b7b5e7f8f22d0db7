//! What `@` can name: files at hand and their symbols, resources, and all the project's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Completion, MOST_ITEMS, Ranking};
use crate::mcp;
use crate::prompt::mentions::{DIAGNOSTICS, reference};
use crate::services::Services;

/// Symbols are gathered once for a burst of keystrokes.
const FRESH_FOR: Duration = Duration::from_secs(3);
const MOST_FILES_OUTLINED: usize = 30;

/// Those of the files at hand, and when they were gathered.
#[derive(Default)]
pub(crate) struct Symbols(tokio::sync::Mutex<Option<(Instant, Arc<[Completion]>)>>);

/// Of a project's many names, only the best become items.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    Item(&'a Completion),
    Name(&'a Path, &'a str),
}

pub async fn complete(services: &Services, query: &str) -> Vec<Completion> {
    let workspace = &services.workspace;
    let buffers = workspace.buffers.all().into_iter().map(|buffer| buffer.path);
    let seen = services.session().into_iter().flat_map(|session| session.seen.paths());
    let at_hand: BTreeSet<_> =
        buffers.chain(seen).filter(|path| workspace.is_in_project(path)).collect();
    let mut first: Vec<_> = at_hand.iter().map(|path| item(workspace.label(path), "")).collect();
    first.push(item(DIAGNOSTICS.to_owned(), "the problems in open files"));
    first.extend(mcp::resources::completions(services));
    let symbols = symbols(services, &at_hand).await;

    let (roots, mut listings) = (workspace.roots(), Vec::new());
    for root in &roots {
        listings.push(services.ports.search.names(root).await);
    }
    services.ports.tracker.prepare(&roots);

    let mut ranking = Ranking::new(query);
    offer(&mut ranking, &first);
    for (root, names) in roots.iter().zip(&listings) {
        let mut key = match workspace.label(root) {
            label if label == "." => String::new(),
            label => label + "/",
        };
        let start = key.len();
        for name in names.split_terminator('\0') {
            key.truncate(start);
            key.push_str(name);
            ranking.offer(&key, key.len(), Candidate::Name(root, name));
        }
    }
    offer(&mut ranking, &symbols);

    let screen = services.screen();
    let to_item = |candidate| match candidate {
        Candidate::Item(item) => Some(item.clone()),
        Candidate::Name(root, name) => {
            let (path, slash) = (root.join(name), if name.ends_with('/') { "/" } else { "" });
            let is_hidden =
                if slash.is_empty() { screen.hides(&path) } else { screen.denies(&path) };
            (!is_hidden && !at_hand.contains(&path))
                .then(|| item(workspace.label(&path) + slash, ""))
        }
    };
    ranking.best_first().filter_map(to_item).take(MOST_ITEMS).collect()
}

fn offer<'a>(ranking: &mut Ranking<Candidate<'a>>, items: &'a [Completion]) {
    for item in items {
        ranking.offer(&item.label, item.label.len(), Candidate::Item(item));
    }
}

async fn symbols(services: &Services, files: &BTreeSet<PathBuf>) -> Arc<[Completion]> {
    let mut cached = services.symbols.0.lock().await;
    if let Some((_, items)) = cached.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
        return items.clone();
    }
    let (workspace, mut items) = (&services.workspace, Vec::new());
    for path in files.iter().take(MOST_FILES_OUTLINED) {
        let Ok(file) = workspace.read(path).await else { continue };
        let symbols = services.ports.syntax.outline(&file.source()).await.unwrap_or_default();
        let named = symbols.into_iter().filter(|symbol| !symbol.name.contains(char::is_whitespace));
        items.extend(named.map(|symbol| {
            item(symbol.name, &format!("{}:{}", workspace.label(path), symbol.line + 1))
        }));
    }
    cached.insert((Instant::now(), items.into())).1.clone()
}

fn item(label: String, detail: &str) -> Completion {
    Completion { text: reference(&label, None), ..Completion::new(label, detail) }
}
