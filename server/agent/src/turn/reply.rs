//! Gets one reply from the model, however many requests that takes.

use tandem_model::retry::{Backoff, Retry};
use tandem_model::{Block, Delta, ErrorKind, Model, ModelError, Reply, Request, Stop};
use tokio::time::Instant;

use super::Turn;
use super::calls::EarlyCalls;
use crate::compaction::Budget;
use crate::conversation::{Record, view};
use crate::{Ending, Event, Level, Reason, cost, lock};

/// Overloaded answers that the model gets before the fallback takes over.
const TRIES_BEFORE_FALLBACK: u32 = 3;

pub(super) type Streamed = (Reply, EarlyCalls);

pub(super) enum Failure {
    Model(ModelError),
    /// The turn has another model now.
    FellBack,
    Turn(Ending),
}

impl<T: Into<Ending>> From<T> for Failure {
    fn from(ending: T) -> Self {
        Self::Turn(ending.into())
    }
}

impl Turn {
    /// A reply that is cut by the output limit is tried once more with a higher one, unless it
    /// `continues` one for which that has been done.
    pub(super) async fn reply(
        &self,
        model: &dyn Model,
        continues: bool,
    ) -> Result<Streamed, Failure> {
        let Budget { window, output: usual } = Budget::of(model, &self.session);
        let left = window
            .saturating_sub(lock(&self.session.conversation).history.meter.tokens() / 10 * 11);
        let raised = (left.min(model.profile().raised_output_tokens.into()) as u32).max(usual);
        let mut cut = None;
        if !continues {
            match self.with_retries(model, usual).await {
                Ok((reply, _)) if reply.stop == Stop::Cut => cut = Some(reply),
                outcome => return outcome,
            }
            self.discard("The reply hit the output limit. Asking again with a higher one.".into());
        }
        match (self.with_retries(model, raised).await, cut) {
            // The higher limit is more than this model takes.
            (Err(Failure::Model(error)), Some(cut)) if error.is_about_the_request() => {
                let shown = cut.blocks.iter().filter_map(view::streamed);
                shown.for_each(|event| self.session.events.send(event));
                Ok((cut, EarlyCalls::default()))
            }
            (Err(Failure::Model(error)), None) if error.is_about_the_request() => {
                self.with_retries(model, usual).await
            }
            (outcome, _) => outcome,
        }
    }

    async fn with_retries(&self, model: &dyn Model, max_tokens: u32) -> Result<Streamed, Failure> {
        let mut backoff = Backoff::default();
        let mut may_drop_thinking = true;
        loop {
            let error = match self.stream(model, max_tokens).await {
                Err(Failure::Model(error)) => error,
                outcome => return outcome,
            };
            if error.kind == ErrorKind::StaleThinking && std::mem::take(&mut may_drop_thinking) {
                self.discard(
                    "The provider refused earlier reasoning. Asking again without it.".into(),
                );
                self.record(Record::ThinkingDropped)?;
                continue;
            }
            let Some(Retry { wait, number, of }) = backoff.after(&error) else {
                self.session.events.send(Event::ReplyEnded { kept: false });
                return Err(Failure::Model(error));
            };
            if error.is_overload() && number >= TRIES_BEFORE_FALLBACK && self.fall_back(model) {
                return Err(Failure::FellBack);
            }
            let (cause, seconds) = (error.message.trim_end_matches('.'), wait.as_secs_f32());
            self.discard(format!("{cause}. Retrying in {seconds:.1} s ({number} of {of})."));
            let waited = self.cancel.run_until_cancelled(tokio::time::sleep(wait)).await;
            waited.ok_or(Reason::Cancelled)?;
        }
    }

    async fn stream(&self, model: &dyn Model, max_tokens: u32) -> Result<Streamed, Failure> {
        cost::check(&self.services, model).map_err(|cause| Reason::Budget.because(cause))?;
        // While the model thinks, so that its first search or command finds the tree known.
        self.services.ports.tracker.prepare(&self.services.workspace.roots());
        let sent = Instant::now();
        let (mut text, mut early) = (String::new(), EarlyCalls::default());
        let mut on_delta = |delta| match delta {
            Delta::Text(delta) => {
                text.push_str(&delta);
                self.session.events.send(Event::Text { delta });
            }
            Delta::Thinking(delta) => self.session.events.send(Event::Thinking { delta }),
            Delta::Call(call) => early.start(self, call),
        };
        let outcome = {
            let (prefix, messages, memo) = {
                let history = &lock(&self.session.conversation).history;
                (
                    history.prefix.clone().unwrap_or_default(),
                    history.messages.clone(),
                    history.memo.clone(),
                )
            };
            let request = Request {
                messages: &messages,
                memo: Some(&memo),
                max_tokens,
                ..self.request(model, &prefix)
            };
            self.cancel.run_until_cancelled(model.reply(request, &mut on_delta)).await
        };
        let Some(outcome) = outcome else {
            // The person has read this much, and may refer to it.
            self.keep(Vec::from_iter((!text.trim().is_empty()).then_some(Block::Text { text })))?;
            return Err(Reason::Cancelled.into());
        };
        let reply = outcome.map_err(Failure::Model)?;
        cost::charge(&self.services, &self.session, model, reply.usage, sent, false)?;
        Ok((reply, early))
    }

    /// False if there is no other model to turn to.
    fn fall_back(&self, from: &dyn Model) -> bool {
        let Some(name) = self.services.settings().fallback_model.clone() else { return false };
        let other = self.services.ports.machine.model(Some(&name));
        let other = other
            .inspect_err(|cause| self.notice(Level::Warning, format!("fallbackModel: {cause}")));
        let Some(other) = other.ok().filter(|other| other.name() != from.name()) else {
            return false;
        };
        self.discard(format!(
            "{} is overloaded. {} takes over for this turn.",
            from.name(),
            other.name()
        ));
        self.fallback.set(other).is_ok()
    }

    fn discard(&self, why: String) {
        self.session.events.send(Event::ReplyEnded { kept: false });
        self.notice(Level::Warning, why);
    }
}
