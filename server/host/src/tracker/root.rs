//! One tracked folder: its files, what they held, and what no caller has been told yet.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tandem_agent::ports::Log;
use tokio_util::sync::CancellationToken;

use super::baseline::{Baseline, Update, files_by_repository};
use super::compare::{Comparison, Finding};
use crate::tree::entry::{Gap, Touched, note};
use crate::tree::stamp::{self, Time};
use crate::tree::{Shared, Trees};

pub struct Root {
    tree: Arc<Shared>,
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
    pub fn learn(
        path: &Path,
        trees: &Trees,
        most_watches: usize,
        stop: &CancellationToken,
    ) -> Result<Self, Gap> {
        let since = stamp::now();
        let (tree, files) = trees.learn(path, most_watches, stop, files_by_repository)?;
        let baseline = Baseline::new(path, files, stop);
        Ok(Self { tree, baseline, touched: Touched::new(), since })
    }

    /// Counts as a look if there is surely nothing to find, and says whether that is so.
    pub fn glance(&mut self) -> bool {
        let time = stamp::now();
        let is_quiet =
            self.touched.is_empty() && self.tree.if_free().is_some_and(|tree| tree.is_quiet());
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
        let touched = self.tree.wait()?.take_touched()?;
        touched.into_iter().for_each(|(path, touch)| note(&mut self.touched, path, touch));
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
