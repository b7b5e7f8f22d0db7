//! The turn loop: tell the model what is new, stream its reply, run its calls, and go on until it
//! makes none and nothing holds it back.

mod calls;
mod first_run;
mod helper;
mod intake;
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
use crate::compaction::{self, Budget, Cause};
use crate::conversation::{Record, view};
use crate::goal::Pursuit;
use crate::hooks::{Firing, HookEvent, Said, lifecycle};
use crate::permissions::{self, trust};
use crate::prompt::texts::fill;
use crate::review::Author;
use crate::services::Services;
use crate::session::Session;
use crate::{
    Approval, Ending, Event, Level, Prompt, Reason, SaveBeforeCommands, cost, crew, lock, pipeline,
    skills,
};
pub(crate) use helper::run_helper;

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

pub(crate) async fn run(services: &Arc<Services>, prompt: Prompt, cancel: CancellationToken) {
    services.events.send(Event::TurnStarted);
    cancel.run_until_cancelled(permissions::refresh(services)).await;
    cancel.run_until_cancelled(first_run::offer_model(services)).await;
    let (ending, turn) = match Turn::begin(services, &prompt, cancel) {
        Ok(turn) => {
            let mut pursuit = Pursuit::new();
            let (Ok(ending) | Err(ending)) = turn.lead(prompt, &mut pursuit).await;
            pursuit.end(&turn);
            turn.wind_up(&ending).await;
            if ending.reason == Reason::Done {
                crew::team::hand_out(services, &turn.session);
            }
            (ending, Some(turn))
        }
        Err(ending) => {
            prompt.hand_back(&services.events);
            (ending, None)
        }
    };
    // What was written for a turn that went well should not run after one that did not.
    if !matches!(ending.reason, Reason::Done | Reason::Cancelled) {
        services.inbox.cancel();
    }
    let stored = turn.map_or(Ok(()), |turn| {
        let worked = turn.session.record(turn.session.tab.end_turn());
        let stored = worked.and(turn.session.record(Record::TurnEnded(ending.clone())));
        lifecycle::await_person(services, &turn.session);
        stored
    });
    services.events.send(Event::TurnEnded(stored.map_or_else(Ending::from, |()| ending)));
}

/// `/compact`.
pub(crate) async fn compact(
    services: &Arc<Services>,
    focus: &str,
    cancel: &CancellationToken,
) -> Result<String, String> {
    const NOTHING: &str = "There is nothing to compact yet.";
    let has_messages =
        |session: &Arc<Session>| !lock(&session.conversation).history.messages.is_empty();
    let turn = Turn::new(
        services,
        services.session().filter(has_messages).ok_or(NOTHING)?,
        "",
        cancel.clone(),
    );
    services.events.notice(Level::Info, "Compacting the conversation.");
    let work = async {
        let model = turn.model()?;
        turn.prepare(model.as_ref()).await?;
        compaction::compact(&turn, model.as_ref(), Cause::Asked(focus)).await
    };
    let report = work.await.map_err(|ending| ending.message.unwrap_or("Cancelled.".to_owned()))?;
    report.ok_or(NOTHING.to_owned())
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
            author: Arc::new(Author::new(services, title)),
            stop: Arc::default(),
            fallback: Arc::default(),
            session,
            cancel,
        }
    }

    fn begin(
        services: &Arc<Services>,
        prompt: &Prompt,
        cancel: CancellationToken,
    ) -> Result<Self, Ending> {
        if let Some(cause) = &services.settings().broken {
            return Err(
                Reason::Failed.because(format!("The settings must be mended first. {cause}"))
            );
        }
        let model = main_model(services)?;
        cost::check(services, model.as_ref()).map_err(|cause| Reason::Budget.because(cause))?;
        let session = services.session_or_new()?;
        session.tab.begin_turn();
        services.send_status();
        trust::offer(services);
        Ok(Self::new(services, session, &prompt.text, cancel))
    }

    async fn lead(&self, prompt: Prompt, pursuit: &mut Pursuit) -> Result<Ending, Ending> {
        let (schema, skill) = (self.services.answer_schema.get(), prompt.skill.clone());
        let ends_with_edits = prompt.ends_with_edits() && schema.is_none();
        // In case the turn before ended in a panic.
        self.session.skills.end_turn();
        if let Err(cause) = crew::role::lead(self).await {
            prompt.hand_back(&self.services.events);
            return Err(Reason::Failed.because(cause));
        }
        self.open_with(prompt).await?;
        let form = self.services.texts().answer_schema;
        self.tell(schema.map(|schema| fill(form, [("schema", &schema.text)])))?;
        if let Some((name, arguments)) = skill {
            let used = skills::invoke::for_person(self, &name, &arguments).await;
            self.may_go_on()?;
            // A fork's report is the answer, and costs no further request.
            let report = used.map_err(|cause| Reason::Stopped.because(cause))?;
            if schema.is_some() {
                self.tell(report)?;
            } else if let Some(text) = report {
                self.session.events.send(Event::Text { delta: text.clone() });
                self.keep(Vec::from_iter(
                    (!text.trim().is_empty()).then_some(Block::Text { text }),
                ))?;
                return Ok(Reason::Done.into());
            }
        }
        self.steps(ends_with_edits, pursuit).await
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
