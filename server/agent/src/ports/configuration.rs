//! The settings files, and the trust that the project's own ones wait for.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tandem_policy::Rank;

use super::mcp::Config;
use crate::{Level, Settings};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: PathBuf,
    pub rank: Rank,
}

pub struct Loaded {
    pub settings: Settings,
    /// What is wrong in the files that were read just now, each with its file and line.
    pub problems: Vec<(Level, String)>,
}

pub trait Configuration: Send + Sync {
    /// The files that differ from when they were last read or reported. It is called before every
    /// tool call, so it looks only at stamps.
    fn changed(&self) -> Vec<ChangedFile>;

    /// Reads these files again, and the stored trust. The other files stay as they were last read,
    /// and so does one that can no longer be understood.
    fn reload(&self, files: &[ChangedFile]) -> Loaded;

    /// Adds allow rules to Tandem's own `Local` or `User` file, keeping its comments. They need no
    /// trust.
    fn save_rules(&self, rank: Rank, rules: &[String]) -> Result<(), String>;

    /// Sets `model` in the user's own file, keeping its comments.
    fn save_model(&self, name: &str) -> Result<(), String>;

    /// Reads an entry of `mcpServers` from an agent's `file`. Fails if the settings switch it off.
    fn mcp_server(&self, name: &str, entry: &Value, file: &Path) -> Result<Config, String>;

    /// Trusts the folder, and what waits in it. Fails if that no longer has this fingerprint.
    fn trust(&self, fingerprint: &str) -> Result<(), String>;

    /// An edit of Tandem's has turned `before` into `after`. A file that was trusted with the one
    /// text stays so with the other, once that is on disk.
    fn note_edit(&self, path: &Path, before: &str, after: &str);
}
