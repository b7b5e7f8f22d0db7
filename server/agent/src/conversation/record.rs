//! The lines of a conversation's log. `docs/storage.md` describes the format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tandem_model::{Block, Image, ToolResult, ToolSpec, Usage};

use crate::crew::Badge;
use crate::crew::board::Task;
use crate::goal::Goal;
use crate::permissions::Rules;
use crate::ports::tracker::Content;
use crate::prompt::briefing::{Basis, Briefing};
use crate::worktree::Worktree;
use crate::{Ending, Todo};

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
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// News for the model that the person did not write.
    Note {
        text: String,
    },
    /// A note with instructions, or with a change of style or language.
    Briefed {
        text: String,
        briefing: Briefing,
    },
    /// A skill's instructions, as they were filled in.
    Skill {
        name: String,
        text: String,
    },
    /// The output style that the person chose for this conversation.
    Style {
        name: String,
    },
    /// News that begins a turn, in place of a prompt.
    Woken {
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
        /// How long the answer took.
        #[serde(default)]
        ms: u64,
        /// The request was not for this conversation's own history.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_side_job: bool,
    },
    /// How long a turn took.
    Worked {
        ms: u64,
    },
    /// The memories that went with the prompt before.
    Recalled {
        names: Vec<String>,
    },
    Title {
        text: String,
    },
    Result {
        #[serde(flatten)]
        result: ToolResult,
        summary: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Todos {
        todos: Vec<Todo>,
    },
    /// Permission rules for the rest of the conversation.
    Rules(Rules),
    PlanFile {
        path: PathBuf,
    },
    /// The model is told that plan mode is on, or has ended.
    Planning {
        is_on: bool,
    },
    /// The goal as it now stands.
    Goal {
        goal: Option<Goal>,
    },
    /// The agent that the person talks to, in place of Tandem's own.
    Role {
        name: Option<String>,
    },
    Hired(Badge),
    /// Lines that an agent's edits added and removed.
    Delegated {
        added: usize,
        removed: usize,
    },
    /// A fork's start: its parent's messages, each with whether it is a reply.
    Inherited {
        messages: Vec<(bool, Vec<Block>)>,
        briefings: Vec<(usize, Briefing)>,
    },
    /// The end of a team is that of its task list.
    Team {
        name: Option<String>,
    },
    /// A task of the list, as it now stands.
    Task(Task),
    /// As it now stands.
    Worktree(Worktree),
    WorktreeRemoved {
        name: String,
    },
    /// From here on it works in this worktree, or in the project.
    Moved {
        worktree: Option<String>,
    },
    /// Checkpoints of what an edit or a command did.
    Changed {
        files: Vec<FileChange>,
        /// What a command changed beyond undoing, each with the reason.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        uncovered: Vec<String>,
    },
    /// What the rewind or redo that follows is about to do to a file, so that it can be undone too.
    /// If that fails, another follows whose `after` is its `before`.
    Restoring(FileChange),
    /// Back to just before the prompt of this number, counted from 0.
    Rewound {
        prompt: usize,
        conversation: bool,
        files: bool,
    },
    /// The latest rewind was undone.
    Redone,
    /// The provider refused the reasoning blocks so far, so they are no longer sent.
    ThinkingDropped,
    /// Shortens the results, and clears the images, of the messages before this one. With a `keep`
    /// of 0 bulky results are cleared; else they and attachments keep so many bytes.
    Trimmed {
        before: usize,
        keep: usize,
    },
    Notes(Notes),
    Compacted(Boundary),
    TurnEnded(Ending),
}

/// What can stand in for the first messages.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub text: String,
    /// How many messages.
    pub covers: usize,
}

/// The history starts again here: `opening`, and then the messages from `tail_from` on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Boundary {
    pub opening: String,
    pub tail_from: usize,
    /// The notes and the files in `opening`, for the next compaction to build on.
    pub notes: Option<Notes>,
    pub files: Vec<PathBuf>,
    /// The same for tools that are not declared.
    #[serde(default)]
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Content,
    pub after: Content,
    /// It happened while a command ran, but someone else may have done it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// The agent that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

/// What every request starts with. It is fixed until a compaction or a new `basis`, across restarts
/// too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prefix {
    pub system: Vec<String>,
    pub tools: Vec<ToolSpec>,
    #[serde(default)]
    pub basis: Basis,
    #[serde(default)]
    pub briefing: Briefing,
}
