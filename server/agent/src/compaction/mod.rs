//! Keeps the history inside the model's window, by the cheapest means that is enough: clearing old
//! results, running notes, a summary, and at last dropping the oldest turns.

mod budget;
pub mod context;
mod cut;
mod notes;
mod opening;
mod pace;

use serde_json::json;
use tandem_model::Model;

use crate::conversation::{History, Notes, Record};
use crate::hooks::HookEvent;
use crate::turn::Turn;
use crate::{Ending, Event, Level, Reason, lock};
pub use budget::Budget;
pub use notes::NoteTaker;

/// Why the history is to shrink.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause<'a> {
    /// `/compact`, with what the summary should keep.
    Asked(&'a str),
    Full,
    /// The provider has refused it as too long, this many times in a row.
    Refused(u32),
}

/// What made the room.
#[derive(Clone, Copy, PartialEq)]
enum Means {
    Clearing,
    RunningNotes,
    Summary,
    Dropping,
    Shortening,
}

impl Means {
    fn words(self) -> &'static str {
        match self {
            Self::Clearing => "Cleared old tool results",
            Self::RunningNotes => "Replaced the older steps with running notes",
            Self::Summary => "Replaced the older steps with a summary",
            Self::Dropping => "Dropped the oldest turns",
            Self::Shortening => "Shortened the latest tool results",
        }
    }
}

/// Refusals that are answered with a smaller history. The last keeps only notes and requests.
pub const MOST_REFUSALS: u32 = 3;

/// Before a request. Returns whether the history has changed.
pub async fn keep_room(turn: &Turn, model: &dyn Model) -> Result<bool, Ending> {
    let budget = Budget::of(model, &turn.session);
    let is_due =
        turn.session.note_taker.pace.is_due(&lock(&turn.session.conversation).history, budget);
    if is_due && !is_hopeless(turn, budget) {
        return compact(turn, model, Cause::Full).await.map(|report| report.is_some());
    }
    notes::keep_up(turn, model, budget);
    Ok(false)
}

/// Whether the prompt that has just begun the turn is too long all by itself.
pub fn is_hopeless(turn: &Turn, budget: Budget) -> bool {
    let history = &lock(&turn.session.conversation).history;
    let prefix = || history.prefix.as_ref().map_or(0, |prefix| prefix.weight());
    history.requests.last().is_some_and(|request| {
        request.began_turn
            && request.message.is_some_and(|at| at + 1 == history.messages.len())
            && history.meter.tokens_in(prefix() + request.text.len()) > budget.room()
    })
}

/// Returns what was done, for the person. `None` if there was nothing to do.
pub async fn compact(
    turn: &Turn,
    model: &dyn Model,
    cause: Cause<'_>,
) -> Result<Option<String>, Ending> {
    let work = turn.cancel.run_until_cancelled(with_hooks(turn, model, cause)).await;
    let report = work.ok_or(Reason::Cancelled)??;
    turn.session.note_taker.pace.rest(tokens(turn));
    turn.services.send_status();
    if let Some(report) = report.as_ref().filter(|_| !matches!(cause, Cause::Asked(_))) {
        turn.session.events.notice(Level::Info, report);
    }
    Ok(report)
}

async fn with_hooks(
    turn: &Turn,
    model: &dyn Model,
    cause: Cause<'_>,
) -> Result<Option<String>, Ending> {
    let (trigger, focus) =
        if let Cause::Asked(focus) = cause { ("manual", focus) } else { ("auto", "") };
    let before = turn.firing(HookEvent::PreCompact).about(trigger);
    let said =
        turn.heed(before.fire(|| json!({"trigger": trigger, "custom_instructions": focus})).await);
    if let Some(reason) = said.block() {
        let text = format!("A hook holds back the compaction: {reason}");
        if cause != Cause::Full {
            return Err(Reason::Stopped.because(text));
        }
        turn.session.events.notice(Level::Warning, text);
        return Ok(None);
    }
    let tokens_before = tokens(turn);
    let Some(how) = shrink(turn, model, cause).await? else { return Ok(None) };
    let now = history(turn);
    let summary = now.notes.map(|notes| notes.text).unwrap_or_default();
    let after = turn.firing(HookEvent::PostCompact).about(trigger);
    let said = after.fire(|| json!({"trigger": trigger, "compact_summary": summary})).await;
    turn.session.hooks.tell(turn.heed(said).context);
    if now.prefix.is_none() {
        let start = turn.firing(HookEvent::SessionStart).about("compact");
        turn.session
            .hooks
            .tell(turn.heed(start.fire(|| json!({"source": "compact"})).await).context);
    }
    Ok(Some(format!(
        "{}: {tokens_before} tokens became about {}.",
        how.words(),
        now.meter.tokens()
    )))
}

