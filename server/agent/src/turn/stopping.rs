//! What can keep a turn going when the model has finished: late errors, the person, hooks, a goal,
//! an answer in the wrong form.

use serde_json::json;
use tandem_text::first_line;

use super::Turn;
use crate::goal::{Pursuit, Verdict};
use crate::hooks::HookEvent;
use crate::{Ending, Level, Reason, pipeline};

const MOST_HOOK_HOLDS: u32 = 8;
const MOST_SCHEMA_HOLDS: u32 = 3;

/// How the turn has been kept going so far.
#[derive(Default)]
pub(super) struct Holds {
    by_late_errors: bool,
    by_hooks_in_a_row: u32,
    by_schema: u32,
}

impl Turn {
    /// After a reply with these `words`. If not, the model has been told why.
    pub(super) async fn may_stop(
        &self,
        words: &str,
        holds: &mut Holds,
        pursuit: &mut Pursuit,
    ) -> Result<bool, Ending> {
        if self.session.helper().is_some() {
            let has_mail = || self.session.agent().is_some_and(|own| own.inbox.has_steering());
            let note = if has_mail() { None } else { self.stop_hooks(holds).await };
            self.may_go_on()?;
            let may_stop = note.is_none() && !has_mail();
            self.tell(note)?;
            return Ok(may_stop);
        }
        // Errors that show up only now get one more step.
        if !holds.by_late_errors
            && let Some((text, has_errors)) = self.session.checks.last_word(self).await
        {
            self.tell([text])?;
            holds.by_late_errors = has_errors;
            if has_errors {
                return Ok(false);
            }
        }
        self.may_go_on()?;
        if self.services.inbox.has_steering() {
            holds.by_hooks_in_a_row = 0;
            return Ok(false);
        }
        let mut notes = Vec::from_iter(self.stop_hooks(holds).await);
        self.may_go_on()?;
        match pursuit.judge(self).await {
            Verdict::MayStop => {}
            Verdict::GoOn(note) => notes.push(note),
            Verdict::Paused(ending) => return Err(ending),
        }
        self.may_go_on()?;
        if notes.is_empty() {
            notes.extend(self.misfit(words, holds)?);
        }
        let may_stop = notes.is_empty() && !self.services.inbox.has_steering();
        self.tell(notes)?;
        Ok(may_stop)
    }

    /// What keeps the last reply from fitting the answer's schema.
    fn misfit(&self, words: &str, holds: &mut Holds) -> Result<Option<String>, Ending> {
        let schema = self.services.answer_schema.get();
        let Some(Err(faults)) = schema.map(|schema| schema.read(words)) else {
            return Ok(None);
        };
        let text = format!("The reply does not fit the JSON Schema. {faults}");
        holds.by_schema += 1;
        if holds.by_schema > MOST_SCHEMA_HOLDS {
            return Err(Reason::ModelError.because(text));
        }
        Ok(Some(format!("{text}\nReply again, with the JSON value alone.")))
    }

    async fn stop_hooks(&self, holds: &mut Holds) -> Option<String> {
        let badge = self.session.agent().map(|member| &member.badge);
        let firing = match badge {
            Some(badge) if badge.team.is_some() => self.firing(HookEvent::TeammateIdle),
            Some(badge) => self.firing(HookEvent::SubagentStop).about(&badge.kind),
            None => self.firing(HookEvent::Stop),
        };
        let due = Some(firing.matching().await).filter(|due| !due.is_empty())?;
        let is_active = holds.by_hooks_in_a_row > 0;
        let fields = || {
            let mut fields =
                json!({"stop_hook_active": is_active, "last_assistant_message": self.last_reply()});
            if let Some(agent) = self.session.helper().and_then(|helper| helper.agent.as_ref()) {
                fields["agent_transcript_path"] = agent.transcript.path().to_string_lossy().into();
            }
            if let Some(badge) = badge.filter(|badge| badge.team.is_some()) {
                (fields["teammate_name"], fields["team_name"]) =
                    (json!(badge.name), json!(badge.team));
            }
            fields
        };
        let run = self.cancel.run_until_cancelled(firing.run(due, fields));
        let said = self.heed(pipeline::tracked(self, "", run).await.flatten()?);
        let reason = said.block();
        self.session.hooks.tell(said.context);
        holds.by_hooks_in_a_row = if reason.is_some() { holds.by_hooks_in_a_row + 1 } else { 0 };
        let (reason, is_heeded) = (reason?, holds.by_hooks_in_a_row <= MOST_HOOK_HOLDS);
        let (level, what) = match is_heeded {
            true => (Level::Info, "keeps the turn going".to_owned()),
            false => (
                Level::Warning,
                format!("has held the turn {MOST_HOOK_HOLDS} times, and is overruled"),
            ),
        };
        self.notice(level, format!("A Stop hook {what}: {}", first_line(&reason, 300)));
        is_heeded.then(|| format!("The person's Stop hook says that you are not done: {reason}"))
    }
}
