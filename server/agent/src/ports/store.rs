//! Conversations, and all else that outlasts a run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::StoredReview;
use crate::conversation::Record;

/// What is stored for one project.
pub trait Store: Send + Sync {
    fn create(&self) -> io::Result<Arc<dyn Log>>;

    /// Fails if another process has the log.
    fn open(&self, id: &str) -> io::Result<Arc<dyn Log>>;

    /// Copies a conversation with its checkpoints, and returns the copy's id.
    fn fork(&self, id: &str) -> io::Result<String>;

    /// The most recently used first.
    fn list(&self) -> io::Result<Vec<Listed>>;

    /// What was asked in a conversation, a line for each prompt. Its log is not read for this.
    fn prompts(&self, id: &str) -> String;

    /// Deletes the conversations of all projects that were last used longer ago, and that no one has
    /// open. Gives the outcome for each.
    fn expire(&self, unused_for: Duration) -> Vec<io::Result<()>>;

    /// The unreviewed changes of one file, or of all. Those that this store has given or taken
    /// before, and that no one has replaced since, may be left out.
    fn reviews(&self, only: Option<&Path>) -> Vec<io::Result<StoredReview>>;

    /// Not once any Tandem has decided on the last of them.
    fn has_review(&self, path: &Path) -> bool;

    fn store_review(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()>;

    /// Where plans go unless the settings say otherwise.
    fn plans_folder(&self) -> PathBuf;

    /// Where the use of skills is counted.
    fn skill_usage_file(&self) -> PathBuf;

    /// For the notes that the repository's worktrees share: in `directory`, or in the data folder.
    /// Fails if they are in a newer format.
    fn memory_folder(&self, directory: Option<&Path>) -> io::Result<PathBuf>;

    /// The Markdown files in a folder.
    fn memory_files(&self, folder: &Path) -> Vec<MemoryFile>;

    /// The start of one of them.
    fn memory_text(&self, path: &Path) -> io::Result<String>;

    /// Whether this is one of Tandem's own files, which a project can enclose.
    fn holds(&self, path: &Path) -> bool;
}

#[derive(PartialEq, Eq)]
pub struct MemoryFile {
    pub path: PathBuf,
    pub modified_ms: u64,
    /// Changes when the file does.
    pub stamp: (u64, i64, i64),
}

pub struct Listed {
    pub id: String,
    pub title: String,
    pub used_ms: u64,
}

/// One conversation's log and files, held by this process alone.
pub trait Log: Send + Sync {
    fn id(&self) -> &str;

    /// The file, for hooks to read.
    fn path(&self) -> PathBuf;

    /// The transcript of one of its agents, to be made or opened.
    fn branch(&self, id: &str, is_new: bool) -> io::Result<Arc<dyn Log>>;

    fn branch_path(&self, id: &str) -> PathBuf;

    /// Where long command output goes.
    fn output_folder(&self) -> PathBuf;

    /// Hands each record to `visit`, in order, and returns how many were too damaged to read.
    fn replay(&self, visit: &mut dyn FnMut(Record)) -> io::Result<usize>;

    /// A record that fails is not lost: it is replayed, and written with the next.
    fn append(&self, record: &Record) -> io::Result<()>;

    /// Stores `bytes` under their hash, and returns the hash.
    fn keep(&self, bytes: &[u8]) -> io::Result<String>;

    fn kept(&self, hash: &str) -> io::Result<Vec<u8>>;
}
