//! Which files exist under a root, and which of them may have changed. Never reads one.

mod pass;

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::entry::{Entry, Gap, Touched};
use super::rules;
use super::stamp::Stamp;
use super::watch::{WatchId, Watcher};
use pass::Pass;

/// Paths are relative to the root, whose own path is empty.
pub struct Tree {
    root: PathBuf,
    root_stamp: Option<Stamp>,
    folders: HashMap<PathBuf, Folder>,
    entry_count: usize,
    repositories: BTreeSet<PathBuf>,
    /// Hard links. A write by another name sends no event for these.
    shared: BTreeSet<PathBuf>,
    unwatched_rules: Vec<Option<Stamp>>,
    /// With none, each refresh is a walk.
    watcher: Option<Watcher>,
    stop: CancellationToken,
}

#[derive(Default)]
struct Folder {
    watch: Option<WatchId>,
    entries: HashMap<Box<OsStr>, Entry>,
}

impl Tree {
    pub fn new(root: &Path, most_watches: usize, stop: CancellationToken) -> Result<Self, Gap> {
        let mut tree = Self {
            root: root.to_owned(),
            root_stamp: None,
            folders: HashMap::new(),
            entry_count: 0,
            repositories: BTreeSet::new(),
            shared: BTreeSet::new(),
            unwatched_rules: Vec::new(),
            watcher: Watcher::new(most_watches),
            stop,
        };
        Pass::new(&mut tree, None).walk()?;
        tree.unwatched_rules = tree.stamp_unwatched_rules();
        Ok(tree)
    }

    /// The regular files that are not ignored.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, Stamp)> {
        self.folders.iter().flat_map(|(path, folder)| {
            (folder.entries.iter())
                .filter(|(_, entry)| entry.is_followed_file())
                .map(|(name, entry)| (path.join(&**name), entry.stamp))
        })
    }

    /// The folders that hold a `.git`.
    pub fn repositories(&self) -> &BTreeSet<PathBuf> {
        &self.repositories
    }

    /// Whether a refresh is sure to find nothing. Takes two system calls.
    pub fn is_quiet(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::is_quiet)
            && self.shared.is_empty()
            && Stamp::at(&self.root) == self.root_stamp
    }

    /// Adds what has happened since the last refresh to `touched`. An error ends the tree's use.
    pub fn refresh(&mut self, touched: &mut Touched) -> Result<(), Gap> {
        let events = self.watcher.as_mut().and_then(Watcher::drain);
        let unwatched_rules = self.stamp_unwatched_rules();
        let is_same_ground =
            Stamp::at(&self.root) == self.root_stamp && unwatched_rules == self.unwatched_rules;
        self.unwatched_rules = unwatched_rules;

        let mut pass = Pass::new(self, Some(touched));
        match &events {
            Some(events) if is_same_ground => pass.follow(events)?,
            _ => pass.walk()?,
        }
        let events = events.unwrap_or_default();
        for (path, event) in &events {
            if let Some(touch) = touched.get_mut(path) {
                touch.was_written |= event.was_written;
                // If its folder was touched as well, another file may stand here now.
                touch.by_tandem = event.by_tandem
                    && !path.ancestors().skip(1).any(|folder| events.contains_key(folder));
            }
        }
        Ok(())
    }

    fn stamp_unwatched_rules(&self) -> Vec<Option<Stamp>> {
        let files = rules::unwatched_files(&self.root, self.repositories.iter());
        files.iter().map(|file| Stamp::at(file)).collect()
    }

    fn entry(&self, path: &Path) -> Option<Entry> {
        self.folders.get(path.parent()?)?.entries.get(path.file_name()?).copied()
    }

    /// Returns what was there before.
    fn set_entry(&mut self, path: &Path, entry: Option<Entry>) -> Option<Entry> {
        let (entries, name) =
            (&mut self.folders.get_mut(path.parent()?)?.entries, path.file_name()?);
        let old = match entry {
            Some(entry) => entries.insert(name.into(), entry),
            None => entries.remove(name),
        };
        self.entry_count += usize::from(entry.is_some());
        self.entry_count -= usize::from(old.is_some());
        if entry.is_some_and(|entry| entry.has_other_names) {
            self.shared.insert(path.to_owned());
        } else if old.is_some_and(|old| old.has_other_names) {
            self.shared.remove(path);
        }
        old
    }

    fn watch(&mut self, folder: &Path) {
        let watch = match self.watcher.as_mut().map(|watcher| watcher.add(&self.root, folder)) {
            Some(Ok(watch)) => watch,
            Some(Err(error)) => {
                tracing::info!("walking {}, for lack of watches: {error}", self.root.display());
                self.watcher = None;
                None
            }
            None => None,
        };
        let known = self.folders.entry(folder.to_owned()).or_default();
        let old = std::mem::replace(&mut known.watch, watch);
        self.unwatch(old.filter(|_| old != watch), folder);
    }

    fn unwatch(&mut self, watch: Option<WatchId>, folder: &Path) {
        if let (Some(watcher), Some(watch)) = (&mut self.watcher, watch) {
            watcher.remove(watch, folder);
        }
    }

    fn names(&self, folder: &Path) -> Vec<OsString> {
        let names = self.folders.get(folder).into_iter().flat_map(|known| known.entries.keys());
        names.map(|name| name.to_os_string()).collect()
    }
}
