//! One tracked folder: its files, what they held, and what no caller has been told yet.

use std::path::{Path, PathBuf};

use tandem_agent::ports::Log;
use tokio_util::sync::CancellationToken;

use super::baseline::{Baseline, Update};
use super::compare::{Comparison, Finding};
use super::entry::{Gap, Touched};
use super::stamp::{self, Time};
use super::tree::Tree;

pub struct Root {
    tree: Tree,
    baseline: Baseline,
    touched: Touched,
    since: Time,
}

/// Until this is handed back, the next look finds the same changes again.
pub struct Receipt {
    update: Update,
    time: Time,
}

impl Root {
    pub fn learn(path: &Path, most_watches: usize, stop: &CancellationToken) -> Result<Self, Gap> {
        let since = stamp::now();
        let tree = Tree::new(path, most_watches, stop.clone())?;
        let baseline = Baseline::new(path, &tree, stop);
        Ok(Self { tree, baseline, touched: Touched::new(), since })
    }

    /// Counts as a look if there is surely nothing to find, and says whether that is so.
    pub fn glance(&mut self) -> bool {
        let time = stamp::now();
        let is_quiet = self.touched.is_empty() && self.tree.is_quiet();
        if is_quiet {
            self.since = time;
        }
        is_quiet
    }

    pub fn look(
        &mut self,
        root: &Path,
        log: Option<&dyn Log>,
    ) -> Result<(Vec<(PathBuf, Finding)>, Receipt), Gap> {
        let time = stamp::now();
        self.tree.refresh(&mut self.touched)?;
        let comparison = Comparison { root, touched: &self.touched, since: self.since, log };
        let (findings, update) = comparison.run(&mut self.baseline);
        Ok((findings, Receipt { update, time }))
    }

    pub fn confirm(&mut self, receipt: Receipt) {
        self.baseline.apply(receipt.update);
        self.touched.clear();
        self.since = receipt.time;
    }
}
