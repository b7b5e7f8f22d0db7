//! A project that exists only as a list of names, so that judging touches nothing real.

use std::path::{Component, Path, PathBuf};

use tandem_policy::{Screen, Surroundings};

pub const ROOT: &str = "/app";
pub const HOME: &str = "/home";
const FILES: &str = "/app/a.txt /app/b.txt /app/.env /app/src/main.rs /app/src/é.rs
    /app/private/plan.txt /app/.git/config /home/.ssh/id_rsa /outside/notes.txt";

pub struct Machine;

fn files() -> impl Iterator<Item = &'static Path> {
    FILES.split_whitespace().map(Path::new)
}

impl Surroundings for Machine {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => _ = real.pop(),
                _ => real.push(component),
            }
        }
        Some(real)
    }

    fn exists(&self, path: &Path) -> bool {
        self.resolve(path).is_some_and(|path| files().any(|file| file.starts_with(&path)))
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let folder = self.resolve(folder)?;
        let inside = files().filter_map(|file| file.strip_prefix(&folder).ok()?.iter().next());
        let mut names: Vec<_> = inside.map(|name| name.display().to_string()).collect();
        names.dedup();
        (!names.is_empty()).then_some(names)
    }

    fn hidden_under(&self, folder: &Path, screen: &Screen) -> Option<Vec<PathBuf>> {
        let hidden = files().filter(|file| file.starts_with(folder) && screen.hides(file));
        Some(hidden.map(Into::into).collect())
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        false
    }

    fn git(&self, _: &Path, _: &[String]) -> Option<String> {
        Some(String::new())
    }

    fn can_confine(&self) -> Result<(), String> {
        Ok(())
    }
}
