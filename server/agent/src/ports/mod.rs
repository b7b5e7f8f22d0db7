//! What the agent needs from the world. `tandem-host` and the front ends make these real.

pub mod configuration;
pub mod hooks;
pub mod language;
pub mod mcp;
pub mod pdf;
pub mod remote;
pub mod tracker;
pub mod web;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tandem_model::Model;
use tandem_policy::{Confinement, Screen, Surroundings};
use tandem_text::{ChangeSet, Rope};

use crate::StoredReview;
use crate::conversation::Record;
use crate::workspace::Snapshot;

#[derive(Clone)]
pub struct Ports {
    pub disk: Arc<dyn Disk>,
    pub pdf: Arc<dyn pdf::Pdf>,
    pub search: Arc<dyn Search>,
    pub shell: Arc<dyn Shell>,
    pub store: Arc<dyn Store>,
    pub machine: Arc<dyn Machine>,
    pub configuration: Arc<dyn configuration::Configuration>,
    pub hooks: Arc<dyn hooks::HookRunner>,
    pub surroundings: Arc<dyn Surroundings>,
    pub tracker: Arc<dyn tracker::Tracker>,
    pub syntax: Arc<dyn language::Syntax>,
    pub language_servers: Arc<dyn language::LanguageServers>,
    pub mcp: Arc<dyn mcp::Mcp>,
    /// Makes a client with no servers, for those of one agent.
    pub new_mcp: mcp::NewClient,
    pub web: Arc<dyn web::Web>,
    pub remotes: Arc<dyn remote::Remotes>,
    /// `None` when running headless, where no buffer is ever open.
    pub editor: Option<Arc<dyn Editor>>,
}

#[async_trait]
pub trait Disk: Send + Sync {
    /// `path` made absolute from `base`, with `~`, `..` and links resolved. It need not exist.
    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf>;

    /// `None` if there is no such file. Folders, devices, pipes and huge files are errors.
    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>>;

    /// The names in a folder, with a slash after those of folders.
    async fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// Stores `bytes` so that a crash leaves the old file or the new one. Makes missing folders.
    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()>;

    /// A new file, and any missing folders, for their owner alone. Fails if anything is at `path`.
    fn create(&self, path: &Path) -> io::Result<Box<dyn io::Write + Send>>;

    /// A file, or an empty folder.
    async fn remove(&self, path: &Path) -> io::Result<()>;

    /// A number that changes when the file does. `None` if nothing is at `path`.
    fn stamp(&self, path: &Path) -> Option<u64>;

    /// The permission bits.
    fn mode(&self, path: &Path) -> Option<u32>;

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()>;
}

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

pub trait Shell: Send + Sync {
    /// Output that is too long for the model is kept in the file `overflow`.
    fn start(
        &self,
        command: &str,
        folder: &Path,
        confinement: Option<&Confinement>,
        overflow: PathBuf,
    ) -> io::Result<Arc<dyn Job>>;
}

/// A running command. Dropping it ends the command and its process group.
#[async_trait]
pub trait Job: Send + Sync {
    async fn wait(&self) -> Exit;

    fn exit(&self) -> Option<Exit>;

    /// Ends the process group, and returns once the command is gone.
    async fn stop(&self);

    /// The output since the last call: all of it, or its start and end with the file's path.
    fn take_output(&self) -> String;

    /// Waits until there may be new output.
    async fn output_grows(&self);

    /// The output not yet shown to the person. A flood is thinned out.
    fn take_live_output(&self) -> String;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exit {
    pub status: ExitStatus,
    /// The shell's working directory at its end.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Code(i32),
    Signal(i32),
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
        }
    }
}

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

    /// The unreviewed changes of one file, or of all. Those that this store has given or taken
    /// before, and that no one has replaced since, may be left out.
    fn reviews(&self, only: Option<&Path>) -> Vec<StoredReview>;

    fn store_review(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()>;

    /// Where plans go unless the settings say otherwise.
    fn plans_folder(&self) -> PathBuf;

    /// Where the use of skills is counted.
    fn skill_usage_file(&self) -> PathBuf;

    /// For the notes that the repository's worktrees share: in `directory`, or in the data folder.
    fn memory_folder(&self, directory: Option<&Path>) -> PathBuf;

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

    fn append(&self, record: &Record) -> io::Result<()>;

    /// Stores `bytes` under their hash, and returns the hash.
    fn keep(&self, bytes: &[u8]) -> io::Result<String>;

    fn kept(&self, hash: &str) -> io::Result<Vec<u8>>;
}

#[async_trait]
pub trait Machine: Send + Sync {
    /// With no name, the default for the keys at hand. An error says what to set.
    fn model(&self, name: Option<&str>) -> Result<Arc<dyn Model>, String>;

    /// The names of the models that Tandem knows and has a key for.
    fn models(&self) -> Vec<String>;

    /// Models that need no key and could run here, each with what choosing it means. None if a
    /// provider is set up.
    async fn offers(&self) -> Vec<(String, String)>;

    fn home(&self) -> PathBuf;

    /// In the person's time zone.
    fn now(&self) -> jiff::ZonedDateTime;

    fn now_ms(&self) -> u64;

    fn platform(&self) -> String;

    /// Branch, status and recent commits. `None` outside a repository.
    async fn git_snapshot(&self, folder: &Path) -> Option<String>;

    /// What git prints, or its complaint. No program runs that an untrusted repository names.
    async fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String>;
}

/// Each call returns only when the buffers hold all that the editor said before its answer.
/// An error is the editor's reason.
#[async_trait]
pub trait Editor: Send + Sync {
    /// `Ok` is the editor's word, not proof.
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String>;

    /// Whether `Ok` may mean that it has skipped a stale edit.
    fn claims_stale_edits(&self) -> bool {
        false
    }

    /// Whether a plugin is there to save and reload.
    fn has_plugin(&self) -> bool;

    async fn save(&self, buffer: &Snapshot) -> Result<(), String>;

    async fn reload(&self, buffer: &Snapshot) -> Result<(), String>;
}
