//! Whether a call may run: hooks, the rules, the mode and, in the end, the person.

use serde_json::{Value, json};
use tandem_policy::{Call, Cause, Confinement, Effect, Judgement, Mode, Verdict};
use tandem_text::shorten;

use super::consent::{self, Question};
use super::{Attempt, CANCELLED, Failure, bounds, hook_note, saving};
use crate::hooks::{self, HookEvent, Said};
use crate::permissions::{self, auto};
use crate::tools::{self, Action, Context, Work};
use crate::turn::Turn;

pub(super) struct Permitted {
    pub work: Work,
    pub confinement: Option<Confinement>,
    /// What an edit has yet to ask, as it does that in its own way.
    pub question: Option<Question>,
}

impl Attempt<'_> {
    pub(super) async fn permit(&mut self) -> Result<Permitted, Failure> {
        let turn = self.turn;
        if !turn.session.is_out_of_sight() {
            permissions::refresh(&turn.services).await;
        }

        if turn.is_stopped() {
            return Err("Not run: a hook has ended the turn.".into());
        }
        let (mut work, mut call) = self.plan().await?;
        let mut said = self.hook(HookEvent::PreToolUse, &call).await?;
        let mut has_requested = false;
        let (judgement, question) = loop {
            if let Some(input) = said.input.take() {
                self.rewrite(&input);
                (work, call) = self.plan().await?;
            }
            let judgement = turn.services.judge_for(&turn.session, &call).await;
            let question =
                self.question(&call, &judgement, said.permission.take(), has_requested).await?;
            if question.is_none() || std::mem::replace(&mut has_requested, true) {
                break (judgement, question);
            }
            said = self.hook(HookEvent::PermissionRequest, &call).await?;
            if said.permission.is_none() {
                break (judgement, question);
            }
        };
        let confinement = match judgement.verdict() {
            Verdict::Allow => judgement.confinement,
            _ => judgement.confinement_if_approved,
        };
        if let Work::Edit(Ok(_)) = work {
            return Ok(Permitted { work, confinement, question });
        }
        if let Some(question) = question {
            consent::ask(turn, &call, question).await?;
        }
        if let Work::Command { text, .. } = &work {
            self.notes.extend(saving::save_before(turn, text).await?);
        }
        Ok(Permitted { work, confinement, question: None })
    }

    /// `None` if the call needs no approval. `wish` is a hook's. One that answers in the person's
    /// place may allow all that they could, short of what a rule keeps for them.
    pub(super) async fn question(
        &mut self,
        call: &Call,
        judgement: &Judgement,
        wish: Option<(Verdict, String)>,
        is_in_persons_place: bool,
    ) -> Result<Option<Question>, Failure> {
        let Turn { services, session, .. } = self.turn;
        let mode = services.mode_for(session, Some(call));
        let has_cause = |test: fn(&Cause) -> bool| judgement.deciding().any(|f| test(&f.cause));
        let mut question = Question::of(judgement);
        let may_be_auto = match (judgement.verdict(), wish) {
            (Verdict::Deny, _) => return Err(consent::denial(judgement, "")),
            (_, Some((Verdict::Ask, reason))) => {
                question.reasons.push(format!("A hook wants you to decide: {reason}"));
                question.suggestions.clear();
                false
            }
            (Verdict::Allow, _) => return Ok(None),
            (_, Some(_)) if !has_cause(Cause::needs_person) => return Ok(None),
            (_, Some(_))
                if is_in_persons_place
                    && !has_cause(|cause| {
                        matches!(cause, Cause::Rule(_) | Cause::MayBeRestricted(_))
                    }) =>
            {
                return Ok(None);
            }
            _ => !has_cause(Cause::needs_person),
        };
        self.await_reply().await?;
        if !services.may_ask(session) {
            let why = "It needs an approval, and none is asked for here (dontAsk).";
            return Err(consent::denial(judgement, why));
        }
        // The judge has had its say by the time that a hook answers in the person's place.
        if mode == Mode::Auto && may_be_auto && !is_in_persons_place {
            match auto::review(self.turn, call).await {
                // The person may have left the mode meanwhile.
                Ok(()) if services.mode_for(session, Some(call)) == Mode::Auto => return Ok(None),
                Ok(()) => {}
                Err(doubt) => question.reasons.push(doubt),
            }
        }
        Ok(Some(question))
    }

    async fn plan(&mut self) -> Result<(Work, Call), Failure> {
        let cx = Context { turn: self.turn.clone(), call_id: self.call.id.clone() };
        let arguments = tools::arguments(&self.call);
        if let Some(arguments) = arguments.as_ref().ok().filter(|_| tools::exists(&self.call.name))
        {
            bounds::check(arguments)?;
        }
        let Action { mut effects, work } = tools::plan(&self.call, cx).await?;
        if let Work::Edit(Err(_)) = work {
            // It will write nothing, but its error may quote the file.
            effects.retain(|effect| matches!(effect, Effect::Read(_)));
        }
        let input = arguments?.into();
        let call = Call { tool: self.call.name.clone(), input, effects };
        self.judged = self.has_hooks().then(|| call.clone());
        Ok((work, call))
    }

    pub(super) async fn hook(&mut self, event: HookEvent, call: &Call) -> Result<Said, Failure> {
        let said = hooks::tool::fire(self.turn, event, &self.call.id, call, json!({})).await;
        self.notes.extend(said.context.iter().map(|text| hook_note(text)));
        match said.block().or(said.stop.clone()) {
            Some(reason) => Err(Failure::Blocked(format!("Blocked by a hook: {reason}"))),
            None => Ok(said),
        }
    }

    fn rewrite(&mut self, input: &Value) {
        self.call.arguments = input.to_string();
        let shown = shorten(&self.call.arguments, 1000);
        self.notes.push(format!("(A hook changed the arguments to: {shown})"));
    }

    async fn await_reply(&mut self) -> Result<(), Failure> {
        self.reply_is_kept.wait_for(|kept| *kept).await.map(drop).map_err(|_| CANCELLED.into())
    }
}
