//! What a rewind that is under way, has failed or was cut short has done to files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::FileChange;

#[derive(Default)]
pub struct Restoring(BTreeMap<PathBuf, Vec<FileChange>>);

impl Restoring {
    /// A change is recorded before it is made. If the next one starts from the same content, it was
    /// not made, and taking it back would harm the file.
    pub fn add(&mut self, change: FileChange) {
        let changes = self.0.entry(change.path.clone()).or_default();
        changes.pop_if(|last| last.before == change.before);
        changes.extend((change.before != change.after).then_some(change));
    }

    pub fn changes(&self) -> impl Iterator<Item = &FileChange> {
        self.0.values().flatten()
    }

    pub fn take(&mut self) -> Vec<FileChange> {
        std::mem::take(&mut self.0).into_values().flatten().collect()
    }
}
