//! Sketches a tree's files in the background, within a fixed amount of memory.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::thread;

use super::sketch::Sketcher;
use crate::platform;
use crate::tree::stamp::Stamp;
use crate::tree::{Memo, Shared, Tree};
use crate::yielding::Yielding;

/// For the sketches of one tree. A larger tree gets coarser ones.
const MOST_BYTES: usize = 32 << 20;
/// Source code has about nine times as many different grams as the square root of its size, so this
/// gives each three or four bits.
const BYTES_PER_ROOT: f64 = 4.0;

struct Job {
    path: PathBuf,
    stamp: Stamp,
    /// Gone once the file has changed, or the tree is.
    memo: Weak<Memo>,
}

/// Starts on the files that have no sketch. If that is under way, new ones wait for the next call.
pub fn catch_up(shared: Arc<Shared>) {
    if shared.is_being_indexed.swap(true, Ordering::Relaxed) {
        return;
    }
    let work = move || {
        let (jobs, scale) = shared.wait().map(|tree| plan(&tree)).unwrap_or_default();
        let (tree, mut sketcher) = (Arc::downgrade(&shared), Sketcher::default());
        drop(shared);
        jobs.into_iter().for_each(|job| job.run(&mut sketcher, scale));
        if let Some(shared) = tree.upgrade() {
            shared.is_being_indexed.store(false, Ordering::Relaxed);
        }
    };
    if let Err(error) = thread::Builder::new().name("index".to_owned()).spawn(work) {
        tracing::warn!("searching without an index: {error}");
    }
}

/// The files to sketch, and the bytes to give to a unit of weight.
fn plan(tree: &Tree) -> (Vec<Job>, f64) {
    let (mut jobs, mut room) = (Vec::new(), MOST_BYTES);
    if tree.is_local() {
        tree.each_file(Path::new(""), |path, node| match node.memo.get() {
            Some(sketch) => room = room.saturating_sub(sketch.len()),
            None => jobs.push(Job {
                path: tree.root().join(path),
                stamp: node.entry.stamp,
                memo: Arc::downgrade(&node.memo),
            }),
        });
    }
    let weight: f64 = jobs.iter().map(Job::weight).sum();
    (jobs, BYTES_PER_ROOT.min(room as f64 / weight))
}

impl Job {
    fn weight(&self) -> f64 {
        (self.stamp.size as f64).sqrt().max(1.0)
    }

    fn run(self, sketcher: &mut Sketcher, scale: f64) {
        let Some(memo) = self.memo.upgrade() else { return };
        // It may have been swapped for a pipe or a link.
        let file = platform::open_unless_link(&self.path);
        // Under a folder that has moved, another file can stand here for a while with no event.
        if let Ok(file) = file
            && file.metadata().is_ok_and(|found| Stamp::of(&found) == self.stamp)
            && let Ok(sketch) = sketcher.sketch(Yielding(file), (self.weight() * scale) as usize)
        {
            let _ = memo.set(sketch);
        }
    }
}
