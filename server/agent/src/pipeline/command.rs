//! Runs a command between two looks at the disk, and works out which changes were its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tandem_policy::{Confinement, redirection_targets};
use tandem_text::{Rope, Stored};
use tokio::time::Instant;

use super::CANCELLED;
use crate::checks;
use crate::conversation::{FileChange, Record};
use crate::hooks::{HookEvent, lifecycle};
use crate::ports::tracker::{Content, DiskChange};
use crate::services::Services;
use crate::session::Session;
use crate::tools::{Outcome, StartCommand};
use crate::turn::Turn;

/// No one else is likely to have written a file during a command this short.
const BRIEF: Duration = Duration::from_secs(1);
const UNCOVERED_LISTED: usize = 20;

pub(super) async fn run(
    turn: &Turn,
    command: &str,
    confinement: Option<Confinement>,
    start: StartCommand,
) -> Result<Outcome, String> {
    let Turn { services, session, .. } = turn;
    let (folder, cannot_write) =
        (session.folder(services), confinement.as_ref().is_some_and(|c| c.writable.is_empty()));
    let outcome = match cannot_write {
        true => start(confinement).await,
        false => tracked(turn, command, start(confinement)).await.ok_or(CANCELLED)?,
    };
    let now = session.folder(services);
    if now != folder {
        let fields = json!({"old_cwd": folder.to_string_lossy(), "new_cwd": now.to_string_lossy()});
        lifecycle::announce(services, session, HookEvent::CwdChanged, None, fields);
    }
    outcome
}

/// Checkpoints what `work` changes on disk. `None` if the turn was cancelled before it began.
pub async fn tracked<T>(turn: &Turn, command: &str, work: impl Future<Output = T>) -> Option<T> {
    let Turn { services, session, cancel, .. } = turn;
    // First, so that the save does not count as a second writer beside `work`.
    services.workspace.save_own_edits(cancel).await;
    let before = cancel.run_until_cancelled(note_background_changes(services, session));
    let Looked { had_company, mut touched, _running } = before.await?;
    let started = Instant::now();
    let outcome = work.await;
    let is_brief = started.elapsed() < BRIEF && !had_company;
    // Merely naming a file does not show that a command wrote it. `> file` does.
    let targets = if is_brief { Vec::new() } else { redirection_targets(command) };
    let is_target = |path: &Path, target: &Path| {
        target.file_name().is_some() && path.ends_with(target.strip_prefix(".").unwrap_or(target))
    };
    let is_sure = |path: &Path| is_brief || targets.iter().any(|target| is_target(path, target));
    touched.extend(checkpoint(services, session, &is_sure).await);
    cancel.run_until_cancelled(services.workspace.follow_disk()).await;
    checks::sync(services, &[], touched).await;
    services.review.look_again();
    Some(outcome)
}

pub struct Looked {
    had_company: bool,
    touched: Vec<PathBuf>,
    /// Tells other agents that a command is under way, for as long as this is kept.
    _running: Arc<()>,
}

/// Looks at the disk between commands. What has changed is the person's, unless other commands
/// were running.
pub async fn note_background_changes(services: &Services, session: &Session) -> Looked {
    let _looking = session.tasks.looking.lock().await;
    let had_company = session.tasks.were_running();
    let touched = if had_company {
        checkpoint(services, session, &|_| false).await
    } else {
        let changed = services.ports.tracker.catch_up(&services.workspace.roots()).await;
        services.workspace.buffers.take_saves();
        changed
    };
    Looked { had_company, touched, _running: session.tasks.in_foreground.clone() }
}

async fn checkpoint(
    services: &Services,
    session: &Session,
    is_sure: &(dyn Fn(&Path) -> bool + Sync),
) -> Vec<PathBuf> {
    let workspace = &services.workspace;
    let tracked = services.ports.tracker.changes(&workspace.roots(), session.log.clone()).await;
    let saves = workspace.buffers.take_saves();
    let paths = tracked.changes.iter().map(|change| change.path.clone()).collect();
    let attribute =
        |change: DiskChange| attribute(services, session, &saves, is_sure(&change.path), change);
    let files: Vec<_> = tracked.changes.into_iter().filter_map(attribute).collect();
    let uncovered = tracked
        .uncovered
        .iter()
        .filter(|(path, _)| !is_editors_own(path) && !services.ports.store.holds(path));
    let describe = |(path, why): &(PathBuf, String)| format!("{} ({why})", workspace.label(path));
    let uncovered: Vec<_> = uncovered.take(UNCOVERED_LISTED).map(describe).collect();
    if !(files.is_empty() && uncovered.is_empty()) {
        // If the log has failed, storing the call's result reports it.
        let _ = session.record(Record::Changed { files, uncovered });
    }
    paths
}

/// `None` if the change is known to be someone else's.
fn attribute(
    services: &Services,
    session: &Session,
    saves: &BTreeMap<PathBuf, Rope>,
    is_sure: bool,
    DiskChange { path, mut before, after, by_tandem }: DiskChange,
) -> Option<FileChange> {
    if by_tandem
        || is_editors_own(&path)
        || services.ports.store.holds(&path)
        || path.to_str().is_none()
    {
        return None;
    }
    let now_holds = |text: &Rope| {
        let Content::Bytes { hash, .. } = &after else { return false };
        let stored = session.log.kept(hash).ok().and_then(|bytes| Stored::decode(bytes).ok());
        stored.is_some_and(|stored| stored.loads_as(text))
    };
    let unsure = match saves.get(&path) {
        Some(saved) if now_holds(saved) => return None,
        // Both wrote it. Going back must not reach past the person's save.
        Some(saved) => {
            before = Content::of_text(&*session.log, &String::from(saved)).ok()?;
            true
        }
        // The editor may have saved it and not said so yet.
        None => {
            !is_sure || services.workspace.buffers.at(&path).is_some_and(|b| now_holds(&b.text))
        }
    };
    Some(FileChange { path, before, after, unsure, by: None })
}

/// Swap, backup and lock files.
fn is_editors_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_swap = name.starts_with('.') && (name.ends_with(".swp") || name.ends_with(".swo"));
    is_swap
        || name.ends_with('~')
        || name.starts_with(".#")
        || (name.starts_with('#') && name.ends_with('#'))
}
