//! Reads a log back into a conversation, and the events that show its end.

use std::collections::VecDeque;
use std::io;

use super::{Conversation, History, Record, view, weight_of_block};
use crate::ports::Log;
use crate::workspace::Workspace;
use crate::{Event, Level};

/// In bytes, of the transcript that a resume shows.
const MOST_SHOWN: usize = 4 << 20;
const SIZE_OF_EVENTS: usize = 400;

pub struct Loaded {
    pub conversation: Conversation,
    /// The events that its records caused, without those that a rewind has taken back.
    pub history: Vec<Event>,
    pub damaged_records: usize,
}

/// Takes memory for the live history and the end of the transcript, whatever the size of the log.
pub fn load(log: &dyn Log, workspace: &Workspace) -> io::Result<Loaded> {
    let (mut conversation, mut shown) = (Conversation::default(), Shown::default());
    let damaged_records = log.replay(&mut |record| {
        shown.add(&record, workspace);
        conversation.apply(record);
    })?;
    // Only now is it known which records the rewinds have taken back.
    if conversation.timeline.hides_any() {
        let mut history = History::default();
        (conversation.history, shown) = Default::default();
        live_records(log, &conversation, &mut |record| {
            shown.add(&record, workspace);
            history.apply(record);
        })?;
        conversation.history = history;
    }
    Ok(Loaded { conversation, history: shown.into_events(), damaged_records })
}

/// The records that no rewind has taken back. Nothing may be appended meanwhile.
pub fn live_records(
    log: &dyn Log,
    conversation: &Conversation,
    visit: &mut dyn FnMut(Record),
) -> io::Result<()> {
    let mut numbers = 0..;
    let mut visit_if_live = |record| {
        if numbers.next().is_some_and(|number| conversation.timeline.has_record(number)) {
            visit(record);
        }
    };
    log.replay(&mut visit_if_live).map(drop)
}

/// The events of the latest records, each with its size.
#[derive(Default)]
struct Shown {
    records: VecDeque<(usize, Vec<Event>)>,
    size: usize,
    is_cut: bool,
}

impl Shown {
    fn add(&mut self, record: &Record, workspace: &Workspace) {
        let size = SIZE_OF_EVENTS
            + match record {
                Record::User { text, .. } => text.len(),
                Record::Reply { blocks } => blocks.iter().map(weight_of_block).sum(),
                Record::Result { result, diff, .. } => {
                    result.content.len() + diff.as_ref().map_or(0, String::len)
                }
                _ => 0,
            };
        let events = view::replay(record, workspace);
        if !events.is_empty() {
            self.size += size;
            self.records.push_back((size, events));
        }
        while self.size > MOST_SHOWN
            && let Some((size, _)) = self.records.pop_front()
        {
            (self.size, self.is_cut) = (self.size - size, true);
        }
    }

    fn into_events(self) -> Vec<Event> {
        let text = "Earlier steps are not shown. /export writes them all to a file.".to_owned();
        let events = self.records.into_iter().flat_map(|(_, events)| events);
        let whole = events.skip_while(|event| matches!(event, Event::ToolEnded { .. }));
        self.is_cut
            .then_some(Event::Notice { level: Level::Info, text })
            .into_iter()
            .chain(whole)
            .collect()
    }
}
