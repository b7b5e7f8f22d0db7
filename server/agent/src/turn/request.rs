//! Gets the model and the history ready for a request, and tries again if the one is overloaded
//! or the other too long.

use tandem_model::{Block, ErrorKind, Model, Request};

use super::Turn;
use super::reply::{Failure, Streamed};
use crate::compaction::{self, Budget, Cause, MOST_REFUSALS};
use crate::conversation::{Prefix, Record};
use crate::prompt::briefing::Basis;
use crate::{Ending, Event, Level, Reason, cost, lock, prompt, rewind};

impl Turn {
    pub(super) async fn next_reply(&self, continues: bool) -> Result<Streamed, Ending> {
        let mut refusals = 0;
        loop {
            let model = self.model()?;
            let model = model.as_ref();
            self.prepare(model).await?;
            // A compaction must not begin with no money for its summary.
            cost::check(&self.services, model).map_err(|cause| Reason::Budget.because(cause))?;
            self.catch_up(model).await?;
            if refusals == 0 && compaction::keep_room(self, model).await? {
                self.catch_up(model).await?;
            }
            let error = match self.reply(model, continues).await {
                Ok(streamed) => return Ok(streamed),
                Err(Failure::Turn(ending)) => return Err(ending),
                Err(Failure::FellBack) => continue,
                Err(Failure::Model(error))
                    if matches!(error.kind, ErrorKind::TooLong | ErrorKind::TooLarge) =>
                {
                    error
                }
                Err(Failure::Model(error)) => return Err(Reason::ModelError.because(error.message)),
            };
            let give_up = Reason::ModelError.because(format!(
                "Your request does not fit {} even by itself. Shorten it, or choose a model with a \
                 larger window. {error}",
                model.name()
            ));
            if compaction::is_hopeless(self, Budget::of(model, &self.session)) {
                if self.session.helper().is_none() {
                    // Left in the history, it would cost the next prompt a compaction.
                    let undo = rewind::Request::LAST_PROMPT;
                    let _ = rewind::rewind(&self.services, undo, &self.cancel).await;
                }
                return Err(give_up);
            } else if error.kind == ErrorKind::TooLong {
                Budget::learn(model, &self.session);
            } else if self.drop_images()? {
                continue;
            }
            loop {
                refusals += 1;
                if refusals > MOST_REFUSALS || !self.has_past() {
                    lock(&self.session.windows).remove(model.name());
                    return Err(give_up);
                }
                if compaction::compact(self, model, Cause::Refused(refusals)).await?.is_some() {
                    break;
                }
            }
        }
    }

    /// A request with no messages yet.
    pub fn request<'a>(&self, model: &dyn Model, prefix: &'a Prefix) -> Request<'a> {
        let skills = self.session.lineage().find_map(|session| session.skills.effort());
        Request {
            system: &prefix.system,
            tools: if model.profile().calls_tools { &prefix.tools } else { &[] },
            effort: skills.or(*lock(&self.services.effort)),
            ..Request::default()
        }
    }

    pub(super) async fn prepare(&self, model: &dyn Model) -> Result<(), Ending> {
        let mut show = |text| self.session.events.send(Event::Activity { text });
        let prepared = self.cancel.run_until_cancelled(model.prepare(&mut show)).await;
        prepared
            .ok_or(Reason::Cancelled)?
            .map_err(|error| Reason::ModelError.because(error.message))
    }

    /// At the start, after a compaction, and when the model or the settings call for another.
    pub(super) async fn make_prefix(&self, model: &dyn Model) -> Result<(), Ending> {
        let basis = Basis::of(&self.services.settings().prompt, &self.session, model);
        let prefix = lock(&self.session.conversation).history.prefix.clone();
        if prefix.is_some_and(|prefix| prefix.basis == basis || self.session.helper().is_some()) {
            return Ok(());
        }
        if !model.profile().calls_tools {
            let text =
                format!("{} cannot call tools, so it can only answer in words.", model.name());
            self.notice(Level::Warning, text);
        }
        let prefix = self.cancel.run_until_cancelled(prompt::prefix(self, basis)).await;
        let prefix = prefix.ok_or(Reason::Cancelled)?.map_err(|why| Reason::Failed.because(why))?;
        Ok(self.record(Record::Prefix(prefix))?)
    }

    /// False if there are none.
    fn drop_images(&self) -> Result<bool, Ending> {
        let messages = lock(&self.session.conversation).history.messages.clone();
        let has_any = messages.iter().flat_map(|m| &m.blocks).any(|b| matches!(b, Block::Image(_)));
        if has_any {
            self.notice(Level::Warning, "The request was too large, so its images are left out.");
            self.record(Record::Trimmed { before: messages.len(), keep: usize::MAX })?;
        }
        Ok(has_any)
    }

    /// Whether there is anything but the person's one prompt to give up.
    fn has_past(&self) -> bool {
        lock(&self.session.conversation).history.messages.iter().flat_map(|m| &m.blocks).count() > 1
    }
}
