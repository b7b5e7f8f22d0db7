//! Git's snapshot takes longer than all the rest of a start, so it is asked for first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::maybe_done;
use tokio_util::task::AbortOnDropHandle;

use crate::Processes;

pub struct EarlySnapshot {
    folder: PathBuf,
    processes: Arc<Processes>,
    task: AbortOnDropHandle<Option<String>>,
}

impl EarlySnapshot {
    pub fn start(folder: &Path, processes: Arc<Processes>) -> Self {
        let own = folder.to_owned();
        let mut snapshot = Box::pin(maybe_done(async move { super::snapshot(&own).await }));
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
