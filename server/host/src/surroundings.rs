//! Answers what the policy asks of the machine while it judges a command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ignore::{DirEntry, WalkBuilder, WalkState};
use tandem_agent::lock;
use tandem_policy::{Screen, Surroundings};

use crate::sandbox::{Sandbox, is_placeholder};
use crate::settings::SettingsFiles;

/// After this long, asking the person is the quicker way.
const WALK_PATIENCE: Duration = Duration::from_secs(5);

pub struct RealSurroundings {
    pub settings: Arc<SettingsFiles>,
    pub sandbox: Arc<Sandbox>,
}

impl Surroundings for RealSurroundings {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        crate::resolve(Path::new("/"), path).ok()
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok() && !is_placeholder(path)
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let entries = fs::read_dir(folder).ok().filter(|_| !is_placeholder(folder))?.flatten();
        Some(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    fn hidden_under(&self, folder: &Path, screen: &Screen) -> Option<Vec<PathBuf>> {
        let (hidden, is_late) = (Mutex::new(Vec::new()), AtomicBool::new(false));
        let deadline = Instant::now() + WALK_PATIENCE;
        let visit = |entry: DirEntry| {
            if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                if screen.hides(entry.path()) {
                    lock(&hidden).push(entry.into_path());
                }
            } else if screen.denies(entry.path()) {
                lock(&hidden).push(entry.into_path());
                return WalkState::Skip;
            } else if entry.path().ends_with(".git/objects") && !screen.hides(entry.path()) {
                return WalkState::Skip;
            } else if Instant::now() > deadline {
                is_late.store(true, Ordering::Relaxed);
                return WalkState::Quit;
            }
            WalkState::Continue
        };
        let walk = WalkBuilder::new(folder).standard_filters(false).build_parallel();
        walk.run(|| Box::new(|entry| entry.map_or(WalkState::Continue, visit)));
        let mut hidden = std::mem::take(&mut *lock(&hidden));
        hidden.sort_unstable();
        (!is_late.into_inner()).then_some(hidden)
    }

    fn git_runs_untrusted(&self, folder: &Path) -> bool {
        self.settings.git_runs_untrusted(folder)
    }

    fn git(&self, folder: &Path, arguments: &[String]) -> Option<String> {
        (!self.git_runs_untrusted(folder)).then(|| crate::git::ask(folder, arguments))?
    }

    fn can_confine(&self) -> Result<(), String> {
        self.sandbox.program().map(drop)
    }
}
