//! Knows which files a command changed and what they held, without a walk for each command.
//!
//! A tree knows which files exist and which were touched, `baseline` what they held, and `compare`
//! puts the two together. Nothing here writes inside a root.

mod baseline;
mod blobs;
mod compare;
mod copies;
mod root;

use std::collections::{BTreeMap, HashMap};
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
use root::{Receipt, Root};

/// The person's other programs draw on the same allowance.
const MOST_WATCHES: usize = 50_000;

type Findings = BTreeMap<PathBuf, Finding>;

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
        let roots =
            Roots { known: HashMap::new(), trees: trees.clone(), most_watches, stop: stop.clone() };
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
        for (path, receipt) in receipts {
            if let Some(Ok(root)) = roots.known.get_mut(&path) {
                root.confirm(receipt);
            }
        }
        findings
    }
}

#[async_trait]
impl Tracker for TreeTracker {
    fn prepare(&self, paths: &[PathBuf]) {
        let are_known = |roots: &Roots| {
            paths.iter().all(|path| roots.known.contains_key(path))
                && roots.known.keys().all(|known| paths.contains(known))
        };
        if self.roots.try_lock().is_ok_and(|roots| are_known(&roots)) {
            return;
        }
        let (roots, paths) = (self.roots.clone(), paths.to_vec());
        spawn(move || {
            let mut roots = roots.blocking_lock();
            roots.known.retain(|known, _| paths.contains(known));
            for path in &paths {
                roots.learn(path);
            }
        });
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

struct Roots {
    known: HashMap<PathBuf, Result<Root, Gap>>,
    trees: Arc<Trees>,
    most_watches: usize,
    stop: CancellationToken,
}

impl Roots {
    fn glance(&mut self, path: &PathBuf) -> bool {
        self.known.get_mut(path).is_some_and(|root| root.as_mut().is_ok_and(Root::glance))
    }

    /// Says whether the root is new. One with too many files is not counted again.
    fn learn(&mut self, path: &PathBuf) -> bool {
        let is_new =
            !matches!(self.known.get(path), Some(Ok(_) | Err(Gap::TooManyFiles | Gap::TooDeep)));
        if is_new {
            let root = Root::learn(path, &self.trees, self.most_watches, &self.stop);
            self.known.insert(path.clone(), root);
        }
        is_new
    }

    fn look(
        &mut self,
        mut paths: Vec<PathBuf>,
        log: Option<&dyn Log>,
    ) -> (Findings, Vec<(PathBuf, Receipt)>) {
        // Where one root lies in another, the inner one has the last word.
        paths.sort_unstable();
        paths.dedup();
        let (mut findings, mut receipts) = (Findings::new(), Vec::new());
        for path in paths {
            let is_new = self.learn(&path);
            let Some(known) = self.known.get_mut(&path) else { continue };
            let gap = match known {
                Ok(_) if is_new => Gap::NotTracked,
                Ok(root) => match root.look(&path, log) {
                    Ok((found, receipt)) => {
                        findings.extend(found);
                        receipts.push((path, receipt));
                        continue;
                    }
                    Err(gap) => {
                        // It may have been so only for a moment.
                        *known = Err(Gap::NotTracked);
                        gap
                    }
                },
                Err(gap) => *gap,
            };
            findings.insert(path, Finding::Uncovered(gap));
        }
        (findings, receipts)
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    if let Err(error) = thread::Builder::new().name("tracker".to_owned()).spawn(work) {
        tracing::warn!("cannot look for changed files: {error}");
    }
}
