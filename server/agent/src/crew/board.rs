//! The task list that a team shares. It is stored in the lead's log.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mail::LEAD;
use crate::conversation::Record;
use crate::session::Session;
use crate::{TaskKind, TaskState, lock};

const MOST_TASKS: usize = 2000;

#[derive(Clone, Default)]
pub struct Board(BTreeMap<u32, Task>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub id: u32,
    pub subject: String,
    pub description: String,
    pub status: Status,
    pub owner: Option<String>,
    pub blocked_by: BTreeSet<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    Completed,
    Deleted,
}

#[derive(Clone, Default)]
pub struct Change {
    pub status: Option<Status>,
    /// An empty name gives it back to the pool.
    pub owner: Option<String>,
    pub subject: Option<String>,
    pub description: Option<String>,
    pub blocked_by: Vec<u32>,
}

impl Task {
    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Pending | Status::InProgress)
    }
}

/// Looks at the board and stores what follows from that, with no one in between.
pub fn change(
    session: &Session,
    decide: impl FnOnce(&Board) -> Result<Task, String>,
) -> Result<Task, String> {
    let (root, _deciding) = (session.root(), lock(&session.crew.deciding));
    let task = decide(&lock(&root.conversation).board)?;
    root.store(Record::Task(task.clone()))?;
    Ok(task)
}

pub fn look<T>(session: &Session, look: impl FnOnce(&Board) -> T) -> T {
    look(&lock(&session.root().conversation).board)
}

impl Board {
    pub fn put(&mut self, task: Task) {
        self.0.insert(task.id, task);
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.0.values().filter(|task| task.status != Status::Deleted)
    }

    pub fn get(&self, id: u32) -> Result<&Task, String> {
        let found = self.0.get(&id).filter(|task| task.status != Status::Deleted);
        found.ok_or_else(|| format!("There is no task {id}. TaskList shows them."))
    }

    pub fn created(&self, subject: String, change: Change) -> Result<Task, String> {
        if self.0.len() >= MOST_TASKS {
            return Err(format!("The list has had {MOST_TASKS} tasks, which is the most."));
        }
        let id = self.0.last_key_value().map_or(1, |(id, _)| id.saturating_add(1));
        self.applied(
            Task { id, ..Task::default() },
            LEAD,
            Change { subject: Some(subject), ..change },
        )
    }

    /// What `by` may make of a task. Only the lead can take one from its owner.
    pub fn updated(&self, id: u32, by: &str, change: Change) -> Result<Task, String> {
        let task = self.get(id)?;
        let is_claim = change.status == Some(Status::InProgress)
            && change.owner.as_deref().is_none_or(|name| name == by);
        match task.owner.as_deref() {
            _ if task.status == Status::Completed
                && (by != LEAD || change.status == Some(Status::Completed)) =>
            {
                Err(format!("Task {id} is completed already."))
            }
            Some(owner) if owner != by && (by != LEAD || is_claim) => {
                Err(format!("Task {id} belongs to {owner}."))
            }
            _ => self.applied(task.clone(), by, change),
        }
    }

    fn applied(&self, mut task: Task, by: &str, change: Change) -> Result<Task, String> {
        let id = task.id;
        for other in change.blocked_by {
            if self.depends_on(self.get(other)?.id, id) {
                return Err(format!("Task {id} cannot wait for {other}, which would wait for it."));
            }
            task.blocked_by.insert(other);
        }
        if change.subject.as_ref().is_some_and(|subject| subject.trim().is_empty()) {
            return Err("subject is empty.".to_owned());
        }
        task.subject = change.subject.unwrap_or(task.subject);
        task.description = change.description.unwrap_or(task.description);
        match (change.owner, change.status) {
            (Some(name), _) if name.is_empty() => {
                (task.owner, task.status) = (None, Status::Pending)
            }
            (Some(name), _) if task.owner.as_ref() != Some(&name) => {
                (task.owner, task.status) = (Some(name), Status::Pending)
            }
            (None, Some(Status::Pending)) => task.owner = None,
            _ => {}
        }
        task.status = change.status.unwrap_or(task.status);
        if let Some(Status::InProgress | Status::Completed) = change.status {
            if let Some(other) = self.blockers(&task).next() {
                return Err(format!("Task {id} waits for task {other}."));
            }
            task.owner.get_or_insert_with(|| by.to_owned());
        }
        Ok(task)
    }

    fn depends_on(&self, from: u32, target: u32) -> bool {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(id) = next.pop() {
            next.extend(
                self.0
                    .get(&id)
                    .filter(|_| seen.insert(id))
                    .iter()
                    .flat_map(|task| &task.blocked_by),
            );
        }
        seen.contains(&target)
    }

    fn blockers(&self, task: &Task) -> impl Iterator<Item = u32> {
        task.blocked_by.iter().copied().filter(|id| self.0.get(id).is_some_and(Task::is_open))
    }

    pub fn held_by(&self, name: &str) -> impl Iterator<Item = &Task> {
        self.tasks().filter(move |task| task.is_open() && task.owner.as_deref() == Some(name))
    }

    /// What a teammate should do next: one that was given to it, or else the oldest free one.
    pub fn next_for(&self, name: &str, may_have: impl Fn(u32) -> bool) -> Option<&Task> {
        let is_ready = |task: &&Task| {
            task.status == Status::Pending
                && self.blockers(task).next().is_none()
                && may_have(task.id)
        };
        let is_busy = self.held_by(name).any(|task| task.status == Status::InProgress);
        let free = || self.tasks().filter(|task| task.owner.is_none()).find(is_ready);
        self.held_by(name).find(is_ready).or_else(free).filter(|_| !is_busy)
    }

    pub fn state(&self, task: &Task) -> String {
        let waits: Vec<_> = self.blockers(task).map(|id| id.to_string()).collect();
        let status = match task.status {
            Status::Pending if !waits.is_empty() => &format!("waits for {}", waits.join(", ")),
            Status::Pending => "pending",
            Status::InProgress => "in progress",
            Status::Completed => "completed",
            Status::Deleted => "deleted",
        };
        task.owner.as_ref().map_or(status.to_owned(), |owner| format!("{status}; {owner}"))
    }

    pub fn line(&self, task: &Task) -> String {
        format!("Task {} ({}): {}", task.id, self.state(task), task.subject)
    }

    /// The open ones, each under the agent that has it.
    pub fn shown(&self, id_of: impl Fn(&str) -> Option<String>) -> Vec<TaskState> {
        let shown = |task: &Task| TaskState {
            running: false,
            parent: task.owner.as_deref().and_then(&id_of),
            ..TaskState::new(
                TaskKind::Task,
                &format!("#{}", task.id),
                &task.subject,
                &self.state(task),
            )
        };
        self.tasks().filter(|task| task.is_open()).map(shown).collect()
    }
}
