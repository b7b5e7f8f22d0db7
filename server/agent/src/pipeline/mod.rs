//! The one way that a tool call runs: validate, hooks, policy, approval, run, hooks, size budget.

mod bounds;
mod command;
mod consent;
mod edit;
mod grant;
mod permit;
mod saving;
mod start;

use serde_json::json;
use tandem_model::ToolCall;
use tandem_text::shorten;
use tokio::sync::watch;

use crate::conversation::digest::without_middle;
use crate::hooks::{self, HookEvent};
use crate::lock;
use crate::tools::{self, Outcome, Work};
use crate::turn::Turn;
use crate::workspace::Proposal;
pub(crate) use command::{note_background_changes, tracked};
pub(crate) use consent::may_attach;
pub(crate) use grant::{may_use_agent, may_use_skill};
use permit::Permitted;
pub(crate) use start::may_start;

const DENIALS_TO_CHANGE_COURSE: u32 = 3;
pub(crate) const CANCELLED: &str = "Cancelled by the person before it ran.";

/// Why a call did not run, or not to its end. The text is for the model.
enum Failure {
    /// By a rule, the mode or the person.
    Denied(String),
    /// By a hook.
    Blocked(String),
    Failed(String),
}

impl Failure {
    fn into_text(self) -> String {
        let (Self::Denied(text) | Self::Blocked(text) | Self::Failed(text)) = self;
        text
    }
}

impl<T: Into<String>> From<T> for Failure {
    fn from(text: T) -> Self {
        Self::Failed(text.into())
    }
}

/// One call on its way.
struct Attempt<'a> {
    turn: &'a Turn,
    call: ToolCall,
    /// The call as it was last judged.
    judged: Option<tandem_policy::Call>,
    /// Holds back approvals for a call that began before its reply ended.
    reply_is_kept: watch::Receiver<bool>,
    /// Added to the result.
    notes: Vec<String>,
}

/// For edits that the person has asked for by a command.
pub(crate) async fn apply_for_review(turn: &Turn, edits: Vec<Proposal>) -> Result<String, String> {
    let outcome = edit::run(turn, edits, None).await;
    turn.services.workspace.save_own_edits(&turn.cancel).await;
    turn.services.review.store(&turn.services);
    outcome.map(|outcome| outcome.content).map_err(Failure::into_text)
}

pub(crate) async fn run(
    turn: Turn,
    call: ToolCall,
    reply_is_kept: watch::Receiver<bool>,
) -> Outcome {
    let mut attempt = Attempt::new(&turn, call, reply_is_kept);
    let result = match turn.cancel.run_until_cancelled(attempt.permit()).await {
        Some(Ok(permitted)) => attempt.carry_out(permitted).await,
        Some(Err(failure)) => Err(failure),
        None => Err(CANCELLED.into()),
    };
    let mut outcome = attempt.conclude(result).await;
    if let Some(ignored) = tools::unknown_arguments(&attempt.call) {
        let ignored = shorten(&ignored, 200);
        attempt.notes.push(format!("(Ignored: {} has no argument {ignored}.)", attempt.call.name));
    }
    outcome.content = without_middle(&outcome.content, turn.largest_result());
    for note in attempt.notes {
        outcome.content += &format!("\n{note}");
    }
    outcome
}

impl<'a> Attempt<'a> {
    fn new(turn: &'a Turn, call: ToolCall, reply_is_kept: watch::Receiver<bool>) -> Self {
        Self { turn, call, judged: None, reply_is_kept, notes: Vec::new() }
    }

    async fn carry_out(&self, permitted: Permitted) -> Result<Outcome, Failure> {
        let (turn, Permitted { work, confinement, question }) = (self.turn, permitted);
        Ok(match work {
            Work::Edit(edits) => edit::run(turn, edits?, question).await?,
            Work::Command { text, run } => command::run(turn, &text, confinement, run).await?,
            Work::Run(work) if tools::is_read_only(&self.call) => {
                turn.cancel.run_until_cancelled(work).await.ok_or(CANCELLED)??
            }
            // Work with effects watches for a cancel itself, to report how far it got.
            Work::Run(work) => work.await?,
        })
    }

    async fn conclude(&mut self, result: Result<Outcome, Failure>) -> Outcome {
        self.count_denials(matches!(result, Err(Failure::Denied(_) | Failure::Blocked(_))));
        let (mut outcome, denial) = match result {
            Ok(outcome) => (outcome, None),
            Err(Failure::Failed(text)) => (Outcome::failure(text), None),
            Err(Failure::Denied(text)) => (Outcome::failure(&text), Some(text)),
            Err(Failure::Blocked(text)) => return Outcome::failure(text),
        };
        // Before a hook sees it or a cut splits a key.
        crate::showing::hide_keys(&mut outcome.content);
        let turn = self.turn;
        let Some(call) = self.judged.as_ref().filter(|_| self.has_hooks()) else { return outcome };
        let (event, more) = match denial {
            Some(reason) => (HookEvent::PermissionDenied, json!({"reason": reason})),
            None => hooks::tool::after(&outcome),
        };
        let fire = async {
            let firing = hooks::tool::firing(turn, event, call);
            let due = firing.matching().await;
            let may_write = !(due.is_empty() || tools::is_read_only(&self.call));
            let run = firing.run(due, || hooks::tool::fields(turn, &self.call.id, call, more));
            let run = turn.cancel.run_until_cancelled(run);
            // What a formatter does after an edit is undone with it.
            if may_write { tracked(turn, "", run).await.flatten() } else { run.await }
        };
        let mut said = turn.heed(fire.await.unwrap_or_default());
        if event == HookEvent::PermissionDenied {
            said.blocks.clear();
        }
        outcome.is_clean_edit &= said.blocks.is_empty();
        self.notes.extend(said.blocks.iter().chain(&said.context).map(|text| hook_note(text)));
        outcome
    }

    fn count_denials(&mut self, is_denied: bool) {
        let (tool, mut denials) = (&self.call.name, lock(&self.turn.session.denials));
        if !is_denied {
            denials.remove(tool);
            return;
        }
        let count = denials.entry(tool.clone()).or_default();
        *count += 1;
        if *count >= DENIALS_TO_CHANGE_COURSE {
            self.notes.push(format!(
                "{tool} has now been denied {count} times in a row. Change course: do what you can \
                 without it, or stop and tell the person what you need."
            ));
        }
    }

    fn has_hooks(&self) -> bool {
        hooks::exist(&self.turn.services, &self.turn.session, &hooks::tool::EVENTS)
    }
}

fn hook_note(text: &str) -> String {
    format!("From the person's hook: {text}")
}
