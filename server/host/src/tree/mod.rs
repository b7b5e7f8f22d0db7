//! Which files exist under a root, and which of them may have changed. Never reads one.
//!
//! Checkpoints, searches and completion all ask here.

pub mod entry;
mod listing;
mod pass;
pub mod rules;
mod shared;
pub mod stamp;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

use entry::{Entry, Gap, Touched};
use pass::Pass;
pub use shared::{Shared, Trees};
use stamp::Stamp;
use watch::{WatchId, Watcher};

/// For what a reader makes of a file's bytes. The tree lets go of it when they may have changed, so
/// one that is filled too late does no harm.
pub type Memo = OnceLock<Box<[u8]>>;

/// Paths are relative to the root, whose own path is empty.
pub struct Tree {
    root: PathBuf,
    root_stamp: Option<Stamp>,
    folders: HashMap<PathBuf, Folder>,
    entry_count: usize,
    repositories: BTreeSet<PathBuf>,
    /// Hard links. A write by another name sends no event for these.
    shared: BTreeSet<PathBuf>,
    /// Ignore files that are, or may be, links.
    linked_rules: BTreeSet<PathBuf>,
    unwatched_rules: Vec<Option<Stamp>>,
    /// With none, each refresh is a walk.
    watcher: Option<Watcher>,
    is_local: bool,
    /// For what a reader makes of all names. Dropped when any entry changes.
    pub names: Option<Arc<str>>,
    /// What the tracker has not taken yet.
    touched: Touched,
    /// After one, the tree is of no more use.
    failure: Option<Gap>,
    stop: CancellationToken,
}

#[derive(Default)]
struct Folder {
    watch: Option<WatchId>,
    entries: BTreeMap<Box<OsStr>, Node>,
}

pub struct Node {
    pub entry: Entry,
    pub memo: Arc<Memo>,
}

impl Tree {
    /// The first walk of a large tree calls `give_way` at each folder.
    fn new(
        root: &Path,
        most_watches: usize,
        stop: CancellationToken,
        give_way: &dyn Fn(),
    ) -> Result<Self, Gap> {
        let mut tree = Self {
            root: root.to_owned(),
            root_stamp: None,
            folders: HashMap::new(),
            entry_count: 0,
            repositories: BTreeSet::new(),
            shared: BTreeSet::new(),
            linked_rules: BTreeSet::new(),
            unwatched_rules: Vec::new(),
            watcher: Watcher::new(most_watches),
            is_local: true,
            names: None,
            touched: Touched::new(),
            failure: None,
            stop,
        };
        let start = stamp::now();
        Pass::first(&mut tree, give_way).walk()?;
        tree.unwatched_rules = tree.stamp_unwatched_rules();
        // The walk may have read such a one too early, so it must not count as seen.
        tree.unwatched_rules.retain(|stamp| stamp.is_none_or(|stamp| stamp.changed < start));
        Ok(tree)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folders that hold a `.git`.
    pub fn repositories(&self) -> &BTreeSet<PathBuf> {
        &self.repositories
    }

    /// Whether it learns of every change to its files, by whomever.
    pub fn is_local(&self) -> bool {
        self.is_local
    }

    /// Whether a refresh costs less than a walk.
    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Whether [`Self::take_touched`] is sure to find no changed file. Takes two system calls.
    pub fn is_quiet(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::is_quiet)
            && self.failure.is_none()
            && self.touched.is_empty()
            && self.shared.is_empty()
            && Stamp::at(&self.root) == self.root_stamp
    }

    /// What has happened since the last call.
    pub fn take_touched(&mut self) -> Result<Touched, Gap> {
        self.refresh()?;
        Ok(std::mem::take(&mut self.touched))
    }

    /// Catches up with all that happened on disk before this call.
    pub fn refresh(&mut self) -> Result<(), Gap> {
        self.failure = self.failure.or_else(|| self.follow_disk().err());
        self.failure.map_or(Ok(()), Err)
    }

    fn follow_disk(&mut self) -> Result<(), Gap> {
        let events = self.watcher.as_mut().and_then(Watcher::drain);
        let unwatched_rules = self.stamp_unwatched_rules();
        let is_same_ground =
            Stamp::at(&self.root) == self.root_stamp && unwatched_rules == self.unwatched_rules;
        self.unwatched_rules = unwatched_rules;

        match &events {
            Some(events) if is_same_ground && events.is_empty() && self.shared.is_empty() => {}
            Some(events) if is_same_ground => Pass::new(self).follow(events)?,
            _ => Pass::new(self).walk()?,
        }
        let events = events.unwrap_or_default();
        for (path, event) in &events {
            if let Some(node) = self.node(path) {
                node.memo = Arc::default();
            }
            if let Some(touch) = self.touched.get_mut(path) {
                touch.was_written |= event.was_written;
                // If its folder was touched as well, another file may stand here now.
                touch.by_tandem = event.by_tandem.unwrap_or(touch.by_tandem)
                    && !path.ancestors().skip(1).any(|folder| events.contains_key(folder));
            }
        }
        Ok(())
    }

    fn stamp_unwatched_rules(&self) -> Vec<Option<Stamp>> {
        let files = rules::unwatched_files(&self.root, &self.repositories, &self.linked_rules);
        files.iter().map(|file| Stamp::at(file)).collect()
    }

    fn entry(&self, path: &Path) -> Option<Entry> {
        Some(self.folders.get(path.parent()?)?.entries.get(path.file_name()?)?.entry)
    }

    fn node(&mut self, path: &Path) -> Option<&mut Node> {
        self.folders.get_mut(path.parent()?)?.entries.get_mut(path.file_name()?)
    }

    /// Returns what was there before.
    fn set_entry(&mut self, path: &Path, entry: Option<Entry>) -> Option<Entry> {
        let (entries, name) =
            (&mut self.folders.get_mut(path.parent()?)?.entries, path.file_name()?);
        let old = entries.get(name).map(|node| node.entry);
        match entry {
            Some(entry) if old == Some(entry) && !entry.was_fresh => {}
            Some(entry) => drop(entries.insert(name.into(), Node { entry, memo: Arc::default() })),
            None => drop(entries.remove(name)),
        }
        self.names.take_if(|_| old != entry);
        if entry.is_some_and(|entry| entry.gap.is_some()) && rules::holds_rules(name) {
            self.linked_rules.insert(path.to_owned());
        } else if old.is_some_and(|old| old.gap.is_some()) {
            self.linked_rules.remove(path);
        }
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
