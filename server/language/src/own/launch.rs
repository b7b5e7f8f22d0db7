//! Finds a server's program and starts it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use tandem_host::Processes;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio_util::sync::DropGuard;

#[derive(Clone)]
pub struct Launcher {
    pub root: PathBuf,
    pub environment: BTreeMap<OsString, OsString>,
    pub processes: Arc<Processes>,
    /// For a check or a question. The limits on a server's silence are multiples of it.
    pub time_limit: Duration,
}

impl Launcher {
    /// A name with a slash in it is a path from the root.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        let program_in = |folder: &Path| which::which(folder.join(program)).ok();
        if program.contains(std::path::is_separator) {
            return program_in(&self.root);
        }
        self.search_path().find_map(|folder| program_in(&folder))
    }

    pub fn start(
        &self,
        words: &[String],
        folder: &Path,
    ) -> io::Result<(ChildStdin, ChildStdout, ChildStderr, DropGuard)> {
        let (name, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let missing = || io::Error::other(format!("there is no program `{name}`"));
        let mut command = tokio::process::Command::new(self.find(name).ok_or_else(missing)?);
        command.args(arguments).current_dir(folder).env_clear().envs(&self.environment);
        command.env("PATH", env::join_paths(self.search_path()).map_err(io::Error::other)?);
        self.processes.start_service(command)
    }

    /// Without relative entries, through which a project could supply the program.
    fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let folders =
            self.environment.get(OsStr::new("PATH")).into_iter().flat_map(env::split_paths);
        folders.filter(|folder| Path::is_absolute(folder))
    }
}
