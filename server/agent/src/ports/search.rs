//! Finding files by their names and by their text.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tandem_policy::Screen;
use tandem_text::Rope;

/// Text to use in place of what the disk has, or has not, at these paths.
pub type Overlay = Vec<(PathBuf, Rope)>;

/// The files under a folder, or one file. Ignore files are honoured.
pub struct Scope {
    pub root: PathBuf,
    pub glob: Option<String>,
    pub overlay: Overlay,
    /// What it hides is left out, unless it is `root` itself.
    pub screen: Screen,
}

pub struct Pattern {
    pub regex: String,
    pub ignore_case: bool,
    pub context: usize,
    /// Lines to return in all, from the first files. Matches are counted beyond it.
    pub line_limit: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileMatches {
    pub count: usize,
    pub lines: Vec<FoundLine>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FoundLine {
    pub number: u64,
    pub text: String,
    pub is_match: bool,
}

impl FoundLine {
    /// A longer line's text is shortened to this.
    pub const LONGEST: usize = 400;
}

/// Results are in path order. Dropping a future stops its search.
#[async_trait]
pub trait Search: Send + Sync {
    async fn files(&self, scope: Scope) -> io::Result<Vec<PathBuf>>;

    /// Every file and folder under `root` that is not ignored, by its path from there. A folder ends
    /// in a slash, and each name in a NUL. Quick enough for every keystroke, and not screened.
    async fn names(&self, root: &Path) -> Arc<str>;

    async fn grep(&self, scope: Scope, pattern: Pattern)
    -> io::Result<Vec<(PathBuf, FileMatches)>>;
}
