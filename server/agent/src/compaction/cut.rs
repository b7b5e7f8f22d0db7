//! Where to cut a history.

use tandem_model::{Block, Message};

use super::Budget;
use crate::conversation::{History, Record, is_note, weight};

const LEAST_TAIL: u64 = 10_000;
const MOST_TAIL: u64 = 40_000;
const TEXT_MESSAGES_IN_TAIL: usize = 5;
const SHORTEST_RESULT: usize = 300;

/// Clears the results before the longest tail, if that is enough.
pub fn clearing(history: &History, budget: Budget) -> Option<Record> {
    let before = cuts(history).take_while(|at| fits(history, budget, *at)).last();
    let record = Record::Trimmed { before: before.or(cuts(history).next())?, keep: 0 };
    let freed = history.meter.tokens_in(
        weight(&history.messages)
            - weight(&after(history, &record).messages).min(weight(&history.messages)),
    );
    (history.meter.tokens().saturating_sub(freed) <= budget.target()).then_some(record)
}

/// The first message to keep. The last exchange is always kept: the model has yet to see its end.
pub fn tail(history: &History, budget: Budget) -> usize {
    let mut from = cuts(history).next().unwrap_or(0);
    for at in cuts(history).take_while(|at| fits(history, budget, *at)) {
        from = at;
        let texts = history.messages[at..].iter().filter(|message| has_words(message)).count();
        if tokens_from(history, at) >= budget.scaled(LEAST_TAIL) && texts >= TEXT_MESSAGES_IN_TAIL {
            break;
        }
    }
    from
}

/// `/compact` on a history that is all tail must still make it shorter.
pub fn tail_when_asked(history: &History, budget: Budget) -> usize {
    let from = tail(history, budget);
    let is_worth_it = weight(&history.messages[..from]) >= weight(&history.messages[from..]);
    if is_worth_it { from } else { history.messages.len() }
}

/// The tail that goes with the running notes, if they are recent enough.
pub fn tail_after_notes(history: &History, budget: Budget, wanted: usize) -> Option<usize> {
    let covers = history.notes.as_ref().filter(|notes| notes.covers > 1)?.covers;
    let from = cuts(history).find(|at| *at <= covers.min(wanted))?;
    (from > 1 && (from == wanted || fits(history, budget, from))).then_some(from)
}

/// Shortens every result and attachment, if the history is too long even so.
pub fn shortening(history: &History, budget: Budget, is_pressed: bool) -> Option<Record> {
    let (limit, tokens) =
        (if is_pressed { budget.target() } else { budget.threshold() }, history.meter.tokens());
    let before = history.messages.len();
    let halves = std::iter::successors(Some(budget.largest_result()), |keep| Some(keep / 2));
    let mut best = None;
    for keep in halves.take_while(|keep| *keep >= SHORTEST_RESULT && tokens > limit) {
        let record = Record::Trimmed { before, keep };
        let then = after(history, &record);
        best = (weight(&then.messages) < weight(&history.messages)).then_some(record);
        if best.is_some() && then.meter.tokens() <= limit {
            break;
        }
    }
    best
}

/// The latest first. A cut at 0 would keep everything.
fn cuts(history: &History) -> impl Iterator<Item = usize> {
    (1..history.messages.len()).rev().filter(|at| history.can_cut_at(*at))
}

fn fits(history: &History, budget: Budget, from: usize) -> bool {
    tokens_from(history, from) <= budget.scaled(MOST_TAIL)
}

fn tokens_from(history: &History, from: usize) -> u64 {
    history.meter.tokens_in(weight(&history.messages[from..]))
}

fn has_words(message: &Message) -> bool {
    message.blocks.iter().filter_map(Block::text).any(|text| !is_note(text))
}

fn after(history: &History, record: &Record) -> History {
    let mut history = history.clone();
    history.apply(record.clone());
    history
}
