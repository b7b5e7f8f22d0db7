//! The tracked folders together, and those that could not be learned.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use tandem_agent::ports::Log;
use tokio_util::sync::CancellationToken;

use super::compare::Finding;
use super::root::{Receipt, Root};
use crate::tree::Trees;
use crate::tree::entry::Gap;

pub type Findings = BTreeMap<PathBuf, Finding>;

pub struct Roots {
    known: HashMap<PathBuf, Result<Root, Gap>>,
    trees: Arc<Trees>,
    most_watches: usize,
    stop: CancellationToken,
}

impl Roots {
    pub fn new(trees: Arc<Trees>, most_watches: usize, stop: CancellationToken) -> Self {
        Self { known: HashMap::new(), trees, most_watches, stop }
    }

    pub fn are(&self, paths: &[PathBuf]) -> bool {
        paths.iter().all(|path| self.known.contains_key(path))
            && self.known.keys().all(|known| paths.contains(known))
    }

    pub fn set(&mut self, paths: &[PathBuf]) {
        self.known.retain(|known, _| paths.contains(known));
        for path in paths {
            self.learn(path);
        }
    }

    pub fn confirm(&mut self, receipts: Vec<(PathBuf, Receipt)>) {
        for (path, receipt) in receipts {
            if let Some(Ok(root)) = self.known.get_mut(&path) {
                root.confirm(receipt);
            }
        }
    }

    pub fn glance(&mut self, path: &PathBuf) -> bool {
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

    pub fn look(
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
