//! What becomes of text on its way out: no keys to anyone, and no control codes to a screen.

use std::borrow::Cow;

use tandem_model::{json_without_keys, without_keys};
use tandem_text::printable;

use crate::conversation::Record;
use crate::{Event, GoalState};

/// For text that goes to a screen and is no [`Event`].
pub fn safe_to_show(text: &str) -> String {
    printable(&without_keys(text))
}

pub(crate) fn hide_keys(text: &mut String) {
    if let Cow::Owned(hidden) = without_keys(text) {
        *text = hidden;
    }
}

impl Record {
    /// By way of its JSON, so that no kind of record and no field is overlooked.
    pub(crate) fn without_keys(self) -> Self {
        match json_without_keys(&serde_json::to_string(&self).unwrap_or_default()) {
            Cow::Owned(hidden) => serde_json::from_str(&hidden).unwrap_or(self),
            Cow::Borrowed(_) => self,
        }
    }
}

impl Event {
    /// For a front end that hands the event to a screen. A script gets the exact text.
    pub fn printable(mut self) -> Self {
        self.texts().into_iter().for_each(|text| *text = printable(text));
        self
    }

    pub(crate) fn without_keys(mut self) -> Self {
        self.texts().into_iter().for_each(hide_keys);
        self
    }

    /// All that is only there to be read.
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Conversation { history, .. } => {
                history.iter_mut().flat_map(Self::texts).collect()
            }
            Self::Status(status) => {
                let goal =
                    status.goal.iter_mut().flat_map(|GoalState { condition, reason, .. }| {
                        [condition].into_iter().chain(reason)
                    });
                goal.chain(&mut status.model).collect()
            }
            Self::User { text, attached } => [text].into_iter().chain(attached).collect(),
            Self::Held { text, .. }
            | Self::Taken { text }
            | Self::Activity { text }
            | Self::Notice { text, .. } => {
                vec![text]
            }
            Self::Text { delta } | Self::Thinking { delta } | Self::ToolOutput { delta, .. } => {
                vec![delta]
            }
            Self::ToolStarted { name, title, .. } => vec![name, title],
            Self::ToolEnded { summary, output, diff, .. } => {
                [summary, output].into_iter().chain(diff).collect()
            }
            Self::Todos { todos } => todos.iter_mut().map(|todo| &mut todo.content).collect(),
            Self::Tasks { tasks } => {
                tasks.iter_mut().flat_map(|task| [&mut task.title, &mut task.state]).collect()
            }
            Self::Changes(changes) => vec![&mut changes.label],
            Self::TurnEnded(ending) => Vec::from_iter(&mut ending.message),
            // An approval is made safe as it is put together.
            Self::Approval(_) | Self::ApprovalEnded { .. } => Vec::new(),
            // The person's own words, on their way back to where they are typed.
            Self::Unsent { .. } | Self::Draft { .. } => Vec::new(),
            Self::TurnStarted | Self::ReplyEnded { .. } | Self::Open { .. } => Vec::new(),
        }
    }
}
