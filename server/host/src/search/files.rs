//! The files of one search: unsaved buffers, and then the rest from a known tree or from a walk.

use std::collections::HashMap;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;

use ignore::WalkState;
use ignore::overrides::{Override, OverrideBuilder};
use tandem_agent::ports::Scope;
use tandem_text::Rope;
use tokio_util::sync::CancellationToken;

use super::index;
use super::need::Need;
use crate::tree::{Shared, Trees, rules};

/// Fewer are read in less time than a thread takes to start.
const FILES_PER_THREAD: usize = 32;

/// As many as a walk uses.
static MOST_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(12));

pub struct Files {
    pub scope: Scope,
    pub trees: Arc<Trees>,
    pub stop: CancellationToken,
}

impl Files {
    pub fn is_shown(&self, path: &Path) -> bool {
        path == self.scope.root || !self.scope.screen.hides(path)
    }

    /// Visits each file in scope that may meet the need, with its unsaved text if it has any. Each
    /// thread gets its own visitor. Links are not followed, so a search never leaves its folder.
    pub fn visit<V>(&self, need: Option<&Need>, visitor: impl Fn() -> V) -> io::Result<()>
    where
        V: FnMut(&Path, Option<&Rope>) + Send,
    {
        let _running = self.trees.searches.clone();
        let Scope { root, glob: pattern, overlay, .. } = &self.scope;
        let glob = glob(root, pattern.as_deref()).map_err(io::Error::other)?;
        let unsaved: HashMap<_, _> = (overlay.iter())
            .filter(|(path, _)| path.starts_with(root))
            .map(|(path, text)| (path.as_path(), text))
            .collect();
        if unsaved.is_empty() && !root.exists() {
            let cause = format!("{} does not exist", root.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, cause));
        }
        let is_wanted = |path: &Path| path == root || !glob.matched(path, false).is_ignore();

        if !unsaved.is_empty() {
            let (mut visit, mut rules) = (visitor(), rules::Rules::new(root));
            for (&path, text) in &unsaved {
                let inside = path.strip_prefix(root).unwrap_or(path);
                let is_ignored = path != root
                    && (inside.iter().any(|name| name == ".git") || rules.ignore(inside, false));
                if is_wanted(path) && !is_ignored {
                    visit(path, Some(text));
                }
            }
        }
        let on_disk = || {
            let (mut visit, unsaved, is_wanted) = (visitor(), &unsaved, &is_wanted);
            move |path: &Path| {
                if is_wanted(path) && !unsaved.contains_key(path) {
                    visit(path, None);
                }
            }
        };
        let tree = self.trees.around(root).filter(|_| root.is_dir());
        let is_early = tree.as_ref().is_some_and(|(tree, _)| !tree.is_learned());
        let known = tree.as_ref().and_then(|(tree, folder)| self.known(tree, folder, need));
        match &known {
            Some((paths, _)) => self.share_out(paths, on_disk),
            None => self.walk(on_disk),
        }
        // Afterwards, so that a first search has the machine to itself, and warms its cache.
        if let Some((tree, _)) = tree.filter(|_| need.is_some())
            && known.map_or(is_early, |(_, lacks_sketches)| lacks_sketches)
        {
            index::catch_up(tree);
        }
        Ok(())
    }

    /// The files, and whether any has no sketch. `None` if the tree cannot vouch for the folder.
    fn known(
        &self,
        tree: &Shared,
        folder: &Path,
        need: Option<&Need>,
    ) -> Option<(Vec<PathBuf>, bool)> {
        let mut tree = tree.if_ready()?;
        tree.catch_up_with(folder)?;
        let (mut paths, mut lacks_sketches) = (Vec::new(), false);
        tree.each_file(folder, |path, node| {
            let sketch = node.memo.get();
            lacks_sketches |= sketch.is_none();
            if need.zip(sketch).is_none_or(|(need, sketch)| need.may_be_met(sketch)) {
                paths.push(self.scope.root.join(path));
            }
        });
        Some((paths, lacks_sketches))
    }

    fn share_out<V: FnMut(&Path) + Send>(&self, paths: &[PathBuf], visitor: impl Fn() -> V) {
        let next = AtomicUsize::new(0);
        let work = |mut visit: V| {
            while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed))
                && !self.stop.is_cancelled()
            {
                visit(path);
            }
        };
        thread::scope(|scope| {
            for _ in 1..MOST_THREADS.min(paths.len() / FILES_PER_THREAD) {
                let visit = visitor();
                // Without it, the others take its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || work(visit));
            }
            work(visitor());
        });
    }

    fn walk<V: FnMut(&Path) + Send>(&self, visitor: impl Fn() -> V) {
        rules::walker(&self.scope.root).build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                if let Ok(entry) = entry
                    && entry.file_type().is_some_and(|kind| kind.is_file())
                {
                    visit(entry.path());
                }
                if self.stop.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
    }
}

/// Used as a filter, not handed to the walker, where it would overrule the ignore files.
fn glob(root: &Path, glob: Option<&str>) -> Result<Override, ignore::Error> {
    match glob.map(|glob| glob.trim_start_matches("./")).filter(|glob| !glob.is_empty()) {
        Some(glob) => OverrideBuilder::new(root).add(glob)?.build(),
        None => Ok(Override::empty()),
    }
}
