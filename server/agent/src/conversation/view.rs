//! Records as the events that show them.

use std::io;

use tandem_model::{Block, ToolCall};

use super::{Conversation, Record};
use crate::ports::Log;
use crate::workspace::Workspace;
use crate::{Event, Level, tools};

pub struct Loaded {
    pub conversation: Conversation,
    /// The events that its records caused, without those that a rewind has taken back.
    pub history: Vec<Event>,
    pub damaged_records: usize,
}

pub fn load(log: &dyn Log, workspace: &Workspace) -> io::Result<Loaded> {
    let (mut conversation, mut shown) = (Conversation::default(), Vec::new());
    let damaged_records = log.replay(&mut |record| {
        shown.push(replay(&record, workspace));
        conversation.apply(record);
    })?;
    let live =
        shown.into_iter().enumerate().filter(|(at, _)| conversation.timeline.has_record(*at));
    let history = live.flat_map(|(_, events)| events).collect();
    Ok(Loaded { conversation, history, damaged_records })
}

fn replay(record: &Record, workspace: &Workspace) -> Vec<Event> {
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
        Record::Result { result, summary, diff } => Event::ToolEnded {
            id: result.id.clone(),
            ok: result.ok,
            summary: summary.clone(),
            output: result.content.clone(),
            diff: diff.clone(),
        },
        Record::Woken { text } => Event::Notice { level: Level::Info, text: text.clone() },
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
    let title = tools::title(call, workspace);
    Event::ToolStarted { id: call.id.clone(), name: call.name.clone(), title }
}
