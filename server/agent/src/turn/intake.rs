//! What goes to the model before a request: prompts, and all that has happened since the last one.

use serde_json::json;
use tandem_model::Model;

use super::Turn;
use crate::conversation::Record;
use crate::hooks::{HookEvent, lifecycle};
use crate::memory::recall::{self, Recalled};
use crate::{Ending, Level, Prompt, Reason, plan, prompt};

impl Turn {
    /// Up to the turn's first request.
    pub(super) async fn open_with(&self, prompt: Prompt) -> Result<(), Ending> {
        let Self { services, session, cancel, .. } = self;
        services.review.look_again();
        let started = cancel.run_until_cancelled(lifecycle::start(services, session)).await;
        session.hooks.tell(self.heed(started.unwrap_or_default()).context);
        if let Err(error) = self.tell(session.seen.news(services).await) {
            prompt.hand_back(&session.events);
            return Err(error.into());
        }
        if let Some(reason) = self.take(prompt).await? {
            return Err(Reason::Stopped.because(reason));
        }
        self.may_go_on()
    }

    pub(super) async fn catch_up(&self, model: &dyn Model) -> Result<(), Ending> {
        let Self { services, session, .. } = self;
        self.make_prefix(model).await?;
        let is_lead = session.helper().is_none();
        if is_lead {
            lifecycle::look_at_files(services, session);
            self.tell(services.workspace.take_news())?;
        }
        if !session.is_out_of_sight() {
            self.tell(session.seen.news(services).await)?;
            self.tell(session.tasks.news(session))?;
            self.tell(session.checks.news(self).await)?;
            self.tell(session.hooks.take_news())?;
            crate::mcp::news::keep_informed(self)?;
            self.take_steering().await?;
            prompt::keep_informed(self).await?;
        }
        if is_lead {
            plan::keep_informed(self).await?;
        }
        session.seen.deliver();
        self.may_go_on()
    }

    /// They have left the inbox, so each is shown or handed back even if the log fails.
    async fn take_steering(&self) -> Result<(), Ending> {
        let mut stored = Ok(());
        for prompt in self.session.inbox(&self.services).take_steering() {
            match self.take(prompt).await {
                Ok(held) => held.into_iter().for_each(|why| self.notice(Level::Warning, why)),
                Err(ending) => stored = Err(ending),
            }
        }
        stored
    }

    /// Gathers what the prompt refers to, which can take a while, and records it. If it does not
    /// go, the person gets it back. Returns why, if that is a hook's doing.
    async fn take(&self, mut prompt: Prompt) -> Result<Option<String>, Ending> {
        if prompt.is_wake_up {
            match (prompt.text, self.session.agent()) {
                (text, _) if text.is_empty() => {}
                // What agents tell one another is in their transcripts.
                (text, Some(_)) => self.session.record(Record::Woken { text })?,
                (text, None) => self.record(Record::Woken { text })?,
            }
            return Ok(None);
        }
        self.session.schedule.renew();
        let unsent = prompt.clone();
        let gather = async {
            let firing = self.firing(HookEvent::UserPromptSubmit);
            let said = self.heed(firing.fire(|| json!({"prompt": prompt.words()})).await);
            if let Some(reason) = said.block().or(self.stop.get().cloned()) {
                return Err(format!("A hook held the prompt back: {reason}"));
            }
            prompt.notes.extend(said.context);
            let Recalled { names, text } = recall::for_prompt(self, &prompt.words()).await;
            prompt.notes.extend(text);
            let recalled = (!names.is_empty()).then_some(Record::Recalled { names });
            Ok([prompt.into_record(self).await].into_iter().chain(recalled))
        };
        match self.cancel.run_until_cancelled(gather).await {
            Some(Ok(mut records)) => {
                Ok(records.try_for_each(|one| self.record(one)).map(|()| None)?)
            }
            held => {
                unsent.hand_back(&self.session.events);
                Ok(held.and_then(Result::err))
            }
        }
    }
}
