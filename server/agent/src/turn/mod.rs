//! The turn loop: tell the model what is new, stream its reply, run its calls, and go on until it
//! makes none.

mod calls;
mod reply;

use std::io;
use std::sync::{Arc, Mutex};

use tandem_model::{Block, Model, Stop};
use tokio_util::sync::CancellationToken;

use crate::conversation::{Record, view};
use crate::review::Author;
use crate::session::{Services, Session};
use crate::{Ending, Event, Level, Prompt, Reason, SaveBeforeCommands, lock, pipeline, prompt};

const CONTINUATIONS: u32 = 3;
const CONTINUE: &str = "Your reply was cut off by the output limit, and none of its tool calls ran. \
    Go on from where it stopped, without repeating yourself. Split large calls into smaller ones.";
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
}

pub(crate) async fn run(services: &Arc<Services>, prompt: Prompt, cancel: CancellationToken) {
    services.events.send(Event::TurnStarted);
    let (ending, turn) = match Turn::begin(services, &prompt, cancel) {
        Ok(turn) => {
            let (Ok(ending) | Err(ending)) = turn.steps(prompt).await;
            turn.wind_up(&ending).await;
            (ending, Some(turn))
        }
        Err(ending) => {
            services.events.send(Event::Unsent { text: prompt.words() });
            (ending, None)
        }
    };
    // What was written for a turn that went well should not run after one that did not.
    if !matches!(ending.reason, Reason::Done | Reason::Cancelled) {
        services.inbox.cancel();
    }
    let stored = turn.map_or(Ok(()), |turn| turn.session.record(Record::TurnEnded(ending.clone())));
    services.events.send(Event::TurnEnded(stored.map_or_else(Ending::from, |()| ending)));
}

impl Turn {
    fn begin(
        services: &Arc<Services>,
        prompt: &Prompt,
        cancel: CancellationToken,
    ) -> Result<Self, Ending> {
        let model = current_model(services)?;
        if services.limits.budget_usd.is_some() && model.profile().price.is_none() {
            let cause =
                format!("A budget cannot be kept: the price of {} is unknown.", model.name());
            return Err(Reason::Budget.because(cause));
        }
        let session = services.session_or_new()?;
        services.send_status();
        let save_before_commands = Arc::new(Mutex::new(services.settings.save_before_commands));
        let author = Arc::new(Author::new(services, &prompt.text));
        Ok(Self { services: services.clone(), session, cancel, save_before_commands, author })
    }

    async fn steps(&self, prompt: Prompt) -> Result<Ending, Ending> {
        let Self { services, session, .. } = self;
        let ends_with_edits = prompt.ends_with_edits();
        services.review.look_again();
        self.tell(session.seen.news(services).await)?;
        self.take(vec![prompt]).await?;
        if lock(&session.conversation).prefix.is_none() {
            let prefix = self.cancel.run_until_cancelled(prompt::prefix(services)).await;
            self.record(Record::Prefix(prefix.ok_or(Reason::Cancelled)?))?;
        }
        let cost_before = lock(&session.conversation).totals.cost_usd;
        let (mut cuts, mut may_wait_for_checks) = (0, true);
        for _ in 0..services.limits.replies {
            let spent = lock(&session.conversation).totals.cost_usd - cost_before;
            if let Some(budget) = services.limits.budget_usd.filter(|budget| spent >= *budget) {
                return Ok(
                    Reason::Budget.because(format!("Spent ${spent:.4} of a ${budget} budget."))
                );
            }
            self.catch_up().await?;
            let (mut reply, early) =
                self.reply(current_model(services)?.as_ref(), cuts > 0).await?;
            match reply.stop {
                Stop::Refused(explanation) => {
                    self.keep(Vec::new())?;
                    let cause =
                        explanation.unwrap_or_else(|| "The model declined to answer.".into());
                    return Ok(Reason::Refusal.because(cause));
                }
                Stop::Cut => {
                    reply.blocks.retain(|block| block.text().is_some());
                    self.keep(reply.blocks)?;
                    cuts += 1;
                    if cuts > CONTINUATIONS {
                        return Ok(
                            Reason::ModelError.because("The reply kept hitting the output limit.")
                        );
                    }
                    self.notice(Level::Warning, "The reply hit the output limit. Continuing it.");
                    self.tell([CONTINUE.to_owned()])?;
                }
                Stop::Finished | Stop::Paused => {
                    cuts = 0;
                    lock(&session.conversation).name_calls(&mut reply.blocks);
                    let calls: Vec<_> =
                        reply.blocks.iter().filter_map(Block::call).cloned().collect();
                    self.keep(reply.blocks)?;
                    let only_clean_edits = self.run_calls(&calls, early).await?;
                    let is_finished = reply.stop == Stop::Finished
                        && (calls.is_empty() || (ends_with_edits && only_clean_edits));
                    // Errors that show up only now get one more step.
                    let late = match is_finished && may_wait_for_checks {
                        true => session.checks.last_word(self).await,
                        false => None,
                    };
                    let has_late_errors = late.as_ref().is_some_and(|(_, has_errors)| *has_errors);
                    may_wait_for_checks &= !has_late_errors;
                    self.tell(late.map(|(text, _)| text))?;
                    if self.cancel.is_cancelled() {
                        return Ok(Reason::Cancelled.into());
                    }
                    if is_finished && !has_late_errors && !services.inbox.has_steering() {
                        return Ok(Reason::Done.into());
                    }
                }
            }
        }
        Ok(Reason::TurnCap
            .because(format!("Reached the limit of {} replies.", services.limits.replies)))
    }

