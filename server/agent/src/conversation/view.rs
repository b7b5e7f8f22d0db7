//! Records as the events that show them.

use tandem_model::{Block, ToolCall};
use tandem_text::shorten;

use super::Record;
use crate::workspace::Workspace;
use crate::{Event, Level, tools};

/// An agent's report is for the model, which will tell the person what matters.
const LONGEST_NEWS: usize = 600;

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
