//! A conversation's hooks that nothing waits for, and what they leave for the model.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Handler, Hook};
use crate::lock;
use crate::services::Services;
use crate::session::Session;

/// For hooks that are still running when their conversation ends.
const LAST_WAIT: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Running {
    tasks: TaskTracker,
    /// Those of the tasks that may wake the agent.
    wakers: TaskTracker,
    ended: CancellationToken,
    wakers_stopped: Mutex<CancellationToken>,
    news: Mutex<Vec<String>>,
    /// The SessionStart hooks that have run. Others may come into force later, with trust.
    pub(super) started: Mutex<Vec<Handler>>,
    /// The stamps of the files that FileChanged hooks watch.
    pub(super) watched: Mutex<BTreeMap<PathBuf, Option<u64>>>,
}

impl Running {
    /// It gets a moment to finish before Tandem exits.
    pub(super) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.ended.clone().run_until_cancelled_owned(work));
    }

    /// For a timer, which nothing should wait for.
    pub(super) fn spawn_idle(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(work));
    }

    pub fn tell(&self, notes: Vec<String>) {
        lock(&self.news).extend(notes);
    }

    pub fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut *lock(&self.news))
    }

    pub async fn let_finish(&self) {
        self.tasks.close();
        let _ = tokio::time::timeout(LAST_WAIT, self.tasks.wait()).await;
    }

    /// Waits for the hooks that may wake the agent. False if there were none.
    pub async fn await_wakers(&self) -> bool {
        let were_any = !self.wakers.is_empty();
        self.wakers.close();
        self.wakers.wait().await;
        were_any
    }

    /// After a cancel nothing starts the agent again but the person.
    pub fn stop_wakers(&self) {
        std::mem::take(&mut *lock(&self.wakers_stopped)).cancel();
    }

    pub fn end(&self) {
        self.ended.cancel();
    }
}

pub(super) fn detach(services: &Arc<Services>, session: &Arc<Session>, hook: Hook, input: Value) {
    let (running, wakes) = (&session.hooks, hook.config.async_rewake);
    let (services, session) = (services.clone(), session.clone());
    let work = async move {
        let said = super::answer(&services, &session, &hook, &input).await;
        let report = said.block().map(|text| format!("A {:?} hook reports: {text}", hook.event));
        session.hooks.tell(said.context);
        match report {
            Some(report) if wakes => services.inbox.wake(report),
            report => session.hooks.tell(Vec::from_iter(report)),
        }
    };
    if wakes {
        let work = lock(&running.wakers_stopped).clone().run_until_cancelled_owned(work);
        running.spawn(running.wakers.track_future(work).map(drop));
    } else {
        running.spawn(work);
    }
}
