//! What front ends show. `docs/protocol.md` describes the JSON of each event.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tandem_model::{Effort, Usage};
use tandem_policy::Mode;
use tandem_text::{first_line, printable};
use tokio::sync::mpsc::UnboundedSender;

use crate::crew::Member;
use crate::{Approval, FileChanges, GoalState};

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Conversation {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        /// The conversation so far. On the wire these follow as events of their own.
        #[serde(rename = "replayed", serialize_with = "length")]
        #[schemars(with = "usize")]
        history: Vec<Event>,
    },
    Status(Status),
    TurnStarted,
    User {
        text: String,
        attached: Vec<String>,
    },
    Held {
        text: String,
        queued: bool,
    },
    Taken {
        text: String,
    },
    Unsent {
        text: String,
    },
    Text {
        delta: String,
    },
    Thinking {
        delta: String,
    },
    ReplyEnded {
        kept: bool,
    },
    ToolStarted {
        id: String,
        name: String,
        title: String,
    },
    ToolOutput {
        id: String,
        delta: String,
    },
    ToolEnded {
        id: String,
        ok: bool,
        summary: String,
        output: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
    },
    Approval(Approval),
    ApprovalEnded {
        id: u64,
    },
    Todos {
        todos: Vec<Todo>,
    },
    Tasks {
        tasks: Vec<TaskState>,
    },
    Changes(FileChanges),
    Draft {
        text: String,
    },
    Activity {
        text: String,
    },
    Open {
        path: String,
        focus: bool,
    },
    Notice {
        level: Level,
        text: String,
    },
    TurnEnded(Ending),
}

impl Event {
    /// The event as it goes on the wire: followed by the history that it holds, if any.
    pub fn with_history(&self) -> impl Iterator<Item = &Self> {
        let history =
            if let Self::Conversation { history, .. } = self { &history[..] } else { &[] };
        [self].into_iter().chain(history)
    }
}

fn length<S: serde::Serializer>(events: &[Event], to: S) -> Result<S::Ok, S::Error> {
    events.len().serialize(to)
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    pub context_tokens: u64,
    pub context_window: u64,
    /// The conversation's totals.
    pub usage: Usage,
    /// `None` once a model with no known price has been used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<GoalState>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ending {
    pub reason: Reason,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Done,
    Cancelled,
    ModelError,
    Refusal,
    TurnCap,
    Budget,
    /// By a hook, or because the goal was paused.
    Stopped,
    /// Tandem's own trouble, such as a log that cannot be written.
    Failed,
}

impl Reason {
    pub fn because(self, message: impl Into<String>) -> Ending {
        Ending { reason: self, message: Some(message.into()) }
    }
}

impl From<Reason> for Ending {
    fn from(reason: Reason) -> Self {
        Self { reason, message: None }
    }
}

impl From<std::io::Error> for Ending {
    fn from(error: std::io::Error) -> Self {
        Reason::Failed.because(format!("The conversation cannot be stored: {error}"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

/// Work that goes on beside the turns.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskState {
    pub id: String,
    pub kind: TaskKind,
    pub title: String,
    /// A few words for the person.
    pub state: String,
    /// `/stop` can end it.
    pub running: bool,
    /// The id of the agent that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// In words, such as `$0.12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TaskKind {
    Command,
    Schedule,
    Agent,
    /// On a team's list.
    Task,
}

impl TaskState {
    pub(crate) fn new(kind: TaskKind, id: &str, title: &str, state: &str) -> Self {
        let line = |text| printable(&first_line(text, 120));
        Self {
            id: id.to_owned(),
            kind,
            title: line(title),
            state: line(state),
            running: true,
            parent: None,
            cost: None,
        }
    }
}

/// The way out for events. A front end that has gone away is not an error.
#[derive(Clone)]
pub(crate) struct Events {
    sender: UnboundedSender<Event>,
    /// The agent that they come from.
    agent: Option<Arc<Member>>,
}

impl Events {
    pub fn new(sender: UnboundedSender<Event>) -> Self {
        Self { sender, agent: None }
    }

    pub fn of_agent(&self, member: &Arc<Member>) -> Self {
        Self { agent: Some(member.clone()), ..self.clone() }
    }

    pub fn unheard() -> Self {
        Self::new(tokio::sync::mpsc::unbounded_channel().0)
    }

    pub fn send(&self, event: Event) {
        let shown = match &self.agent {
            Some(member) => member.relay(event),
            None => Some(event),
        };
        shown.into_iter().for_each(|event| drop(self.sender.send(event.without_keys())));
    }

    pub fn notice(&self, level: Level, text: impl Into<String>) {
        self.send(Event::Notice { level, text: text.into() });
    }
}
