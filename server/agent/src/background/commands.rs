//! Commands that run in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use tandem_text::first_line;
use tokio_util::task::AbortOnDropHandle;

use crate::ports::Job;
use crate::services::Services;
use crate::session::Session;
use crate::turn::Turn;
use crate::{Level, TaskKind, TaskState};

const MOST_RUNNING: usize = 100;

#[derive(Default)]
pub struct Tasks {
    started: AtomicUsize,
    were_running: AtomicBool,
    tasks: DashMap<String, Task>,
    /// Held during a look at the disk between commands.
    pub looking: tokio::sync::Mutex<()>,
    /// Each command that a turn waits for holds a clone.
    pub in_foreground: Arc<()>,
}

struct Task {
    /// The id of the agent that started it.
    owner: Option<String>,
    command: String,
    job: Arc<dyn Job>,
    /// The model knows that it has ended.
    reported: bool,
    _watcher: AbortOnDropHandle<()>,
}

impl Tasks {
    pub fn check_room(&self) -> Result<(), String> {
        match self.tasks.iter().filter(|task| task.job.exit().is_none()).count() {
            MOST_RUNNING.. => Err(format!(
                "Not run: {MOST_RUNNING} commands run in the background already. Stop one first."
            )),
            _ => Ok(()),
        }
    }

    /// Returns the task's id. It is killed after `limit`.
    pub fn adopt(
        &self,
        Turn { services, session, .. }: &Turn,
        command: &str,
        job: Arc<dyn Job>,
        limit: Option<Duration>,
    ) -> String {
        let id = format!("task{}", self.started.fetch_add(1, Ordering::Relaxed) + 1);
        let command = first_line(command, 80);
        let (shared, services, watched) = (services, services.clone(), job.clone());
        let name = format!("{id} ({command})");
        let watcher = tokio::spawn(async move {
            if let Some(limit) = limit
                && tokio::time::timeout(limit, watched.wait()).await.is_err()
            {
                watched.stop().await;
            }
            let status = watched.wait().await.status;
            services.events.notice(Level::Info, format!("Background {name} ended: {status}."));
            super::announce(&services);
            services.workspace.follow_disk().await;
        });
        self.were_running.store(true, Ordering::Relaxed);
        let _watcher = AbortOnDropHandle::new(watcher);
        self.tasks.insert(
            id.clone(),
            Task { owner: owner(session), command, job, reported: false, _watcher },
        );
        super::announce(shared);
        id
    }

    pub fn list(&self) -> Vec<TaskState> {
        let state = |id: &String, task: &Task| {
            let exit = task.job.exit();
            let state = exit.as_ref().map_or("running".to_owned(), |exit| exit.status.to_string());
            let new = TaskState::new(TaskKind::Command, id, &task.command, &state);
            TaskState { running: exit.is_none(), parent: task.owner.clone(), ..new }
        };
        let mut tasks: Vec<_> = self.tasks.iter().map(|task| state(task.key(), &task)).collect();
        tasks.sort_by(|a, b| (a.id.len(), &a.id).cmp(&(b.id.len(), &b.id)));
        tasks
    }

    pub fn job(&self, id: &str) -> Result<Arc<dyn Job>, String> {
        self.tasks.get(id).map(|task| task.job.clone()).ok_or_else(|| {
            let ids: Vec<_> = self.list().into_iter().map(|task| task.id).collect();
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
    pub fn news(&self, session: &Session) -> Vec<String> {
        let owner = owner(session);
        let ended =
            self.tasks.iter_mut().filter(|task| !task.reported && task.owner == owner).filter_map(
                |mut task| {
                    let status = task.job.exit()?.status;
                    task.reported = true;
                    let (id, Task { command, .. }) = task.pair();
                    Some(format!(
                        "Background {id} ({command}) ended: {status}. TaskOutput has its output."
                    ))
                },
            );
        let mut notes: Vec<_> = ended.collect();
        notes.sort();
        notes
    }

    /// Whether one has run since the last call, or another agent's command runs now, so that it may
    /// have changed files meanwhile.
    pub fn were_running(&self) -> bool {
        let is_running = self.tasks.iter().any(|task| task.job.exit().is_none());
        let has_company = Arc::strong_count(&self.in_foreground) > 1;
        self.were_running.swap(is_running, Ordering::Relaxed) || is_running || has_company
    }

    pub fn has_running(&self, session: &Session) -> bool {
        self.tasks.iter().any(|task| task.owner == owner(session) && task.job.exit().is_none())
    }

    pub fn end_those_of(&self, services: &Services, session: &Session) {
        let (owner, before) = (owner(session), self.tasks.len());
        self.tasks.retain(|_, task| owner.is_none() || task.owner != owner);
        if self.tasks.len() < before {
            super::announce(services);
        }
    }

    pub fn clear(&self) {
        self.tasks.clear();
    }
}

fn owner(session: &Session) -> Option<String> {
    session.agent().map(|member| member.badge.id.clone())
}
