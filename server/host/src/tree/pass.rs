//! One look at the disk, which brings the tree up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::Path;

use super::Tree;
use crate::tree::entry::{Entry, Gap, Touch, note};
use crate::tree::rules::{self, Rules};
use crate::tree::stamp::{self, Stamp, Time};
use crate::tree::watch::{self, Events};
use crate::yielding::offer_core;

const MOST_ENTRIES: usize = 250_000;
/// Each level takes room on the stack.
const DEEPEST: usize = 256;
/// A walk of fewer entries is over before it can hold a search up.
const LARGE: usize = 10_000;

pub struct Pass<'a> {
    tree: &'a mut Tree,
    /// Only for the first walk, which finds no changes.
    give_way: Option<&'a dyn Fn()>,
    rules: Rules,
    now: Time,
    found_new_link: bool,
}

impl<'a> Pass<'a> {
    pub fn new(tree: &'a mut Tree) -> Self {
        let rules = Rules::new(&tree.root);
        Self { tree, give_way: None, rules, now: stamp::now(), found_new_link: false }
    }

    pub fn first(tree: &'a mut Tree, give_way: &'a dyn Fn()) -> Self {
        Self { give_way: Some(give_way), ..Self::new(tree) }
    }

    pub fn walk(&mut self) -> Result<(), Gap> {
        let root = Path::new("");
        self.tree.root_stamp = Stamp::at(&self.tree.root);
        match self.list(root) {
            Ok(names) => self.visit_all(root, names, None),
            Err(_) => Err(Gap::Unreadable),
        }
    }

    pub fn follow(&mut self, events: &Events) -> Result<(), Gap> {
        let mut paths: BTreeSet<_> = self.tree.shared.clone();
        for path in events.keys() {
            let holds_rules = path.file_name().is_some_and(rules::holds_rules);
            paths.insert(path.parent().filter(|_| holds_rules).unwrap_or(path).to_owned());
        }
        if paths.contains(Path::new("")) {
            return self.walk();
        }
        // A visit takes in all that is below its path, and the order puts that next.
        let mut last: Option<&Path> = None;
        for path in &paths {
            if last.is_some_and(|last| path.starts_with(last))
                || !path.parent().is_some_and(|folder| self.tree.folders.contains_key(folder))
            {
                continue;
            }
            last = Some(path);
            self.visit(path, fs::symlink_metadata(self.tree.root.join(path)), None)?;
        }
        // A new hard link tells nothing of the file's other names.
        if self.found_new_link {
            self.walk()?;
        }
        for path in events.keys() {
            if let Some(entry) = self.tree.entry(path).filter(|entry| !entry.is_folder) {
                self.report(path, Some(entry), Some(entry));
            }
        }
        Ok(())
    }

    /// The watch comes first, so that what the listing misses sends an event.
    fn list(&mut self, folder: &Path) -> io::Result<BTreeMap<OsString, io::Result<Metadata>>> {
        if let Some(give_way) = self.give_way.filter(|_| self.tree.entry_count > LARGE) {
            give_way();
        }
        self.tree.watch(folder);
        let mut names = BTreeMap::new();
        match fs::read_dir(self.tree.root.join(folder)) {
            Err(error) if is_absence(&error) => {}
            listing => {
                let listing = listing?;
                self.tree.is_local &= !watch::is_foreign(&self.tree.root.join(folder));
                for found in listing {
                    offer_core();
                    let found = found?;
                    names.insert(found.file_name(), found.metadata());
                }
            }
        }
        names.retain(|name, _| !crate::disk::is_temporary(name));
        match names.remove(OsStr::new(".git")) {
            Some(_) => self.tree.repositories.insert(folder.to_owned()),
            None => self.tree.repositories.remove(folder),
        };
        Ok(names)
    }

    fn visit_all(
        &mut self,
        folder: &Path,
        mut names: BTreeMap<OsString, io::Result<Metadata>>,
        hidden_by: Option<Gap>,
    ) -> Result<(), Gap> {
        for name in self.tree.names(folder) {
            names.entry(name).or_insert_with(|| Err(ErrorKind::NotFound.into()));
        }
        for (name, metadata) in names {
            self.visit(&folder.join(name), metadata, hidden_by)?;
        }
        Ok(())
    }

