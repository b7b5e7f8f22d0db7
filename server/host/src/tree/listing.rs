//! Goes through a tree's names, with no allocation for each.

use std::path::Path;

use bstr::ByteSlice;

use super::{Node, Tree};

impl Tree {
    /// `None` if it cannot say what is in `folder` now, as for an ignored one.
    pub fn catch_up_with(&mut self, folder: &Path) -> Option<()> {
        // With no watcher that takes a walk of all, which a part is not worth.
        let is_worth_it = self.watcher.is_some() || folder.as_os_str().is_empty();
        let knows = |tree: &Self| tree.is_local && tree.folders.contains_key(folder);
        (is_worth_it && knows(self) && self.refresh().is_ok() && knows(self)).then_some(())
    }

    /// Visits the folders and regular files below `folder` that are not ignored, in path order and
    /// with their paths from there.
    pub fn each(&self, folder: &Path, mut visit: impl FnMut(&Path, &Node)) {
        self.descend(folder, &mut Vec::new(), &mut visit);
    }

    pub fn each_file(&self, folder: &Path, mut visit: impl FnMut(&Path, &Node)) {
        self.each(folder, |path, node| {
            if !node.entry.is_folder {
                visit(path, node);
            }
        });
    }

    fn descend(&self, folder: &Path, path: &mut Vec<u8>, visit: &mut impl FnMut(&Path, &Node)) {
        let (entries, length) = (self.folders.get(folder).map(|known| &known.entries), path.len());
        for (name, node) in entries.into_iter().flatten() {
            if node.entry.gap.is_some() {
                continue;
            }
            path.extend_from_slice(name.as_encoded_bytes());
            visit(&path.to_path_lossy(), node);
            if node.entry.is_folder {
                path.push(b'/');
                self.descend(&folder.join(&**name), path, visit);
            }
            path.truncate(length);
        }
    }
}
