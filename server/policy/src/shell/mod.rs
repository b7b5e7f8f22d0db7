//! Takes a command line apart into everything that it may run, read and write.

mod braces;
mod builtin;
mod expand;
mod files;
mod part;
mod pathnames;
mod simple;
mod state;
mod syntax;
mod variables;
mod walk;

use std::path::{Path, PathBuf};

pub use part::{Access, Arg, Known, Nature, Part, Touch};
pub use state::tidy;

use crate::{Command, Screen, Surroundings};
use walk::Walker;

/// What cannot be followed comes back as one part that might do anything.
pub fn parts(command: &Command, home: &Path, surroundings: &dyn Surroundings) -> Vec<Part> {
    let mut parts = Walker::parts(&command.text, &command.folder, home, surroundings)
        .unwrap_or_else(|why| vec![Part::unparsed(&command.text, why)]);
    // Git Bash has its own names for files and programs. The other parts still meet deny rules.
    if cfg!(windows) {
        parts.push(Part::unparsed(&command.text, "to run on Windows"));
    }
    parts
}

/// The files that a command's redirections write, where they are plain words, as written.
pub fn redirection_targets(command: &str) -> Vec<PathBuf> {
    let parts = Walker::parts(command, Path::new(""), Path::new("~"), &Nowhere).unwrap_or_default();
    let mut targets = Vec::new();
    for access in parts.into_iter().flat_map(|part| part.accesses) {
        if let Access::Path(Touch::Write, path) = access
            && !targets.contains(&path)
        {
            targets.push(path);
        }
    }
    targets
}

/// A machine with no files.
struct Nowhere;

impl Surroundings for Nowhere {
    fn resolve(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn list(&self, _: &Path) -> Option<Vec<String>> {
        None
    }

    fn hidden_under(&self, _: &Path, _: &Screen) -> Option<Vec<PathBuf>> {
        None
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        true
    }

    fn git(&self, _: &Path, _: &[String]) -> Option<String> {
        None
    }

    fn can_confine(&self) -> Result<(), String> {
        Err("there is no machine".into())
    }
}
