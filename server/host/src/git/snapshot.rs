//! The branch, the status and the last commits, as the model is told them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::maybe_done;
use tokio_util::task::AbortOnDropHandle;

use super::{git, is_in_repository, output_in, without_own_filters};
use crate::Processes;

/// The first request waits for this, and the model can always ask git itself.
const PATIENCE: Duration = Duration::from_secs(1);
const STATUS_LINES: usize = 30;

pub async fn snapshot(folder: &Path) -> Option<String> {
    if !is_in_repository(folder) {
        return None;
    }
    let mut log = git(folder);
    log.args(["log", "-5", "--no-show-signature", "--format=%h %<(100,trunc)%s"]);
    let (status, log) = tokio::join!(status(folder), output(log));
    let status = status.unwrap_or_else(|| "(The status is not available.)".to_owned());
    let mut lines: Vec<_> = status.lines().take(STATUS_LINES).map(str::to_owned).collect();
    match status.lines().count() - lines.len() {
        0 => {}
        more => lines.push(format!("({more} more)")),
    }
    if let Some(log) = log {
        lines.push("Recent commits:".to_owned());
        lines.extend(log.lines().map(|line| line.trim_end().to_owned()));
    }
    Some(lines.join("\n"))
}

async fn status(folder: &Path) -> Option<String> {
    let mut status = without_own_filters(folder, PATIENCE).await?;
    status.args(["status", "--short", "--branch", "--no-renames", "--ignore-submodules=all"]);
    output(status).await
}

async fn output(command: Command) -> Option<String> {
    Some(String::from_utf8_lossy(&output_in(command, PATIENCE).await.ok()?).into_owned())
}

/// A snapshot takes longer than all the rest of a start, so it is asked for first.
pub struct EarlySnapshot {
    folder: PathBuf,
    processes: Arc<Processes>,
    task: AbortOnDropHandle<Option<String>>,
}

impl EarlySnapshot {
    pub fn start(folder: &Path, processes: Arc<Processes>) -> Self {
        let own = folder.to_owned();
        let mut snapshot = Box::pin(maybe_done(async move { snapshot(&own).await }));
        // The first poll starts git. A task would get none until this thread is free.
        snapshot.as_mut().now_or_never();
        let task = tokio::spawn(async move {
            snapshot.as_mut().await;
            snapshot.as_mut().take_output()?
        });
        Self { folder: folder.to_owned(), processes, task: AbortOnDropHandle::new(task) }
    }

    /// `None` once another program has run, since a hook may switch branches, for one.
    pub async fn of(self, folder: &Path) -> Option<String> {
        if folder != self.folder || self.processes.has_started_any() {
            return None;
        }
        self.task.await.ok()?
    }
}
