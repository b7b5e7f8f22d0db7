//! One agent, whether or not it is at work.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, oneshot};

use super::report::{Report, Status};
use crate::conversation::Spent;
use crate::event::Events;
use crate::inbox::Inbox;
use crate::lock;
use crate::ports::Log;
use crate::services::Services;
use crate::session::Session;
use crate::skills::powers::Powers;
use crate::turn::Turn;

/// What its conversation's log keeps of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Badge {
    pub id: String,
    pub name: Option<String>,
    /// The name of its definition.
    pub kind: String,
    pub title: String,
    pub model: String,
    /// The id of the agent that started it.
    pub parent: Option<String>,
    pub team: Option<String>,
    pub is_fork: bool,
    pub is_for_skill: bool,
    /// It works in a worktree of its own, which has its id for a name.
    pub is_isolated: bool,
    /// Or else in its parent's.
    pub worktree: Option<String>,
    /// It only reads until the lead has approved its plan.
    pub must_plan: bool,
}

pub struct Member {
    pub badge: Badge,
    pub inbox: Inbox,
    pub(super) parent: Arc<Session>,
    /// Those in force above it when it was started.
    pub(super) restrictions: Vec<Powers>,
    /// The agents below it may keep it open after it has ended, and it can be open only once.
    pub(super) transcript: Mutex<Option<Weak<dyn Log>>>,
    pub(super) state: Mutex<State>,
    pub(super) changed: Arc<Notify>,
}

#[derive(Default)]
pub(super) struct State {
    /// Whoever waits for the report. With no one, it goes to the parent's inbox.
    pub waiter: Option<oneshot::Sender<Report>>,
    /// `None` from when it is given work until that ends.
    pub report: Option<Report>,
    pub planning: Option<Planning>,
    pub is_stopping: bool,
    pub spent: Spent,
    pub activity: String,
    /// The id of each task that it has been handed, as often as that was.
    pub handed: Vec<u32>,
    /// The calls whose start the conversation has shown.
    pub shown_calls: HashSet<String>,
}

impl State {
    pub fn is_dead(&self) -> bool {
        self.is_stopping || self.report.as_ref().is_some_and(|report| report.status != Status::Done)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Planning {
    Drafting,
    Sent,
}

pub enum Waited {
    Ended(Report),
    Working,
    Cancelled,
}

impl Badge {
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// For the person.
    pub fn caption(&self) -> String {
        format!("{} ({}): {}", self.label(), self.kind, self.title)
    }
}

impl Member {
    pub(super) fn new(services: &Services, parent: Arc<Session>, badge: Badge) -> Arc<Self> {
        let planning = badge.must_plan.then_some(Planning::Drafting);
        Arc::new(Self {
            inbox: Inbox::new(Events::unheard()),
            state: Mutex::new(State { planning, ..State::default() }),
            changed: services.background_changed.clone(),
            restrictions: parent.lineage().map(|above| above.skills.restrictions()).collect(),
            transcript: Mutex::default(),
            badge,
            parent,
        })
    }

    pub fn is_working(&self) -> bool {
        !self.inbox.is_idle()
    }

    pub fn is_planning(&self) -> bool {
        lock(&self.state).planning.is_some()
    }

    pub fn awaits_lead(&self) -> bool {
        lock(&self.state).planning == Some(Planning::Sent)
    }

    pub(super) fn status(&self) -> Option<Status> {
        lock(&self.state).report.as_ref().map(|report| report.status)
    }

    pub(super) fn is_dead(&self) -> bool {
        lock(&self.state).is_dead()
    }

    pub fn works_for(&self, session: &Session) -> bool {
        self.badge.parent.as_ref() == session.agent().map(|own| &own.badge.id)
    }

    pub fn is_in(&self, worktree: &str) -> bool {
        self.badge.worktree.as_deref() == Some(worktree)
    }

    pub fn activity(&self) -> String {
        lock(&self.state).activity.clone()
    }

    pub fn note_spent(&self, spent: Spent) {
        lock(&self.state).spent = spent;
        self.changed.notify_one();
    }

    /// Takes the next report, or the last one if there will be no other.
    pub fn expect_report(&self) -> oneshot::Receiver<Report> {
        let ((sender, receiver), mut state) = (oneshot::channel(), lock(&self.state));
        match state.report.clone() {
            Some(report) => _ = sender.send(report),
            None => state.waiter = Some(sender),
        }
        receiver
    }

    pub async fn wait(
        &self,
        turn: &Turn,
        mut report: oneshot::Receiver<Report>,
        limit: Duration,
    ) -> Waited {
        let waited =
            turn.cancel.run_until_cancelled(tokio::time::timeout(limit, &mut report)).await;
        report.close();
        match (waited, report.try_recv()) {
            (Some(Ok(Ok(report))), _) | (_, Ok(report)) => Waited::Ended(report),
            (Some(_), _) => Waited::Working,
            (None, _) => Waited::Cancelled,
        }
    }

    /// Lets whoever waits for it go on. False if no one did.
    pub fn move_to_background(&self) -> bool {
        lock(&self.state).waiter.take().is_some_and(|waiter| !waiter.is_closed())
    }

    /// Its parent gets a report, as at any end.
    pub fn stop(&self) {
        let is_above = |other: &Arc<Self>| {
            other
                .parent
                .lineage()
                .filter_map(Session::agent)
                .any(|own| own.badge.id == self.badge.id)
        };
        let may_wake = self.badge.team.is_some() || self.parent.crew.working().iter().any(is_above);
        let mut state = lock(&self.state);
        let status = state.report.as_ref().map(|report| report.status);
        if status.is_none_or(|status| status == Status::Done && may_wake) {
            state.is_stopping = true;
            self.inbox.cancel();
            // Its own task reports, so it is woken in case it has just finished.
            self.inbox.renew();
            self.inbox.deliver(String::new());
        }
    }

    /// Stops it, and takes its report in the parent's place.
    pub async fn halt(&self) -> Option<Report> {
        let (sender, mut report) = oneshot::channel();
        lock(&self.state).waiter = Some(sender);
        self.stop();
        self.inbox.settled().await;
        report.try_recv().ok().or_else(|| lock(&self.state).report.clone())
    }
}
