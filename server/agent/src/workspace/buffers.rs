//! The editor's open buffers. One task of the front end changes their text; the agent takes
//! snapshots and waits for changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tandem_text::{Rope, Stored};
use tokio::sync::Notify;

use super::document::{Document, Habits, Snapshot, Standing, TextChange};
use crate::lock;

#[derive(Default)]
pub struct Buffers {
    documents: Mutex<BTreeMap<Arc<str>, Document>>,
    changed: Notify,
    /// What the editor last saved to each file, until a command's changes are worked out.
    saves: Mutex<BTreeMap<PathBuf, Rope>>,
    /// The files of buffers that are open, with a text that is not known.
    lost: Mutex<BTreeMap<Arc<str>, PathBuf>>,
}

impl Buffers {
    /// Returns whether the change is the person's, as far as can be told.
    pub fn change(&self, id: &str, version: i32, changes: Vec<TextChange>) -> bool {
        let is_persons = self.with(id, |document| {
            let is_persons = !document.is_being_edited();
            document.change(version, changes);
            is_persons
        });
        self.changed.notify_waiters();
        is_persons == Some(true)
    }

    pub(super) fn saved(&self, id: &str) {
        self.with(id, Document::saved);
        lock(&self.saves).extend(self.get(id).map(|buffer| (buffer.path, buffer.text)));
        self.changed.notify_waiters();
    }

    /// Opens a buffer that stands for no file.
    pub fn open_scratch(&self, id: &str, version: i32, text: &str, habits: Habits) {
        self.open(Document::new(id, PathBuf::new(), version, text, None, habits));
    }

    pub fn close(&self, id: &str) {
        lock(&self.documents).remove(id);
        lock(&self.lost).remove(id);
        self.changed.notify_waiters();
    }

    /// False if it was lost already.
    pub(super) fn lose(&self, id: &str, path: PathBuf) -> bool {
        let is_news = lock(&self.lost).insert(id.into(), path).is_none();
        lock(&self.documents).remove(id);
        self.changed.notify_waiters();
        is_news
    }

    pub(super) fn is_lost(&self, path: &Path) -> bool {
        lock(&self.lost).values().any(|lost| lost == path)
    }

    pub fn get(&self, id: &str) -> Option<Snapshot> {
        self.with(id, |document| document.now.clone())
    }

    pub fn at(&self, path: &Path) -> Option<Snapshot> {
        self.with_path(path, |document| document.now.clone())
    }

    pub fn all(&self) -> Vec<Snapshot> {
        self.all_that(|_| true)
    }

    pub(super) fn open(&self, document: Document) {
        let id = document.now.id.clone();
        lock(&self.documents).insert(id.clone(), document);
        lock(&self.lost).remove(&id);
        self.changed.notify_waiters();
    }

    pub(crate) fn take_saves(&self) -> BTreeMap<PathBuf, Rope> {
        std::mem::take(&mut *lock(&self.saves))
    }

    /// Completes at the first change to any buffer after this call.
    pub(crate) fn next_change(&self) -> impl Future<Output = ()> {
        self.changed.notified()
    }

    pub(crate) fn modified(&self) -> Vec<Snapshot> {
        self.all_that(Document::is_modified)
    }

    pub(crate) fn is_modified(&self, path: &Path) -> bool {
        self.with_path(path, |document| document.is_modified()) == Some(true)
    }

    pub(super) fn all_that(&self, holds: impl Fn(&Document) -> bool) -> Vec<Snapshot> {
        lock(&self.documents).values().filter(|d| holds(d)).map(|d| d.now.clone()).collect()
    }

    /// A file's buffer, if it holds the person's unsaved typing.
    pub(crate) fn typed_in(&self, path: &Path) -> Option<Snapshot> {
        self.with_path(path, |d| (d.is_modified() && !d.is_own()).then(|| d.now.clone()))?
    }

    pub(super) fn compare(
        &self,
        path: &Path,
        stored: Option<&Stored>,
    ) -> Option<(Snapshot, Standing)> {
        self.with_path(path, |document| (document.now.clone(), document.compare(stored)))
    }

    pub(crate) async fn until_unmodified(&self, buffers: &[Snapshot]) {
        let is_modified =
            |buffer: &Snapshot| self.with(&buffer.id, |d| d.is_modified()) == Some(true);
        self.until(|| (!buffers.iter().any(is_modified)).then_some(())).await;
    }

    /// Looks again after every change until `look` finds something.
    pub(super) async fn until<T>(&self, mut look: impl FnMut() -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            match look() {
                Some(found) => return found,
                None => changed.await,
            }
        }
    }

    pub(super) fn with<T>(&self, id: &str, act: impl FnOnce(&mut Document) -> T) -> Option<T> {
        lock(&self.documents).get_mut(id).map(act)
    }

    /// Links let two buffers show one file. The one with unsaved text counts.
    fn with_path<T>(&self, path: &Path, act: impl FnOnce(&mut Document) -> T) -> Option<T> {
        let mut documents = lock(&self.documents);
        let showing = documents.values_mut().filter(|document| document.now.path == path);
        showing.reduce(|first, other| if first.is_modified() { first } else { other }).map(act)
    }
}
