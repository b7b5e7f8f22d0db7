//! [`Surroundings`] on the real disk.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use tandem_policy::{Screen, Surroundings};

#[derive(Default)]
pub struct Machine {
    pub has_sandbox: bool,
    pub is_untrusted: bool,
    pub is_huge: bool,
    /// The slow questions that it was asked.
    pub asked: Mutex<Vec<&'static str>>,
}

pub fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).env_clear().stdin(Stdio::null());
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

impl Machine {
    fn note(&self, question: &'static str) {
        self.asked.lock().unwrap().push(question);
    }
}

fn resolve(path: &Path, links: usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else if let Ok(link) = fs::read_link(real.join(component)) {
            real = resolve(&real.join(link), links.checked_sub(1)?)?;
        } else {
            real.push(component);
        }
    }
    Some(real)
}

fn collect_hidden(folder: &Path, screen: &Screen, hidden: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let kind = entry.file_type().unwrap();
        if !kind.is_symlink() && screen.hides(&entry.path()) {
            hidden.push(entry.path());
        } else if kind.is_dir() {
            collect_hidden(&entry.path(), screen, hidden);
        }
    }
}

impl Surroundings for Machine {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        resolve(path, 8)
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let entries = fs::read_dir(folder).ok()?.flatten();
        Some(entries.map(|entry| entry.file_name().to_string_lossy().into()).collect())
    }

    fn hidden_under(&self, folder: &Path, screen: &Screen) -> Option<Vec<PathBuf>> {
        self.note("hidden_under");
        let is_scratch = folder.iter().any(|name| name.to_string_lossy().starts_with("scene"));
        let mut hidden = Vec::new();
        (is_scratch && !self.is_huge).then(|| collect_hidden(folder, screen, &mut hidden))?;
        Some(hidden)
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        self.note("git_runs_untrusted");
        self.is_untrusted
    }

    fn git(&self, folder: &Path, arguments: &[String]) -> Option<String> {
        self.note("git");
        let output = program("git", folder).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into())
    }

    fn can_confine(&self) -> Result<(), String> {
        self.note("can_confine");
        if self.has_sandbox { Ok(()) } else { Err("bubblewrap is not installed".into()) }
    }
}
