//! Commands that run in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use tandem_text::shorten;
use tokio_util::task::AbortOnDropHandle;

use crate::Level;
use crate::ports::Job;
use crate::session::Services;

#[derive(Default)]
pub(crate) struct Tasks {
    started: AtomicUsize,
    tasks: DashMap<String, Task>,
}

struct Task {
    command: String,
    job: Arc<dyn Job>,
    /// The model knows that it has ended.
    reported: bool,
    _watcher: AbortOnDropHandle<()>,
}

impl Tasks {
    /// Returns the task's id. It is killed after `limit`.
    pub fn adopt(
        &self,
        services: &Arc<Services>,
        command: &str,
        job: Arc<dyn Job>,
        limit: Option<Duration>,
    ) -> String {
        let id = format!("task{}", self.started.fetch_add(1, Ordering::Relaxed) + 1);
        let command = shorten(command.lines().next().unwrap_or_default(), 80);
        let (services, watched) = (services.clone(), job.clone());
        let name = format!("{id} ({command})");
        let watcher = tokio::spawn(async move {
            if let Some(limit) = limit
                && tokio::time::timeout(limit, watched.wait()).await.is_err()
            {
                watched.stop().await;
            }
            let status = watched.wait().await.status;
            services.events.notice(Level::Info, format!("Background {name} ended: {status}."));
            services.workspace.follow_disk().await;
        });
        let _watcher = AbortOnDropHandle::new(watcher);
        self.tasks.insert(id.clone(), Task { command, job, reported: false, _watcher });
        id
    }

    pub fn job(&self, id: &str) -> Result<Arc<dyn Job>, String> {
        self.tasks.get(id).map(|task| task.job.clone()).ok_or_else(|| {
            let mut ids: Vec<_> = self.tasks.iter().map(|task| task.key().clone()).collect();
            ids.sort();
            match ids.is_empty() {
                true => {
                    format!("There is no task {id}, nor any other. Tasks end when Tandem exits.")
                }
                false => format!("There is no task {id}. The tasks are: {}.", ids.join(", ")),
            }
        })
    }

    pub fn mark_reported(&self, id: &str) {
        if let Some(mut task) = self.tasks.get_mut(id) {
            task.reported = true;
        }
    }

    /// A note for each task that has ended since the model last heard of it.
    pub fn news(&self) -> Vec<String> {
        let ended = self.tasks.iter_mut().filter(|task| !task.reported).filter_map(|mut task| {
            let status = task.job.exit()?.status;
            task.reported = true;
            let (id, Task { command, .. }) = task.pair();
            Some(format!("Background {id} ({command}) ended: {status}. TaskOutput has its output."))
        });
        let mut notes: Vec<_> = ended.collect();
        notes.sort();
        notes
    }

    pub fn clear(&self) {
        self.tasks.clear();
    }
}
