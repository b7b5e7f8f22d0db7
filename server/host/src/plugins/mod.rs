//! Plugins: bundles of skills, agents, hooks and servers, copied into the data folder.
//!
//! A plugin is [`fetch`]ed and its [`layout`] read while nothing of it is in force. Once the person
//! has seen what it runs, it goes into the index, which is one more source of settings.

mod components;
mod fetch;
mod files;
mod layout;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tandem_agent::format;
use tempfile::TempDir;

use crate::Places;
use crate::disk::{self, Journal};
use crate::platform::{create_private_folder, open_to_lock};
pub use fetch::Source;
pub use layout::Contents;

const STAGING: &str = ".staging-";

/// By name.
pub type Index = BTreeMap<String, Installed>;

#[derive(Serialize, Deserialize)]
struct IndexFile {
    plugins: Index,
}

pub(crate) fn parse_index(bytes: &[u8]) -> io::Result<Index> {
    format::check(bytes)?;
    Ok(serde_json::from_slice::<IndexFile>(bytes)?.plugins)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Installed {
    pub source: Source,
    /// The commit, or a hash of a folder's files.
    pub revision: String,
    pub contents: Contents,
}

/// Fetched, and not yet in force. Dropping it leaves no trace.
pub struct Candidate {
    pub name: String,
    pub plugin: Installed,
    pub warnings: Vec<String>,
    staging: TempDir,
    _lock: fs::File,
}

pub struct Plugins {
    index: PathBuf,
    journal: Journal,
}

impl Installed {
    pub fn short_revision(&self) -> &str {
        self.revision.get(..12).unwrap_or(&self.revision)
    }

    /// Its files and its data, beside the `index`.
    pub(crate) fn folders(&self, index: &Path, name: &str) -> (PathBuf, PathBuf) {
        let home = index.with_file_name(name);
        (home.join(self.short_revision()), home.join("data"))
    }
}

impl Plugins {
    pub fn new(places: &Places) -> Self {
        Self { index: places.plugins(), journal: Journal(places.journal()) }
    }

    pub fn list(&self) -> Result<Index, String> {
        let bytes = disk::read(&self.index).map_err(at(&self.index))?;
        bytes.map_or(Ok(Index::new()), |bytes| parse_index(&bytes).map_err(at(&self.index)))
    }

    pub fn fetch(&self, source: Source) -> Result<Candidate, String> {
        let (all, _lock) = (self.index.with_file_name(""), self.lock()?);
        let staging = TempDir::with_prefix_in(STAGING, &all).map_err(at(&all))?;
        let folder = staging.path().join("plugin");
        let revision = source.copy_to(&folder, &staging.path().join("clone"))?;
        let (name, contents, warnings) = layout::read(&folder, &source.default_name())?;
        Ok(Candidate {
            name,
            plugin: Installed { source, revision, contents },
            warnings,
            staging,
            _lock,
        })
    }

    /// How `new` runs other things than the version that is installed, a line for each.
    pub fn changes(&self, old: &Installed, new: &Candidate) -> Result<Vec<String>, String> {
        let mut changes = new.plugin.contents.changes(&old.contents);
        if !new.plugin.contents.runs.is_empty() {
            let before = layout::programs(&old.folders(&self.index, &new.name).0);
            let before = before.unwrap_or_default();
            let mut now = layout::programs(&new.staging.path().join("plugin"))?;
            now.retain(|file, hash| before.get(file) != Some(hash));
            changes.extend(now.keys().map(|file| format!("~ {}", file.display())));
        }
        Ok(changes)
    }

    /// Takes the place of any earlier version, and keeps its data.
    pub fn enable(&self, candidate: Candidate) -> Result<(), String> {
        let Candidate { name, plugin, staging, .. } = candidate;
        let (mut index, (folder, data)) = (self.list()?, plugin.folders(&self.index, &name));
        create_private_folder(&data).map_err(at(&data))?;
        if folder.exists() {
            fs::rename(&folder, staging.path().join("replaced")).map_err(at(&folder))?;
        }
        fs::rename(staging.path().join("plugin"), &folder).map_err(at(&folder))?;
        let earlier = index.insert(name.clone(), plugin);
        self.store(index)?;
        match earlier.map(|earlier| earlier.folders(&self.index, &name).0) {
            Some(old) if old != folder && old.exists() => {
                fs::remove_dir_all(&old).map_err(at(&old))
            }
            _ => Ok(()),
        }
    }

    /// With its data.
    pub fn remove(&self, name: &str) -> Result<(), String> {
        let _lock = self.lock()?;
        let mut index = self.list()?;
        index.remove(name).ok_or_else(|| format!("no plugin called {name} is installed."))?;
        self.store(index)?;
        let home = self.index.with_file_name(name);
        if home.exists() { fs::remove_dir_all(&home).map_err(at(&home)) } else { Ok(()) }
    }

    /// One change at a time. So whatever is staged now was left by an interrupted one.
    fn lock(&self) -> Result<fs::File, String> {
        let all = self.index.with_file_name("");
        create_private_folder(&all).map_err(at(&all))?;
        let lock = open_to_lock(&all).map_err(at(&all))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => "another `tandem plugin` is at work.".to_owned(),
            fs::TryLockError::Error(error) => at(&all)(error),
        })?;
        // Nothing here is touched under an index that cannot be understood.
        self.list()?;
        for entry in fs::read_dir(&all).map_err(at(&all))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(lock)
    }

    fn store(&self, plugins: Index) -> Result<(), String> {
        let bytes = format::marked(&IndexFile { plugins }).map_err(at(&self.index))?;
        disk::write(&self.index, &bytes, &self.journal).map_err(at(&self.index))
    }
}

/// Puts the path before an error.
fn at<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}
