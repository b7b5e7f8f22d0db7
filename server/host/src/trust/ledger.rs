//! The hashes of all that the person has trusted in one folder, a line for each.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::{Entry, script_hash};
use crate::stored;

/// The line that stands for the folder itself. A saved rule is recorded without it.
const FOLDER: &str = "folder";

/// What the front end says of the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Neutral,
    /// `--trust`: everything, and nothing is stored.
    TrustsRun,
    /// Counts as the person's first yes.
    EditorTrusts,
    EditorRefuses,
}

pub struct Ledger {
    pub path: PathBuf,
    pub stance: Stance,
    stored: BTreeSet<String>,
    /// Recorded by this process. They count even if the file cannot be written.
    fresh: BTreeSet<String>,
}

impl Ledger {
    pub fn new(path: PathBuf, stance: Stance) -> Self {
        Self { path, stance, stored: BTreeSet::new(), fresh: BTreeSet::new() }
    }

    /// A file that cannot be read grants nothing.
    pub fn read(&mut self) -> io::Result<()> {
        self.stored.clear();
        let bytes = stored::read(&self.path).map_err(stored::at(&self.path))?;
        self.stored.extend(String::from_utf8_lossy(&bytes).lines().map(str::to_owned));
        Ok(())
    }

    pub fn is_granted(&self) -> bool {
        self.stance == Stance::TrustsRun || self.has(FOLDER)
    }

    pub fn admits(&self, entry: &Entry) -> bool {
        self.stance == Stance::TrustsRun || self.holds(entry)
    }

    /// Whether the person has said yes to the folder, beyond this run.
    pub fn holds_folder(&self) -> bool {
        self.has(FOLDER)
    }

    pub fn holds(&self, entry: &Entry) -> bool {
        entry.hashes().all(|hash| self.has(hash))
    }

    pub(super) fn has(&self, hash: &str) -> bool {
        self.fresh.contains(hash)
            || (self.stance != Stance::EditorRefuses && self.stored.contains(hash))
    }

    /// Trusts the folder with these entries.
    pub fn grant(&mut self, entries: &[Entry]) -> io::Result<()> {
        self.append(entries.iter().flat_map(Entry::hashes).chain([FOLDER]))
    }

    pub fn record(&mut self, entries: &[Entry]) -> io::Result<()> {
        self.append(entries.iter().flat_map(Entry::hashes))
    }

    pub fn holds_script(&self, path: &Path, text: &str) -> bool {
        self.has(&script_hash(path, text.as_bytes()))
    }

    pub fn record_script(&mut self, path: &Path, text: &str) -> io::Result<()> {
        self.append([script_hash(path, text.as_bytes()).as_str()].into_iter())
    }

    fn append<'a>(&mut self, hashes: impl Iterator<Item = &'a str>) -> io::Result<()> {
        let new: BTreeSet<_> = hashes.filter(|hash| !self.has(hash)).map(str::to_owned).collect();
        if new.is_empty() {
            return Ok(());
        }
        let lines: String = new.iter().flat_map(|hash| [hash, "\n"]).collect();
        let written = stored::append(&self.path, &lines);
        // Otherwise deleting the file takes the trust back.
        if written.is_err() || self.stance == Stance::EditorRefuses {
            self.fresh.extend(new.iter().cloned());
        }
        self.stored.extend(new);
        written
    }
}
