//! Records as the events that show them.

use tandem_model::{Block, ToolCall};

use super::Record;
use crate::workspace::Workspace;
use crate::{Event, tools};

/// Adds the events that a stored record caused when it happened.
pub fn replay(record: &Record, workspace: &Workspace, events: &mut Vec<Event>) {
    let Record::Reply { blocks } = record else { return events.extend(event(record)) };
    events.extend(blocks.iter().filter_map(streamed));
    events.push(Event::ReplyEnded { kept: true });
    events.extend(blocks.iter().filter_map(Block::call).map(|call| started(call, workspace)));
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
