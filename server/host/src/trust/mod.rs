//! What a folder may do only once the person has seen it.
//!
//! Trust is for content. Whatever needs it is an [`Entry`], which a [`Gate`] admits if the
//! [`Ledger`] holds its hashes, and otherwise lists for the person.

mod git;
mod ledger;
mod scripts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tandem_agent::Trust;
use tandem_model::{HIDDEN_KEY, keys_in};
use tandem_text::{Stored, revealed};

use crate::disk;
pub use git::admit_programs;
pub use ledger::{Ledger, Stance};

#[derive(Clone)]
pub struct Entry {
    pub file: PathBuf,
    pub what: String,
    hash: String,
    scripts: Vec<(PathBuf, String)>,
}

impl Entry {
    /// It is known by `what` alone, so moving it within or between files asks nothing.
    pub fn new(file: &Path, what: String) -> Self {
        let hash = hash(&[b"entry", what.as_bytes()]);
        Self { file: file.to_owned(), what, hash, scripts: Vec::new() }
    }

    /// Adds what belongs to it but is not shown.
    pub fn covering(self, detail: &[u8]) -> Self {
        Self { hash: hash(&[self.hash.as_bytes(), detail]), ..self }
    }

    /// Adds the present content of these files.
    pub fn running(self, scripts: &[PathBuf]) -> Self {
        let content = |path: &PathBuf| match disk::read(path) {
            Ok(bytes) => bytes.map(|bytes| match Stored::decode(bytes.clone()) {
                Ok(stored) => script_hash(path, stored.text().as_bytes()),
                Err(_) => script_hash(path, &bytes),
            }),
            Err(_) => Some(script_hash(path, &disk::stamp(path)?.to_le_bytes())),
        };
        let scripts = scripts.iter().filter_map(|path| Some((path.clone(), content(path)?)));
        Self { scripts: scripts.collect(), ..self }
    }

    fn hashes(&self) -> impl Iterator<Item = &str> {
        [self.hash.as_str()].into_iter().chain(self.scripts.iter().map(|(_, hash)| hash.as_str()))
    }
}

/// One pass over all that a folder holds.
pub struct Gate<'a> {
    ledger: &'a Ledger,
    root: &'a Path,
    pub seen: Seen,
}

#[derive(Default)]
pub struct Seen {
    pub entries: Vec<Entry>,
    /// The files beside the settings that the entries depend on, with their stamps from before
    /// they were read.
    pub watched: BTreeMap<PathBuf, Option<u64>>,
}

impl<'a> Gate<'a> {
    pub fn new(ledger: &'a Ledger, root: &'a Path) -> Self {
        Self { ledger, root, seen: Seen::default() }
    }

    pub fn admit(&mut self, entry: Entry) -> bool {
        let is_admitted = self.ledger.admits(&entry);
        self.seen.entries.push(entry);
        is_admitted
    }

    pub fn watch(&mut self, path: &Path) {
        self.seen.watched.entry(path.to_owned()).or_insert_with(|| disk::stamp(path));
    }

    /// The files under `folder` that a command runs. Missing ones are watched for too.
    pub fn scripts(&mut self, folder: &Path, command: &str, arguments: &[String]) -> Vec<PathBuf> {
        let named = scripts::named_by(folder, command, arguments);
        named.iter().for_each(|path| self.watch(path));
        let real = named.iter().filter_map(|path| crate::resolve(folder, path).ok());
        let real: Vec<_> = real.collect();
        real.iter().for_each(|path| self.watch(path));
        real.into_iter().filter(|path| path.is_file()).collect()
    }

    /// Whether the person's own command might run code of this folder's before it is trusted.
    pub fn is_exposed(&self, command: &str, arguments: &[String]) -> bool {
        !self.ledger.is_granted() && scripts::may_load_from(self.root, command, arguments)
    }

    pub fn trust(&self) -> Trust {
        let waiting = self.seen.entries.iter().filter(|entry| !self.ledger.admits(entry));
        let hashes: Vec<_> = waiting.clone().flat_map(Entry::hashes).map(str::as_bytes).collect();
        Trust {
            is_granted: self.ledger.is_granted(),
            is_refused_by_editor: self.ledger.stance == Stance::EditorRefuses,
            waiting: waiting.map(|entry| self.describe(entry)).collect(),
            fingerprint: hash(&hashes),
        }
    }

    /// Whole, however long, since all of it will run.
    fn describe(&self, entry: &Entry) -> String {
        let label =
            |path: &Path| path.strip_prefix(self.root).unwrap_or(path).display().to_string();
        let changed = entry.scripts.iter().find(|(_, hash)| !self.ledger.has(hash));
        let why = changed.filter(|_| self.ledger.has(&entry.hash));
        let why = why.map(|(script, _)| format!(" ({} has changed)", label(script)));
        let what = String::from_iter(entry.what.split_inclusive(' ').map(masked));
        let line = format!("{}: {what}{}", label(&entry.file), why.unwrap_or_default());
        revealed(&line).replace('\n', " ⏎ ")
    }
}

/// Without a key that is in an address or assigned to a variable. Such keys are not noted for
/// hiding everywhere, or a folder that is not trusted could choose what the person is shown.
fn masked(word: &str) -> String {
    let (name, value) = word.split_once('=').unwrap_or_default();
    let keys = [keys_in("", word), keys_in(name, value)].concat();
    keys.iter().fold(word.to_owned(), |word, key| word.replace(key, HIDDEN_KEY))
}

/// An editor may hold other line endings than the disk.
fn script_hash(path: &Path, content: &[u8]) -> String {
    let lines = content.split(|byte| *byte == b'\n');
    let mut parts = vec![b"script", path.as_os_str().as_encoded_bytes()];
    parts.extend(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
    hash(&parts)
}

fn hash(parts: &[&[u8]]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize().to_string()
}
