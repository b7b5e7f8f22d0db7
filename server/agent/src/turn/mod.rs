//! The turn loop: tell the model what is new, stream its reply, run its calls, and go on until it
//! makes none and nothing holds it back.
//!
//! The person's turns begin in [`lead`] and an agent's in [`helper`]. Both then take [`steps`].

mod calls;
mod first_run;
mod helper;
mod intake;
mod lead;
mod reply;
mod request;
mod steps;
mod stopping;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::json;
use tandem_model::{Block, Model};
use tandem_policy::{Policy, Screen};
use tokio_util::sync::CancellationToken;

use crate::approvals::Ticket;
use crate::compaction::Budget;
use crate::conversation::{Record, view};
use crate::hooks::{Firing, HookEvent, Said, lifecycle};
use crate::review::Author;
use crate::services::Services;
use crate::session::Session;
use crate::{Answer, Approval, Ending, Event, Level, Reason, SaveBeforeCommands, lock, pipeline};
pub(crate) use helper::run_helper;
pub(crate) use lead::{compact, run};

pub(crate) const BUG: &str = "Tandem hit a bug. Its log has the details.";
const CANCELLED: &str = "The person cancelled the turn here.";

/// What a turn's steps and tool calls share.
#[derive(Clone)]
pub(crate) struct Turn {
    pub services: Arc<Services>,
    pub session: Arc<Session>,
    pub cancel: CancellationToken,
    /// The setting, until the person answers for this turn.
    pub save_before_commands: Arc<Mutex<SaveBeforeCommands>>,
    /// Names the turn's edits in review.
    pub author: Arc<Author>,
    /// A hook's reason for ending the turn.
    stop: Arc<OnceLock<String>>,
    fallback: Arc<OnceLock<Arc<dyn Model>>>,
}

impl Turn {
    pub fn new(
        services: &Arc<Services>,
        session: Arc<Session>,
        title: &str,
        cancel: CancellationToken,
    ) -> Self {
        Self {
            services: services.clone(),
            save_before_commands: Arc::new(Mutex::new(services.settings().save_before_commands)),
            author: Arc::new(Author::new(services, &session, title)),
            stop: Arc::default(),
            fallback: Arc::default(),
            session,
            cancel,
        }
    }

    async fn wind_up(&self, ending: &Ending) {
        self.session.skills.end_turn();
        if ending.reason == Reason::Cancelled && lock(&self.session.conversation).is_in_turn() {
            // If the log has failed, storing the ending reports it.
            let _ = self.tell([CANCELLED.to_owned()]);
        }
        self.services.workspace.save_own_edits(&self.cancel).await;
        if self.session.helper().is_none() {
            self.services.ports.syntax.rest();
        }
        self.services.review.store(&self.services);
        if !self.session.tasks.list().is_empty() {
            pipeline::note_background_changes(&self.services, &self.session).await;
        }
        if ending.reason == Reason::ModelError {
            let fields = json!({"error": "unknown", "error_details": ending.message});
            lifecycle::announce(
                &self.services,
                &self.session,
                HookEvent::StopFailure,
                None,
                fields,
            );
        }
    }

    pub fn model(&self) -> Result<Arc<dyn Model>, Ending> {
        let helpers = self.session.helper().map(|helper| helper.model.clone());
        let own = self.fallback.get().cloned().or(self.session.skills.model()).or(helpers);
        own.map_or_else(|| main_model(&self.services), Ok)
    }

    /// In tokens.
    pub fn window(&self) -> u64 {
        self.model().map_or(0, |model| Budget::of(model.as_ref(), &self.session).window)
    }

    /// In bytes. Most tools keep to smaller budgets of their own.
    pub fn largest_result(&self) -> usize {
        self.model().map_or(usize::MAX / 4, |model| {
            Budget::of(model.as_ref(), &self.session).largest_result()
        })
    }

    /// With an agent's own rules.
    pub fn policy(&self) -> Policy {
        self.services.policy_for(&self.session)
    }

    pub fn screen(&self) -> Screen {
        self.policy().screen()
    }

    pub fn firing(&self, event: HookEvent) -> Firing<'_> {
        Firing::of(&self.services, &self.session, event)
    }

    /// Notes a hook's wish to end the turn.
    pub fn heed(&self, said: Said) -> Said {
        if let Some(reason) = &said.stop {
            let _ = self.stop.set(reason.clone());
        }
        said
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.get().is_some()
    }

    /// An error if the person or a hook has ended the turn.
    fn may_go_on(&self) -> Result<(), Ending> {
        match self.stop.get() {
            _ if self.cancel.is_cancelled() => Err(Reason::Cancelled.into()),
            Some(reason) => {
                Err(Reason::Stopped.because(format!("A hook ended the turn: {reason}")))
            }
            None => Ok(()),
        }
    }

    /// Shows an approval, and lets hooks know that the agent waits.
    pub fn open(&self, approval: Approval) -> Ticket<'_> {
        lifecycle::notify(&self.services, &self.session, "permission_prompt", &approval.title);
        self.services.approvals.open(approval, self.session.agent().map(|own| own.badge.label()))
    }

    /// The same, and waits for the answer, if this conversation may ask at all.
    pub async fn ask(&self, approval: Approval) -> Answer {
        match self.services.may_ask(&self.session) {
            true => self.open(approval).answer().await,
            false => Answer::Unattended,
        }
    }

    /// Stores a record, and shows it.
    pub fn record(&self, record: Record) -> io::Result<()> {
        let event = view::event(&record);
        let stored = self.session.record(record);
        event.into_iter().for_each(|event| self.session.events.send(event));
        stored
    }

    fn tell(&self, notes: impl IntoIterator<Item = String>) -> io::Result<()> {
        notes.into_iter().try_for_each(|text| self.record(Record::Note { text }))
    }

    /// Stores the reply that has been streamed.
    fn keep(&self, blocks: Vec<Block>) -> io::Result<()> {
        let kept = !blocks.is_empty();
        let stored = self.record(Record::Reply { blocks });
        self.session.events.send(Event::ReplyEnded { kept });
        stored
    }

    pub fn last_reply(&self) -> String {
        let conversation = lock(&self.session.conversation);
        let mut replies = conversation.history.messages.iter().rev();
        let last = replies.find(|message| message.role == tandem_model::Role::Assistant);
        last.iter().flat_map(|message| &message.blocks).filter_map(Block::text).collect()
    }

    fn notice(&self, level: Level, text: impl Into<String>) {
        self.session.events.notice(level, text);
    }
}

fn main_model(services: &Services) -> Result<Arc<dyn Model>, Ending> {
    lock(&services.model).clone().map_err(|cause| Reason::ModelError.because(cause))
}