    /// `hidden_by` is why a folder above was not followed until now. What is in such a folder may
    /// have been there all along.
    fn visit(
        &mut self,
        path: &Path,
        metadata: io::Result<Metadata>,
        hidden_by: Option<Gap>,
    ) -> Result<(), Gap> {
        if self.tree.entry_count > MOST_ENTRIES {
            return Err(Gap::TooManyFiles);
        } else if path.iter().count() > DEEPEST {
            return Err(Gap::TooDeep);
        } else if self.tree.stop.is_cancelled() {
            return Err(Gap::NotTracked);
        }
        offer_core();
        let mut new = match metadata {
            Ok(found) => {
                Some(Entry::new(&found, self.rules.ignore(path, found.is_dir()), self.now))
            }
            Err(error) if is_absence(&error) => None,
            Err(_) => self.tree.entry(path).map(|old| Entry { gap: Some(Gap::Unreadable), ..old }),
        };
        let mut names = None;
        if let Some(folder) = new.as_mut().filter(|new| new.is_followed_folder()) {
            names = self.list(path).ok();
            folder.gap = names.is_none().then_some(Gap::Unreadable);
        }
        let old = self.tree.set_entry(path, new);
        let shared_inode = |entry: Option<Entry>| {
            entry.filter(|entry| entry.has_other_names).map(|entry| entry.stamp.inode)
        };
        self.found_new_link |=
            shared_inode(new).is_some() && shared_inode(new) != shared_inode(old);

        if hidden_by.is_some() {
            let unseen = new.filter(|new| !new.is_followed_folder());
            self.report(path, unseen.map(|new| Entry { gap: hidden_by, ..new }), new);
        } else if old != new || old.is_some_and(|old| old.was_fresh) {
            self.report(path, old, new);
        }
        let gap_of_folder = |entry: Option<Entry>| entry.filter(|entry| entry.is_folder)?.gap;
        if gap_of_folder(old).is_some() && gap_of_folder(new).is_none() {
            self.doubt_touches(path);
        }
        // A search may have seen it hidden for a while, but the tracker counts from its own look.
        let earlier = (self.tree.touched.get(path))
            .filter(|_| !old.is_some_and(|old| old.is_followed_folder()))
            .map_or(old, |touch| touch.before);
        match names {
            Some(names) => self.visit_all(path, names, hidden_by.or(gap_of_folder(earlier)))?,
            None if old.is_some_and(|old| old.is_folder) || gap_of_folder(new).is_some() => {
                self.forget(path, gap_of_folder(new));
            }
            None => {}
        }
        Ok(())
    }

    /// Stops following a folder that is gone, or that is still there but `hidden_by` something.
    fn forget(&mut self, folder: &Path, hidden_by: Option<Gap>) {
        for name in self.tree.names(folder) {
            let path = folder.join(name);
            let Some(old) = self.tree.set_entry(&path, None) else { continue };
            let new = hidden_by.and_then(|gap| {
                let stamp = match fs::symlink_metadata(self.tree.root.join(&path)) {
                    Ok(metadata) => Stamp::of(&metadata),
                    Err(error) if is_absence(&error) => return None,
                    Err(_) => old.stamp,
                };
                Some(Entry { stamp, gap: Some(gap), ..old })
            });
            if old.is_followed_folder() {
                self.forget(&path, hidden_by);
            } else {
                self.report(&path, Some(old), new);
            }
        }
        self.tree.repositories.remove(folder);
        let watch = self.tree.folders.remove(folder).and_then(|known| known.watch);
        self.tree.unwatch(watch, folder);
    }

    /// What a hidden folder held counts as gone, unless it is seen again.
    fn doubt_touches(&mut self, folder: &Path) {
        let later = self.tree.touched.range_mut::<Path, _>((Excluded(folder), Unbounded));
        for (_, touch) in later.take_while(|(path, _)| path.starts_with(folder)) {
            touch.after = None;
        }
    }

    fn report(&mut self, path: &Path, before: Option<Entry>, after: Option<Entry>) {
        let [before, after] =
            [before, after].map(|entry| entry.filter(|entry| !entry.is_followed_folder()));
        if self.give_way.is_none() && (before.is_some() || after.is_some()) {
            let touch = Touch { before, after, was_written: false, by_tandem: false };
            note(&mut self.tree.touched, path.to_owned(), touch);
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
