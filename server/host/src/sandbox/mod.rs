//! Confines a command: with bubblewrap on Linux, and with Seatbelt on macOS.

mod bubblewrap;
mod git;
#[cfg(target_os = "linux")]
pub mod masks;
mod mounts;
mod placeholders;
mod seatbelt;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::{env, fs};

use tandem_agent::lock;
use tandem_policy::Confinement;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::Command;

use crate::places::create_private_folder;
use crate::settings::SettingsFiles;
use placeholders::Placeholder;
pub use placeholders::is_placeholder;

pub struct Sandbox {
    root: PathBuf,
    settings: Arc<SettingsFiles>,
    /// Found and tried when it is first needed.
    program: OnceLock<Result<PathBuf, String>>,
    /// Holds `tmp`, and beside it the files that a command must not change.
    scratch: Mutex<Option<TempDir>>,
    running: Mutex<Vec<Weak<Props>>>,
}

/// What must stay on the disk until the last process in a sandbox has ended.
#[derive(Default)]
pub struct Props {
    placeholders: Mutex<Vec<Placeholder>>,
    _instructions: Option<NamedTempFile>,
}

impl Sandbox {
    pub fn new(root: &Path, settings: Arc<SettingsFiles>) -> Self {
        if settings.current().sandbox.is_enabled {
            placeholders::sweep(root);
        }
        let (program, scratch, running) = Default::default();
        Self { root: root.to_owned(), settings, program, scratch, running }
    }

    /// An error says why commands cannot be confined here.
    pub fn program(&self) -> Result<&Path, String> {
        let find = || match cfg!(target_os = "macos") {
            true => seatbelt::find(),
            false => {
                let settings = self.settings.current();
                let folders = settings.additional_folders.iter().chain(&settings.sandbox.writable);
                bubblewrap::find(&folders.chain([&self.root]).collect::<Vec<_>>())
            }
        };
        self.program.get_or_init(find).as_deref().map_err(Clone::clone)
    }

    /// A command that runs, confined, the program and arguments that are added to it.
    pub fn wrap(
        &self,
        confinement: &Confinement,
        folder: &Path,
    ) -> io::Result<(Command, Arc<Props>)> {
        let mut command = Command::new(self.program().map_err(io::Error::other)?);
        let (scratch, mut confinement) = (self.scratch()?, confinement.clone());
        let (temporary, fillings) = (scratch.join("tmp"), git::protect(&mut confinement));
        let mut props = Props::default();
        let mut store = |bytes: &[u8]| {
            let mut file = NamedTempFile::new_in(&scratch)?;
            file.write_all(bytes)?;
            Ok(props._instructions.insert(file).path().to_owned())
        };
        if cfg!(target_os = "macos") {
            let profile = store(seatbelt::profile(&confinement, &temporary)?.as_bytes())?;
            command.arg("-f").arg(profile).env("TMPDIR", temporary);
        } else {
            confinement.readable.retain(|path| !self.has_own(path, &temporary));
            let needed = [folder.to_owned(), self.root.clone()];
            let (mounts, placeholders) = mounts::plan(&confinement, &needed, &fillings)?;
            let arguments: Vec<OsString> =
                bubblewrap::arguments(&mounts, &temporary, folder, store)?;
            command.args(arguments).env("TMPDIR", mounts.temporary());
            props.placeholders = Mutex::new(placeholders);
        }
        let (props, mut running) = (Arc::new(props), lock(&self.running));
        running.retain(|props| props.strong_count() > 0);
        running.push(Arc::downgrade(&props));
        Ok((command, props))
    }

    /// Whether `path` means what sandboxed commands have put in their `/tmp`, and not the real one.
    /// An empty file there may be only what an earlier mount covered.
    fn has_own(&self, path: &Path, temporary: &Path) -> bool {
        let Ok(inside) = path.strip_prefix("/tmp") else { return false };
        match inside.as_os_str().is_empty() {
            true => self.root != path && self.settings.current().sandbox.is_enabled,
            false => temporary.join(inside).metadata().is_ok_and(|f| f.is_file() && f.len() > 0),
        }
    }

    fn scratch(&self) -> io::Result<PathBuf> {
        let mut scratch = lock(&self.scratch);
        // The system may have swept it away.
        let folder = match scratch.take().filter(|folder| folder.path().is_dir()) {
            Some(folder) => folder,
            None => (tempfile::Builder::new().prefix("tandem-sandbox-"))
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir_in(env::temp_dir().canonicalize().unwrap_or("/tmp".into()))?,
        };
        let path = scratch.insert(folder).path().to_owned();
        create_private_folder(&path.join("tmp"))?;
        Ok(path)
    }

    /// Removes what the sandboxes have put on the disk. Call it when their processes are gone.
    pub fn clear(&self) {
        for props in lock(&self.running).iter().filter_map(Weak::upgrade) {
            lock(&props.placeholders).clear();
        }
        *lock(&self.scratch) = None;
    }
}
