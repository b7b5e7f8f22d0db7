//! A turn of the person's own conversation, from its prompt to its stored ending.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tandem_model::Block;
use tokio_util::sync::CancellationToken;

use super::{BUG, Turn, first_run, main_model};
use crate::compaction::{self, Cause};
use crate::conversation::Record;
use crate::goal::Pursuit;
use crate::hooks::lifecycle;
use crate::permissions::{self, trust};
use crate::prompt::texts::fill;
use crate::services::Services;
use crate::session::Session;
use crate::{Ending, Event, Level, Prompt, Reason, cost, crew, lock, skills};

pub async fn run(services: &Arc<Services>, prompt: Prompt, cancel: CancellationToken) {
    services.events.send(Event::TurnStarted);
    cancel.run_until_cancelled(permissions::refresh(services)).await;
    cancel.run_until_cancelled(first_run::offer_model(services)).await;
    let (ending, turn) = match Turn::begin(services, &prompt, cancel) {
        Ok(turn) => {
            let mut pursuit = Pursuit::new();
            let led = AssertUnwindSafe(turn.lead(prompt, &mut pursuit)).catch_unwind().await;
            let (Ok(ending) | Err(ending)) =
                led.unwrap_or_else(|_| Err(Reason::Failed.because(BUG)));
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
pub async fn compact(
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
}