async fn shrink(turn: &Turn, model: &dyn Model, cause: Cause<'_>) -> Result<Option<Means>, Ending> {
    let (before, mut budget) = (history(turn), Budget::of(model, &turn.session));
    if let Cause::Refused(2..) = cause {
        budget = budget.halved();
    }
    if cause == Cause::Full
        && let Some(record) = cut::clearing(&before, budget)
    {
        turn.record(record)?;
        turn.session.seen.forget_reads();
        return Ok(Some(Means::Clearing));
    }
    let mut how = None;
    let tail_from = match cause {
        Cause::Refused(MOST_REFUSALS..) => before.messages.len(),
        Cause::Asked(_) => cut::tail_when_asked(&before, budget),
        _ => cut::tail(&before, budget),
    };
    if tail_from > 0 {
        how = replace_past(turn, model, cause, budget, &before, tail_from).await?;
        if how.is_none() {
            return Ok(None);
        }
    }
    let is_pressed = matches!(cause, Cause::Refused(_));
    if let Some(record) = cut::shortening(&history(turn), budget, is_pressed) {
        turn.record(record)?;
        turn.session.seen.forget_reads();
        how = how.or(Some(Means::Shortening));
    }
    Ok(how)
}

async fn replace_past(
    turn: &Turn,
    model: &dyn Model,
    cause: Cause<'_>,
    budget: Budget,
    before: &History,
    mut tail_from: usize,
) -> Result<Option<Means>, Ending> {
    turn.session.note_taker.stop();
    let running = cut::tail_after_notes(before, budget, tail_from);
    let (how, notes) = match (cause, running) {
        (Cause::Refused(MOST_REFUSALS..), _) => (Means::Dropping, before.notes.clone()),
        (Cause::Full | Cause::Refused(_), Some(from)) => {
            tail_from = from;
            (Means::RunningNotes, before.notes.clone())
        }
        _ => {
            turn.session
                .events
                .send(Event::Activity { text: "Summing up the conversation".into() });
            match notes::summary(turn, model, cause, budget, before).await {
                Ok(text) => (Means::Summary, Some(Notes { text, covers: before.messages.len() })),
                Err(error) => {
                    let text = format!("No summary could be made: {error}");
                    // Only a provider that has just refused the history is reason to give that up. Until then
                    // the request itself is tried, with its retries and its fallback.
                    match cause {
                        Cause::Full => {
                            turn.session.events.notice(Level::Warning, text);
                            return Ok(None);
                        }
                        Cause::Refused(_) if error.is_about_the_request() => {
                            turn.session.events.notice(Level::Warning, text);
                            (Means::Dropping, before.notes.clone())
                        }
                        _ => return Err(Reason::ModelError.because(text)),
                    }
                }
            }
        }
    };
    let is_bare = matches!(cause, Cause::Refused(MOST_REFUSALS..));
    turn.session.seen.forget_closed_files();
    let parts = opening::Parts {
        history: before,
        tail_from,
        notes: notes.as_ref(),
        has_gap: how == Means::Dropping,
    };
    turn.record(Record::Compacted(parts.compose(turn, budget, is_bare).await))?;
    Ok(Some(how))
}

fn tokens(turn: &Turn) -> u64 {
    lock(&turn.session.conversation).history.meter.tokens()
}

fn history(turn: &Turn) -> History {
    lock(&turn.session.conversation).history.clone()
}
