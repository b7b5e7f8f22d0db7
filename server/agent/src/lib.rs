//! The agent: conversations, the turn loop, tools, approvals and the workspace.
//!
//! It does no I/O of its own and knows nothing of LSP or terminals. Prompts and answers go in
//! through [`Agent`], [`Event`]s come out, and the world is reached through [`ports`].

mod agent;
mod answer_schema;
mod approvals;
mod background;
mod checks;
mod commands;
mod compaction;
mod completion;
pub mod conversation;
mod cost;
mod crew;
mod event;
mod export;
pub mod format;
pub mod front_matter;
mod goal;
pub mod hooks;
mod inbox;
mod mcp;
mod memory;
mod page;
mod permissions;
mod pipeline;
mod plan;
pub mod ports;
mod prompt;
mod proposal;
mod retention;
mod review;
mod rewind;
mod services;
mod session;
mod settings;
mod showing;
mod side_job;
pub mod skills;
mod symbols;
mod time;
mod tools;
mod turn;
pub mod workspace;
mod worktree;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use agent::{Agent, Setup};
pub use answer_schema::AnswerSchema;
pub use approvals::{Answer, Approval, ApprovalKind, Choice};
pub use completion::{Completion, Completions};
pub use event::{Ending, Event, Level, Reason, Status, TaskKind, TaskState, Todo, TodoStatus};
pub use goal::GoalState;
pub use mcp::command::overview as mcp_overview;
pub use prompt::{
    Attachment, Comment, GivenText, Prompt, PromptLanguage, PromptProfile, PromptSettings,
    reference,
};
pub use proposal::{ProposalView, ProposedFile, ProposedHunk};
pub use review::{FileChanges, Selector, StoredReview, Unreviewed, Verdict, WhichTurn};
pub use settings::{Limits, Sandbox, SaveBeforeCommands, ServerConfig, Settings, Trust};
pub use showing::safe_to_show;
pub use tools::bare_specs as builtin_tools;

/// A tool that panics while it holds a lock costs that call, not every later one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For work that would hold up keystrokes.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|bug| std::panic::resume_unwind(Box::new(bug)))
}

/// `1 line`, `2 lines`.
pub fn count(number: usize, noun: &str) -> String {
    let suffix = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{suffix}")
}
