//! Knows which files a command changed and what they held, without a walk for each command.
//!
//! A tree knows which files exist and which were touched, `baseline` what they held, and `compare`
//! puts the two together. Nothing here writes inside a root.

mod baseline;
mod blobs;
mod compare;
mod copies;
mod root;
mod roots;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use async_trait::async_trait;
use tandem_agent::ports::Log;
use tandem_agent::ports::tracker::{Tracked, Tracker};
use tokio::sync::{Mutex, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::search::TreeSearch;
use crate::tree::Trees;
use crate::tree::entry::Gap;
use compare::Finding;
use roots::{Findings, Roots};

/// The person's other programs draw on the same allowance.
const MOST_WATCHES: usize = 50_000;

/// Works on threads of its own, since the runtime would wait for a first walk before exiting.
pub struct TreeTracker {
    roots: Arc<Mutex<Roots>>,
    trees: Arc<Trees>,
    _stop_on_drop: DropGuard,
}

impl Default for TreeTracker {
    fn default() -> Self {
        Self::with_most_watches(MOST_WATCHES)
    }
}

impl TreeTracker {
    /// A root with more folders than this is walked at each call instead.
    pub fn with_most_watches(most_watches: usize) -> Self {
        let stop = CancellationToken::new();
        let trees = Arc::<Trees>::default();
        let roots = Roots::new(trees.clone(), most_watches, stop.clone());
        Self { roots: Arc::new(Mutex::new(roots)), trees, _stop_on_drop: stop.drop_guard() }
    }

    /// A search that uses what this tracker has learned.
    pub fn search(&self) -> TreeSearch {
        TreeSearch::new(self.trees.clone())
    }

    async fn look(&self, paths: &[PathBuf], log: Option<Arc<dyn Log>>) -> Findings {
        let mut roots = self.roots.clone().lock_owned().await;
        let busy: Vec<_> = paths.iter().filter(|path| !roots.glance(path)).cloned().collect();
        if busy.is_empty() {
            return Findings::new();
        }
        let (sender, receiver) = oneshot::channel();
        spawn(move || {
            let (findings, receipts) = roots.look(busy, log.as_deref());
            let _ = sender.send((roots, findings, receipts));
        });
        let Ok((mut roots, findings, receipts)) = receiver.await else {
            let failed = |path: &PathBuf| (path.clone(), Finding::Uncovered(Gap::NotTracked));
            return paths.iter().map(failed).collect();
        };
        // No await follows, so the caller gets all that is confirmed here.
        roots.confirm(receipts);
        findings
    }
}

#[async_trait]
impl Tracker for TreeTracker {
    fn prepare(&self, paths: &[PathBuf]) {
        if self.roots.try_lock().is_ok_and(|roots| roots.are(paths)) {
            return;
        }
        let (roots, paths) = (self.roots.clone(), paths.to_vec());
        spawn(move || roots.blocking_lock().set(&paths));
    }

    async fn catch_up(&self, roots: &[PathBuf]) -> Vec<PathBuf> {
        let findings = self.look(roots, None).await;
        findings.into_keys().filter(|path| !roots.contains(path)).collect()
    }

    async fn changes(&self, roots: &[PathBuf], log: Arc<dyn Log>) -> Tracked {
        let mut tracked = Tracked::default();
        for (path, finding) in self.look(roots, Some(log)).await {
            match finding {
                Finding::Kept(change) => tracked.changes.push(change),
                Finding::Uncovered(gap) => tracked.uncovered.push((path, gap.reason().to_owned())),
                Finding::Changed => {}
            }
        }
        tracked
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    if let Err(error) = thread::Builder::new().name("tracker".to_owned()).spawn(work) {
        tracing::warn!("cannot look for changed files: {error}");
    }
}
