//! What judging a command needs to know of the machine. Every method may block.

use std::path::{Path, PathBuf};

use crate::Screen;

pub trait Surroundings: Send + Sync {
    /// An absolute `path` with `..` and links resolved. It need not exist.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    fn exists(&self, path: &Path) -> bool;

    /// The names in a folder. `None` if it is not one.
    fn list(&self, folder: &Path) -> Option<Vec<String>>;

    /// What `screen` hides under a folder, ignored files included. Links are not followed.
    /// `None` if the folder is too large to look through.
    fn hidden_under(&self, folder: &Path, screen: &Screen) -> Option<Vec<PathBuf>>;

    /// Whether git, run in `folder`, may start a program that the repository's own configuration
    /// or hooks name and that the person has not trusted.
    fn git_runs_untrusted(&self, folder: &Path) -> bool;

    /// What a git command that only reads prints, with no such program run. `None` if it fails or
    /// takes too long.
    fn git(&self, folder: &Path, arguments: &[String]) -> Option<String>;

    /// An error says why commands cannot be sandboxed here.
    fn can_confine(&self) -> Result<(), String>;
}
