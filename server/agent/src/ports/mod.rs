//! What the agent needs from the world. `tandem-host` and the front ends make these real.

pub mod language;
pub mod tracker;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tandem_model::Model;
use tandem_text::{ChangeSet, Rope};

use crate::conversation::Record;
use crate::workspace::Snapshot;

#[derive(Clone)]
pub struct Ports {
    pub disk: Arc<dyn Disk>,
    pub search: Arc<dyn Search>,
    pub shell: Arc<dyn Shell>,
    pub store: Arc<dyn Store>,
    pub machine: Arc<dyn Machine>,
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
}

/// Text to use in place of what the disk has, or has not, at these paths.
pub type Overlay = Vec<(PathBuf, Rope)>;

/// The files under a folder, or one file. Ignore files are honoured.
pub struct Scope {
    pub root: PathBuf,
    pub glob: Option<String>,
    pub overlay: Overlay,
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

/// Results are in path order. Dropping a future stops its search.
#[async_trait]
pub trait Search: Send + Sync {
    async fn files(&self, scope: Scope) -> io::Result<Vec<PathBuf>>;

    async fn grep(&self, scope: Scope, pattern: Pattern)
    -> io::Result<Vec<(PathBuf, FileMatches)>>;
}

pub trait Shell: Send + Sync {
    /// Output that is too long for the model is kept in the file `overflow`.
    fn start(&self, command: &str, folder: &Path, overflow: PathBuf) -> io::Result<Arc<dyn Job>>;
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

    /// Waits for output to show to the person. A flood is thinned out.
    async fn live_output(&self) -> String;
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

/// The stored conversations of one project.
pub trait Store: Send + Sync {
    fn create(&self) -> io::Result<Box<dyn Log>>;

    /// Hands each record to `replay`, in order. Fails if another process has the log.
    fn open(&self, id: &str, replay: &mut dyn FnMut(Record)) -> io::Result<Opened>;

    /// The most recently used first.
    fn list(&self) -> io::Result<Vec<Listed>>;
}

pub struct Opened {
    pub log: Box<dyn Log>,
    pub damaged_records: usize,
}

pub struct Listed {
    pub id: String,
    pub first_prompt: String,
}

/// One conversation's log and files, held by this process alone.
pub trait Log: Send + Sync {
    fn id(&self) -> &str;

    /// Where long command output goes.
    fn output_folder(&self) -> PathBuf;

    fn append(&self, record: &Record) -> io::Result<()>;

    /// Stores `bytes` under their hash, and returns the hash.
    fn keep(&self, bytes: &[u8]) -> io::Result<String>;
}

#[async_trait]
pub trait Machine: Send + Sync {
    /// With no name, the default for the keys at hand. An error says what to set.
    fn model(&self, name: Option<&str>) -> Result<Arc<dyn Model>, String>;

    fn platform(&self) -> String;

    fn today(&self) -> String;

    /// Branch, status and recent commits. `None` outside a repository.
    async fn git_snapshot(&self, folder: &Path) -> Option<String>;
}

/// Each call returns only when the buffers hold all that the editor said before its answer.
/// An error is the editor's reason.
#[async_trait]
pub trait Editor: Send + Sync {
    /// `Ok` is the editor's word, not proof.
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String>;

    /// Whether a plugin is there to save and reload.
    fn has_plugin(&self) -> bool;

    async fn save(&self, buffer: &Snapshot) -> Result<(), String>;

    async fn reload(&self, buffer: &Snapshot) -> Result<(), String>;
}
