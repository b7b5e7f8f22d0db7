//! Records as the events that show them.

use std::collections::VecDeque;
use std::io;

use tandem_model::{Block, ToolCall};
use tandem_text::shorten;

use super::{Conversation, History, Record, weight_of_block};
use crate::ports::Log;
use crate::workspace::Workspace;
use crate::{Event, Level, tools};

/// In bytes, of the transcript that a resume shows.
const MOST_SHOWN: usize = 4 << 20;
const SIZE_OF_EVENTS: usize = 400;
/// An agent's report is for the model, which will tell the person what matters.
const LONGEST_NEWS: usize = 600;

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
        let events = replay(record, workspace);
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

pub fn replay(record: &Record, workspace: &Workspace) -> Vec<Event> {
    let Record::Reply { blocks } = record else { return Vec::from_iter(event(record)) };
    let calls = blocks.iter().filter_map(Block::call).map(|call| started(call, workspace));
    blocks
        .iter()
        .filter_map(streamed)
        .chain([Event::ReplyEnded { kept: true }])
        .chain(calls)
        .collect()
}

/// The event for a record that is shown at once, rather than streamed.
pub fn event(record: &Record) -> Option<Event> {
    Some(match record {
        Record::User { text, attached, .. } => {
            Event::User { text: text.clone(), attached: attached.clone() }
        }
        Record::Result { result, summary, diff, .. } => Event::ToolEnded {
            id: result.id.clone(),
            ok: result.ok,
            summary: summary.clone(),
            output: result.content.clone(),
            diff: diff.clone(),
        },
        Record::Woken { text } => {
            Event::Notice { level: Level::Info, text: shorten(text, LONGEST_NEWS) }
        }
        Record::Recalled { names } => {
            Event::Notice { level: Level::Info, text: format!("Recalled: {}", names.join(", ")) }
        }
        Record::Todos { todos } => Event::Todos { todos: todos.clone() },
        Record::TurnEnded(ending) => Event::TurnEnded(ending.clone()),
        _ => return None,
    })
}

pub fn streamed(block: &Block) -> Option<Event> {
    let thinking = || Some(Event::Thinking { delta: block.thinking()?.to_owned() });
    block.text().map(|text| Event::Text { delta: text.to_owned() }).or_else(thinking)
}

pub fn started(call: &ToolCall, workspace: &Workspace) -> Event {
    let call = tools::unwrapped(call);
    Event::ToolStarted { title: tools::title(&call, workspace), id: call.id, name: call.name }
}
