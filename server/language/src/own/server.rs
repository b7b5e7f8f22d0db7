//! One language server, through all the lives of its process.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tandem_agent::lock;
use tandem_agent::ports::language::{Checked, Source};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::catalog::Entry;
use super::connection::Connection;
use super::documents::{Documents, Listener};
use super::launch::Launcher;
use super::reports::{Reports, Standing};
use super::supervisor;
use crate::protocol;

const MOST_FAILURES: u32 = 3;
/// A server that has run this long is forgiven its earlier failures.
const HEALTHY_TIME: Duration = Duration::from_secs(600);
/// How long a check waits for other files, once those asked about are known.
const OTHERS_TIME: Duration = Duration::from_secs(1);

pub struct Server {
    pub entry: Entry,
    pub root: PathBuf,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
pub struct State {
    pub documents: Documents,
    pub reports: Reports,
    /// From the end of the handshake.
    pub session: Option<Session>,
    task: Option<AbortOnDropHandle<()>>,
    /// Why the last process ended, until the next one starts.
    pub failure: Option<String>,
    failures: u32,
}

#[derive(Clone)]
pub struct Session {
    pub connection: Arc<Connection>,
    /// The answer to `initialize`.
    pub about: Arc<Value>,
}

impl Session {
    pub fn is(&self, name: &str) -> bool {
        self.about["serverInfo"]["name"] == name
    }

    pub fn listener<'a>(&'a self, reports: &'a mut Reports) -> Listener<'a> {
        Listener { connection: &self.connection, reports, is_clangd: self.is("clangd") }
    }
}

impl Server {
    pub fn new(entry: Entry, root: PathBuf) -> Arc<Self> {
        Arc::new(Self { entry, root, state: Mutex::default(), changed: Notify::new() })
    }

    /// Does nothing if it runs, or has failed too often.
    pub fn start(self: &Arc<Self>, launcher: &Launcher) {
        let mut state = lock(&self.state);
        if state.task.is_some() || state.failures >= MOST_FAILURES {
            return;
        }
        let (server, launcher) = (self.clone(), launcher.clone());
        let run = async move {
            let started = Instant::now();
            let failure = supervisor::run(&server, &launcher).await;
            server.failed(failure, started.elapsed());
        };
        state.failure = None;
        state.task = Some(AbortOnDropHandle::new(tokio::spawn(run)));
    }

    pub fn is_among(self: &Arc<Self>, servers: &[Arc<Self>]) -> bool {
        servers.iter().any(|one| Arc::ptr_eq(one, self))
    }

    pub fn is_running(&self) -> bool {
        lock(&self.state).task.is_some()
    }

    pub fn stop(&self) {
        self.update(|state| {
            if state.task.is_some() {
                let failure = Some(format!("{} was stopped", self.entry.name));
                *state = State { failure, ..State::default() };
            }
        });
    }

    fn failed(&self, what: String, lifetime: Duration) {
        let mut failure = format!("{} {what}", self.entry.name);
        tracing::warn!("{failure}");
        self.update(|state| {
            let failures = if lifetime > HEALTHY_TIME { 1 } else { state.failures + 1 };
            let mut documents = std::mem::take(&mut state.documents);
            if failures >= MOST_FAILURES {
                failure += &format!(" (given up after {failures} tries)");
                documents = Documents::default();
            }
            *state = State { documents, failure: Some(failure), failures, ..State::default() };
        });
    }

    /// Why it will not be started again.
    pub fn given_up(&self) -> Option<String> {
        let state = lock(&self.state);
        state.failure.clone().filter(|_| state.failures >= MOST_FAILURES)
    }

    pub fn following(&self) -> Vec<PathBuf> {
        lock(&self.state).documents.paths().cloned().collect()
    }

    pub fn sync(&self, sources: Vec<Source>, changed_on_disk: &[PathBuf]) {
        self.update(|State { documents, reports, session, .. }| {
            let listener = session.as_ref().map(|session| session.listener(reports));
            documents.sync(sources, changed_on_disk, listener);
        });
    }

    /// With no `paths`, gives at once the reports that are current.
    pub async fn check(self: &Arc<Self>, paths: &[PathBuf], launcher: &Launcher) -> Checked {
        let limit = launcher.time_limit;
        if !paths.is_empty() {
            self.start(launcher);
            self.update(|state| paths.iter().for_each(|path| state.documents.touch(path)));
            self.await_reports(paths, limit, limit).await;
            if paths.iter().all(|path| lock(&self.state).is_reported(path, limit)) {
                self.await_reports(&self.following(), OTHERS_TIME, limit).await;
            }
        }
        let state = lock(&self.state);
        let mut checked = Checked::default();
        for path in state.documents.paths() {
            if let Standing::Current(diagnostics) = state.reports.standing(path, limit) {
                let problems = protocol::problems(diagnostics, &self.entry.name);
                checked.problems.insert(path.clone(), problems);
            }
        }
        for path in paths {
            match (state.reports.standing(path, limit), state.failure.as_deref()) {
                _ if checked.problems.contains_key(path) => {}
                (Standing::Failed(reason), _) | (_, Some(reason)) => {
                    checked.unchecked.insert(path.clone(), Some(reason.to_owned()));
                }
                _ => checked.not_ready.push(path.clone()),
            }
        }
        checked
    }

    /// Until each of `paths` has a current report or cannot get one, or `wait` has passed.
    pub async fn await_reports(&self, paths: &[PathBuf], wait: Duration, limit: Duration) {
        let deadline = Instant::now() + wait;
        while Instant::now() < deadline {
            let changed = self.changed.notified();
            let wake = {
                let state = lock(&self.state);
                let open = paths.iter().filter(|path| state.documents.holds(path));
                let wakes = open.filter_map(|path| match state.reports.standing(path, limit) {
                    Standing::Current(_) | Standing::Failed(_) => None,
                    Standing::Settling(until) => Some(until.min(deadline)),
                    Standing::Awaited => Some(deadline),
                });
                wakes.min().filter(|_| state.failure.is_none())
            };
            let Some(wake) = wake else { return };
            let _ = timeout_at(wake, changed).await;
        }
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.state));
        self.changed.notify_waiters();
        result
    }

    /// Waits for a state of which `look` makes something.
    pub async fn until<T>(&self, look: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&lock(&self.state)) {
                return found;
            }
            changed.await;
        }
    }
}

impl State {
    fn is_reported(&self, path: &Path, limit: Duration) -> bool {
        matches!(self.reports.standing(path, limit), Standing::Current(_))
    }
}
