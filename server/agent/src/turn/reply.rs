//! Gets one reply from the model, however many requests that takes.

use tandem_model::retry::{Backoff, Retry};
use tandem_model::{Block, Delta, ErrorKind, Model, ModelError, Reply, Request, Stop};

use super::Turn;
use super::calls::EarlyCalls;
use crate::conversation::{Record, view};
use crate::{Ending, Event, Level, Reason, lock};

type Streamed = (Reply, EarlyCalls);

enum Failure {
    Model(ModelError),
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
    ) -> Result<Streamed, Ending> {
        let (usual, raised) = (model.profile().output_tokens, model.profile().raised_output_tokens);
        let mut cut = None;
        if !continues {
            match self.with_retries(model, usual).await {
                Ok((reply, _)) if reply.stop == Stop::Cut => cut = Some(reply),
                outcome => return outcome.map_err(Failure::into_ending),
            }
            self.discard("The reply hit the output limit. Asking again with a higher one.".into());
        }
        let outcome = match (self.with_retries(model, raised).await, cut) {
            // The higher limit is more than this model takes.
            (Err(Failure::Model(error)), Some(cut)) if is_final(&error) => {
                let shown = cut.blocks.iter().filter_map(view::streamed);
                shown.for_each(|event| self.services.events.send(event));
                Ok((cut, EarlyCalls::default()))
            }
            (Err(Failure::Model(error)), None) if is_final(&error) => {
                self.with_retries(model, usual).await
            }
            (outcome, _) => outcome,
        };
        outcome.map_err(Failure::into_ending)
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
                self.services.events.send(Event::ReplyEnded { kept: false });
                return Err(Failure::Model(error));
            };
            let (cause, seconds) = (error.message.trim_end_matches('.'), wait.as_secs_f32());
            self.discard(format!("{cause}. Retrying in {seconds:.1} s ({number} of {of})."));
            let waited = self.cancel.run_until_cancelled(tokio::time::sleep(wait)).await;
            waited.ok_or(Reason::Cancelled)?;
        }
    }

    async fn stream(&self, model: &dyn Model, max_tokens: u32) -> Result<Streamed, Failure> {
        let (mut text, mut early) = (String::new(), EarlyCalls::default());
        let mut on_delta = |delta| match delta {
            Delta::Text(delta) => {
                text.push_str(&delta);
                self.services.events.send(Event::Text { delta });
            }
            Delta::Thinking(delta) => self.services.events.send(Event::Thinking { delta }),
            Delta::Call(call) => early.start(self, call),
        };
        let outcome = {
            let (prefix, messages) = {
                let conversation = lock(&self.session.conversation);
                (
                    conversation.prefix.clone().unwrap_or_default(),
                    conversation.timeline.messages.clone(),
                )
            };
            let request = Request {
                system: &prefix.system,
                tools: &prefix.tools,
                messages: &messages,
                max_tokens,
                ..Request::default()
            };
            self.cancel.run_until_cancelled(model.reply(request, &mut on_delta)).await
        };
        let Some(outcome) = outcome else {
            // The person has read this much, and may refer to it.
            self.keep(Vec::from_iter((!text.trim().is_empty()).then_some(Block::Text { text })))?;
            return Err(Reason::Cancelled.into());
        };
        let reply = outcome.map_err(Failure::Model)?;
        let cost_usd = model.profile().price.map(|price| price.of(&reply.usage));
        self.record(Record::Usage {
            model: model.name().to_owned(),
            usage: reply.usage,
            cost_usd,
        })?;
        self.services.send_status();
        Ok((reply, early))
    }

    fn discard(&self, why: String) {
        self.services.events.send(Event::ReplyEnded { kept: false });
        self.notice(Level::Warning, why);
    }
}

fn is_final(error: &ModelError) -> bool {
    matches!(error.kind, ErrorKind::Rejected | ErrorKind::TooLong)
}

impl Failure {
    fn into_ending(self) -> Ending {
        match self {
            Self::Turn(ending) => ending,
            Self::Model(error) if error.kind == ErrorKind::TooLong => {
                Reason::ModelError.because(format!(
                    "The conversation is too long for this model. /new starts another. {error}"
                ))
            }
            Self::Model(error) => Reason::ModelError.because(error.message),
        }
    }
}
