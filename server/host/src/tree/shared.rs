//! Where searches find the trees that the tracker has learned, or is learning.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tandem_agent::lock;
use tokio_util::sync::CancellationToken;

use super::Tree;
use super::entry::Gap;

/// A command waits for the tree, so searches may not put it off for ever.
const MOST_YIELDED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Trees {
    by_root: Mutex<BTreeMap<PathBuf, Weak<Shared>>>,
    /// Shared with each running search.
    pub searches: Arc<()>,
}

#[derive(Default)]
pub struct Shared {
    tree: OnceLock<Result<Mutex<Tree>, Gap>>,
    pub is_being_indexed: AtomicBool,
}

impl Trees {
    /// The tree is known for as long as the caller keeps it. `look` sees it before any search has
    /// moved it on.
    pub fn learn<T>(
        &self,
        root: &Path,
        most_watches: usize,
        stop: &CancellationToken,
        look: impl FnOnce(&Tree) -> T,
    ) -> Result<(Arc<Shared>, T), Gap> {
        let shared = Arc::<Shared>::default();
        lock(&self.by_root).insert(root.to_owned(), Arc::downgrade(&shared));
        let start = Instant::now();
        let give_way = || {
            while Arc::strong_count(&self.searches) > 1 && start.elapsed() < MOST_YIELDED {
                thread::sleep(Duration::from_millis(2));
            }
        };
        let tree = Tree::new(root, most_watches, stop.clone(), &give_way);
        let seen = tree.as_ref().map(look).map_err(|gap| *gap);
        let _ = shared.tree.set(tree.map(Mutex::new));
        Ok((shared, seen?))
    }

    /// The innermost one that `path` lies in, and the path from there.
    pub fn around<'p>(&self, path: &'p Path) -> Option<(Arc<Shared>, &'p Path)> {
        let by_root = lock(&self.by_root);
        let tree = |root| Some((by_root.get(root)?.upgrade()?, path.strip_prefix(root).ok()?));
        path.ancestors().find_map(tree)
    }
}

impl Shared {
    pub fn is_learned(&self) -> bool {
        self.tree.get().is_some()
    }

    /// Waits for the first walk.
    pub fn wait(&self) -> Result<MutexGuard<'_, Tree>, Gap> {
        self.tree.wait().as_ref().map(lock).map_err(|gap| *gap)
    }

    /// Waits only for others that use it.
    pub fn if_ready(&self) -> Option<MutexGuard<'_, Tree>> {
        self.tree.get()?.as_ref().ok().map(lock)
    }

    pub fn if_free(&self) -> Option<MutexGuard<'_, Tree>> {
        self.tree.get()?.as_ref().ok()?.try_lock().ok()
    }
}
