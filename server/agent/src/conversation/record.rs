//! The lines of a conversation's log. `docs/conversations.md` describes the format.

use serde::{Deserialize, Serialize};
use tandem_model::{Block, ToolResult, ToolSpec, Usage};

use crate::{Ending, Todo};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Record {
    Header {
        format: u32,
        created: String,
        project: String,
    },
    Prefix(Prefix),
    User {
        text: String,
        /// Labels of the attachments, for the person.
        attached: Vec<String>,
        /// The attachments and the active file, for the model.
        context: Vec<String>,
    },
    /// News for the model that the person did not write.
    Note {
        text: String,
    },
    Reply {
        blocks: Vec<Block>,
    },
    /// What a request cost, whether or not its reply was kept.
    Usage {
        model: String,
        usage: Usage,
        cost_usd: Option<f64>,
    },
    Result {
        #[serde(flatten)]
        result: ToolResult,
        summary: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
    },
    Todos {
        todos: Vec<Todo>,
    },
    /// The hash of a file's bytes before an edit, or `None` if the edit creates it.
    Checkpoint {
        path: String,
        before: Option<String>,
    },
    /// The provider refused the reasoning blocks so far, so they are no longer sent.
    ThinkingDropped,
    TurnEnded(Ending),
}

/// What every request starts with. It is fixed for the conversation, across restarts too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prefix {
    pub system: Vec<String>,
    pub tools: Vec<ToolSpec>,
}
