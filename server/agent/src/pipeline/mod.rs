//! The one way that a tool call runs: validate, judge its effects, ask, run, and cut to size.

mod command;
mod consent;
mod edit;

use tandem_model::ToolCall;
use tandem_policy::Effect;
use tandem_text::shorten;
use tokio::sync::watch;

use crate::tools::{self, Action, Context, Outcome, Work};
use crate::turn::Turn;
pub(crate) use command::note_background_changes;
pub(crate) use consent::obtain;

/// Tools keep to smaller budgets of their own. This catches what they miss.
const LARGEST_RESULT: usize = 100_000;
pub(crate) const CANCELLED: &str = "Cancelled by the person before it ran.";

/// `reply_is_kept` holds back approvals for a call that began before its reply ended.
pub(crate) async fn run(
    turn: Turn,
    call: ToolCall,
    reply_is_kept: watch::Receiver<bool>,
) -> Outcome {
    let mut outcome = attempt(&turn, &call, reply_is_kept).await.unwrap_or_else(Outcome::failure);
    if let Some(ignored) = tools::unknown_arguments(&call) {
        outcome.content += &format!("\n(Ignored: {} has no argument {ignored}.)", call.name);
    }
    outcome.content = shorten(&outcome.content, LARGEST_RESULT);
    outcome
}

async fn attempt(
    turn: &Turn,
    call: &ToolCall,
    mut reply_is_kept: watch::Receiver<bool>,
) -> Result<Outcome, String> {
    let prepare = async {
        let action =
            tools::plan(call, Context { turn: turn.clone(), call_id: call.id.clone() }).await?;
        let policy = turn.services.policy(&turn.session);
        if !action.effects.iter().all(|effect| policy.allows(effect)) {
            reply_is_kept.wait_for(|kept| *kept).await.map_err(|_| CANCELLED)?;
        }
        let notes = match &action.work {
            Work::Edit(Ok(_)) => Vec::new(),
            // It will write nothing, but its error may quote the file.
            Work::Edit(Err(_)) => consent::obtain(turn, &action.effects[..1]).await?,
            Work::Run(_) => consent::obtain(turn, &action.effects).await?,
        };
        Ok::<_, String>((action, notes))
    };
    let prepared = turn.cancel.run_until_cancelled(prepare).await.ok_or(CANCELLED)?;
    let (Action { effects, work }, notes) = prepared?;
    let mut outcome = match (work, effects.as_slice()) {
        (Work::Edit(edits), _) => edit::run(turn, edits?, &effects).await?,
        (Work::Run(work), [Effect::Run(text)]) => command::run(turn, text, work).await?,
        (Work::Run(work), _) if tools::is_read_only(call) => {
            turn.cancel.run_until_cancelled(work).await.ok_or(CANCELLED)??
        }
        // Work with effects watches for a cancel itself, to report how far it got.
        (Work::Run(work), _) => work.await?,
    };
    for note in notes {
        outcome.content += &format!("\n{note}");
    }
    Ok(outcome)
}
