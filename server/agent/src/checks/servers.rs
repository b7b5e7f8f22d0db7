//! Keeps the language servers on the workspace's text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::timeout;

use crate::ports::language::{Checked, Roots, Source};
use crate::services::Services;
use crate::turn::Turn;
use crate::workspace::Version;
use crate::worktree::{self, Worktree};

/// Says which files the reports leave out.
pub fn gaps(services: &Services, checked: &Checked) -> Vec<String> {
    let label = |path| services.workspace.label(path);
    let unchecked = checked.unchecked.iter().map(|(path, why)| match why {
        Some(why) => format!("No checker for {} ({}).", label(path), why.trim_end_matches('.')),
        None => format!("No checker for {}.", label(path)),
    });
    let not_ready = checked
        .not_ready
        .iter()
        .map(|path| format!("Diagnostics for {} are not ready.", label(path)));
    unchecked.chain(not_ready).collect()
}

pub async fn check(turn: &Turn, paths: &[PathBuf], limit: Duration) -> Option<Checked> {
    let services = &turn.services;
    sync(services, paths, Vec::new()).await;
    let checked = timeout(limit, services.ports.language_servers.check(paths)).await.ok()?;
    Some(screened(turn, paths, checked))
}

/// Whether a file's problems are told unasked. A message may quote its file.
pub fn shown(turn: &Turn) -> impl Fn(&Path) -> bool {
    let screen = turn.screen();
    move |path| worktree::is_at_hand(turn, path) && !screen.hides(path)
}

/// Those that were asked about have been judged already.
pub fn screened(turn: &Turn, asked: &[PathBuf], mut checked: Checked) -> Checked {
    let is_shown = shown(turn);
    checked.problems.retain(|path, _| asked.contains(path) || is_shown(path));
    checked
}

/// Gives the language servers the present text of `paths`, of all that they hold, and of all that
/// is unsaved.
pub async fn sync(services: &Services, paths: &[PathBuf], mut changed_on_disk: Vec<PathBuf>) {
    let (workspace, servers) = (&services.workspace, &services.ports.language_servers);
    name_roots(services, None);
    let unsaved = workspace.buffers.modified().into_iter().map(|buffer| buffer.path);
    let unsaved = unsaved.filter(|path| {
        !paths.is_empty() && services.counts_as_project(path) && servers.may_check(path)
    });
    let mut wanted: BTreeSet<_> = paths.iter().cloned().chain(unsaved).collect();
    let all: BTreeSet<_> = wanted.iter().cloned().chain(servers.following()).collect();
    let mut sources = Vec::new();
    for path in all {
        match workspace.read(&path).await {
            Ok(file) if file.exists() => sources.push(file.source()),
            _ => changed_on_disk.push(path),
        }
    }
    // A worktree may have been left meanwhile, and its files would start its servers again.
    wanted.extend(servers.following());
    sources.retain(|source| wanted.contains(&source.path));
    if !(sources.is_empty() && changed_on_disk.is_empty()) {
        servers.sync(sources, changed_on_disk);
    }
}

/// A file that the model reads may be edited next, or be broken by an edit elsewhere.
pub fn warm_up(turn: &Turn, path: &Path, version: &Version) {
    let servers = &turn.services.ports.language_servers;
    name_roots(&turn.services, None);
    if worktree::is_at_hand(turn, path) && servers.may_check(path) {
        servers
            .sync(vec![Source { path: path.to_owned(), text: version.text.clone() }], Vec::new());
    }
}

/// Tells the language servers which folders and worktrees there are. Those of `left` are ended.
pub fn name_roots(services: &Services, left: Option<&Worktree>) {
    let mut trees = services.session().map(|session| worktree::all(&session)).unwrap_or_default();
    trees.retain(|tree| Some(tree) != left);
    let workspace = &services.workspace;
    services.ports.language_servers.set_roots(Roots {
        folders: workspace.roots(),
        additional: services.settings().additional_folders.clone(),
        worktrees: trees.iter().map(|tree| tree.counterpart(&workspace.root())).collect(),
    });
}