    /// Adds what has happened since the last request.
    async fn catch_up(&self) -> Result<(), Ending> {
        let Self { services, session, .. } = self;
        self.tell(services.workspace.take_news())?;
        self.tell(session.seen.news(services).await)?;
        self.tell(session.tasks.news())?;
        self.tell(session.checks.news(self).await)?;
        self.take(services.inbox.take_steering()).await?;
        session.seen.deliver();
        Ok(())
    }

    /// Gathers what the prompts refer to, which can take a while, and records them.
    async fn take(&self, prompts: Vec<Prompt>) -> Result<(), Ending> {
        for prompt in prompts {
            let text = prompt.words();
            match self.cancel.run_until_cancelled(prompt.into_record(self)).await {
                Some(record) => self.record(record)?,
                None => self.services.events.send(Event::Unsent { text }),
            }
        }
        if self.cancel.is_cancelled() { Err(Reason::Cancelled.into()) } else { Ok(()) }
    }

    async fn wind_up(&self, ending: &Ending) {
        if ending.reason == Reason::Cancelled && lock(&self.session.conversation).is_in_turn() {
            // If the log has failed, storing the ending reports it.
            let _ = self.tell([CANCELLED.to_owned()]);
        }
        self.services.workspace.save_own_edits(&self.cancel).await;
        self.services.review.store(&self.services);
        if !self.session.tasks.list().is_empty() {
            pipeline::note_background_changes(&self.services, &self.session).await;
        }
    }

    /// Stores a record, and shows it.
    pub fn record(&self, record: Record) -> io::Result<()> {
        let event = view::event(&record);
        let stored = self.session.record(record);
        event.into_iter().for_each(|event| self.services.events.send(event));
        stored
    }

    fn tell(&self, notes: impl IntoIterator<Item = String>) -> io::Result<()> {
        notes.into_iter().try_for_each(|text| self.record(Record::Note { text }))
    }

    /// Stores the reply that has been streamed.
    fn keep(&self, blocks: Vec<Block>) -> io::Result<()> {
        let kept = !blocks.is_empty();
        let stored = self.record(Record::Reply { blocks });
        self.services.events.send(Event::ReplyEnded { kept });
        stored
    }

    fn notice(&self, level: Level, text: impl Into<String>) {
        self.services.events.notice(level, text);
    }
}

fn current_model(services: &Services) -> Result<Arc<dyn Model>, Ending> {
    lock(&services.model).clone().map_err(|cause| Reason::ModelError.because(cause))
}
