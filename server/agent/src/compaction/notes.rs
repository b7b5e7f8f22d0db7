//! Notes that can stand in for the past: kept up in the background, or asked for on the spot.

use std::sync::Mutex;

use tandem_model::{Block, ErrorKind, Message, Model, ModelError, Request, Role};
use tandem_text::shorten;
use tokio_util::task::AbortOnDropHandle;

use super::pace::Pace;
use super::{Budget, Cause};
use crate::conversation::{History, Notes, Record, digest, weight};
use crate::turn::Turn;
use crate::{lock, side_job};

const SECTION: u64 = 2_000;
const ALL_SECTIONS: u64 = 12_000;
/// The notes are brought up to date when this much has happened, which is half the longest tail.
const STRIDE: u64 = 20_000;
/// Notes begin this far before the threshold. Most conversations never need them.
const HEAD_START: u64 = 50_000;
const BYTES_PER_TOKEN: u64 = 4;
/// Of a history that is far larger than the window, only the end is read.
const MOST_PIECES: usize = 40;

#[derive(Default)]
pub struct NoteTaker {
    /// How many messages there were when it last set to work, and that work.
    job: Mutex<Option<(usize, AbortOnDropHandle<()>)>>,
    pub(super) pace: Pace,
}

impl NoteTaker {
    /// The messages that it is reading are about to move.
    pub fn stop(&self) {
        *lock(&self.job) = None;
        self.pace.forget();
    }
}

/// Starts on the steps that the notes lack, if it is time. Nothing waits for it.
pub(super) fn keep_up(turn: &Turn, model: &dyn Model, budget: Budget) {
    let conversation = lock(&turn.session.conversation);
    let (history, mut job) = (&conversation.history, lock(&turn.session.note_taker.job));
    // On the person's own machine a second request would take the first one's place in the cache.
    let is_own = ["local/", "ollama/"].iter().any(|own| model.name().starts_with(own));
    let is_near = history.meter.tokens() + budget.scaled(HEAD_START) >= budget.threshold();
    let is_busy = job.as_ref().is_some_and(|(_, work)| !work.is_finished());
    if !is_near
        || is_busy
        || turn.session.helper().is_some()
        || (is_own && turn.services.settings().small_model.is_none())
    {
        return;
    }
    let tried = job.as_ref().map_or(0, |(tried, _)| *tried);
    let since = history.notes.as_ref().map_or(0, |notes| notes.covers).max(tried);
    let new = history.messages.get(since..).unwrap_or_default();
    if history.meter.tokens_in(weight(new)) < budget.scaled(STRIDE) {
        return;
    }
    let (turn, history, covers) = (turn.clone(), history.clone(), history.messages.len());
    let work = tokio::spawn(async move {
        let Ok(small) = side_job::model(&turn.services, None).await else { return };
        // If it fails, the compaction asks for a summary instead.
        if let Ok(text) = in_pieces(&turn, small.as_ref(), budget, history, "").await {
            let _ = turn.record(Record::Notes(Notes { text, covers }));
        }
    });
    *job = Some((covers, AbortOnDropHandle::new(work)));
}

/// By the model that did the work. While the history fits, it is read from the cache.
pub(super) async fn summary(
    turn: &Turn,
    model: &dyn Model,
    cause: Cause<'_>,
    budget: Budget,
    history: &History,
) -> Result<String, ModelError> {
    let texts = turn.services.texts();
    let focus = match cause {
        Cause::Asked(focus) if !focus.is_empty() => texts.summary_focus.replace("{focus}", focus),
        _ => String::new(),
    };
    let ask = format!("<note>\n{}\n{}\n{focus}\n</note>", texts.summary, form(turn, budget));
    let left =
        budget.window.saturating_sub(history.meter.tokens() + history.meter.tokens_in(ask.len()));
    let max_tokens = (left / 10 * 9).min(budget.output.into());
    let fits = max_tokens >= budget.scaled(ALL_SECTIONS).min(budget.output.into());
    if let Some(prefix) =
        history.prefix.as_ref().filter(|_| fits && !matches!(cause, Cause::Refused(_)))
    {
        let last = Message { role: Role::User, blocks: vec![Block::Text { text: ask }] };
        let request = Request {
            messages: &[&history.messages[..], &[last]].concat(),
            max_tokens: max_tokens as u32,
            tools_are_off: true,
            ..turn.request(model, prefix)
        };
        let answer = side_job::send(&turn.services, &turn.session, model, request).await;
        match answer.and_then(|text| fitted(&text, budget)) {
            Err(error) if error.is_about_the_request() => {}
            outcome => return outcome,
        }
    }
    in_pieces(turn, model, budget, history.clone(), &focus).await
}

/// Works what the notes lack into them, as much at a time as `model` can read.
async fn in_pieces(
    turn: &Turn,
    model: &dyn Model,
    budget: Budget,
    history: History,
    focus: &str,
) -> Result<String, ModelError> {
    let Notes { text: mut notes, covers } = history.notes.unwrap_or_default();
    let room = side_job::room(model, &turn.session).min(history.meter.bytes_in(budget.window / 2));
    let pieces = digest::pieces(history.messages.get(covers..).unwrap_or_default(), room);
    // The turn would have to copy the messages to add to them.
    drop(history.messages);
    let instruction =
        format!("{}\n{}\n{focus}", turn.services.texts().note_taker, form(turn, budget));
    for steps in &pieces[pieces.len().saturating_sub(MOST_PIECES)..] {
        let question = format!("<notes>\n{notes}\n</notes>\n\n<steps>\n{steps}\n</steps>");
        let answer = side_job::ask(&turn.services, &turn.session, model, &instruction, question);
        notes = fitted(&answer.await?, budget)?;
    }
    Ok(notes)
}

fn form(turn: &Turn, budget: Budget) -> String {
    // Models overshoot, and what is over the limit is cut.
    let words = (budget.scaled(ALL_SECTIONS).min(u64::from(budget.output)) / 3).max(100);
    turn.services.texts().notes_form.replace("{words}", &words.to_string())
}

fn fitted(notes: &str, budget: Budget) -> Result<String, ModelError> {
    let all = (budget.scaled(ALL_SECTIONS) * BYTES_PER_TOKEN).max(1200) as usize;
    let sections: Vec<_> = notes.trim().split("\n## ").collect();
    // Long sections give way first, so that the last ones are not lost.
    let size =
        |limit: &usize| sections.iter().map(|section| section.len().min(*limit)).sum::<usize>();
    let widest = if sections.len() > 1 { (SECTION * BYTES_PER_TOKEN) as usize } else { all };
    let limit = (1..=20).rev().map(|step| widest * step / 20).find(|limit| size(limit) <= all);
    let cut: Vec<_> =
        sections.iter().map(|s| shorten(s, limit.unwrap_or(all / sections.len()))).collect();
    Some(cut.join("\n## "))
        .filter(|notes| !notes.is_empty())
        .ok_or(ModelError::new(ErrorKind::Rejected, "the answer was empty"))
}
