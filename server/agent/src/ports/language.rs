//! What parsers and language servers know about code. Lines count from 0.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use tandem_text::{Position, Unit};

/// A file's text as the workspace has it, saved or not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
}

/// An error or a warning. Hints are left out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub line: usize,
    pub is_error: bool,
    /// Holds no position, so that a problem that has only moved compares equal.
    pub message: String,
    /// Such as `pyright` or `syntax`.
    pub checker: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    /// How many symbols enclose it.
    pub depth: usize,
    /// The line that names it.
    pub line: usize,
    /// All of it, with its decorators and the comments just above.
    pub lines: Range<usize>,
}

/// Parsers, which need no set-up. `None` means that there is none for this file.
#[async_trait]
pub trait Syntax: Send + Sync {
    async fn errors(&self, source: &Source) -> Option<Vec<Problem>>;

    /// In the order of the text.
    async fn outline(&self, source: &Source) -> Option<Vec<Symbol>>;

    /// A turn is over, so memory now counts for more than the speed of the next parse.
    fn rest(&self) {}
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Checked {
    /// The files asked about that nothing checks, each with the reason if there is more to say,
    /// such as a server that failed to start.
    pub unchecked: BTreeMap<PathBuf, Option<String>>,
    /// The files asked about whose checker never reported on their present text.
    pub not_ready: Vec<PathBuf>,
    /// Every other file asked about, clean ones too, and any further file with a current report.
    pub problems: BTreeMap<PathBuf, Vec<Problem>>,
}

/// A question about a source. An offset is where the symbol's name starts in its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Query {
    Definition(usize),
    References(usize),
    Hover(usize),
    Callers(usize),
    Callees(usize),
    WorkspaceSymbols(String),
    /// For the problems on this line.
    QuickFixes(usize),
    Rename(usize, String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    Places(Vec<Place>),
    Text(String),
    /// Quick fixes, or a rename as a list of one.
    Fixes(Vec<Fix>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: PathBuf,
    pub line: usize,
    /// Of a symbol, a caller or a callee.
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// What the columns of the edits count.
    pub unit: Unit,
    pub edits: BTreeMap<PathBuf, Vec<(Range<Position>, String)>>,
}

/// The places whose files belong together.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roots {
    /// The project's.
    pub folders: Vec<PathBuf>,
    /// Those that the settings add.
    pub additional: Vec<PathBuf>,
    /// The like of the project's first folder in each worktree.
    pub worktrees: Vec<PathBuf>,
}

/// The editor's language servers, or those that Tandem starts itself. Paths are resolved.
/// Dropping a future is always safe.
#[async_trait]
pub trait LanguageServers: Send + Sync {
    /// Whether anything might check this file. Answers at once, by the roots last set, and starts
    /// nothing.
    fn may_check(&self, path: &std::path::Path) -> bool;

    /// Servers of a root that is no longer named are ended.
    fn set_roots(&self, _roots: Roots) {}

    /// The files whose text the servers hold, and so must be given again when it changes.
    fn following(&self) -> Vec<PathBuf>;

    /// Gives the servers these texts, starting servers as needed, and tells them of files that
    /// were changed, created or deleted on disk. Does not wait for them.
    fn sync(&self, sources: Vec<Source>, changed_on_disk: Vec<PathBuf>);

    /// Waits for the reports on the texts last synced for `paths`, and briefly for what those did
    /// to other files. At once if all that is known. Gives up after half a minute.
    async fn check(&self, paths: &[PathBuf]) -> Checked;

    /// `source` has been synced. An error is advice to the model.
    async fn ask(&self, source: &Source, query: Query) -> Result<Found, String>;

    /// Ends those that Tandem started, so that its own end does not look like their failure.
    fn close(&self) {}
}
