//! Decides, by their bytes, which of the touched files have really changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tandem_agent::ports::Log;
use tandem_agent::ports::tracker::{Content, DiskChange};

use super::baseline::{Baseline, LARGEST_FILE, Update};
use crate::tree::entry::{Entry, Gap, Touch, Touched};
use crate::tree::stamp::{self, Time};

pub enum Finding {
    Kept(DiskChange),
    /// There was no log to keep it in.
    Changed,
    Uncovered(Gap),
}

/// A file's bytes and mode, or its absence, or why they are not known.
type Version = Result<Option<(Vec<u8>, u32)>, Gap>;

pub struct Comparison<'a> {
    pub root: &'a Path,
    pub touched: &'a Touched,
    /// The time of the look before.
    pub since: Time,
    pub log: Option<&'a dyn Log>,
}

impl Comparison<'_> {
    /// Findings have absolute paths.
    pub fn run(&self, baseline: &mut Baseline) -> (Vec<(PathBuf, Finding)>, Update) {
        let (mut findings, mut update) = (Vec::new(), baseline.begin_update());
        let mut covered_inodes = HashSet::new();
        let mut settle = |baseline: &mut Baseline, path: &Path, before: Version| {
            let touch = &self.touched[path];
            covered_inodes
                .extend(touch.before.filter(|_| before.is_ok()).map(|old| old.stamp.inode));
            let after = touch.after.map(|after| match gap(&after) {
                Some(gap) => Err(gap),
                None => Ok((baseline.read_disk(path)?, after.stamp.mode)),
            });
            let after = after.transpose();
            if before.is_ok() && before == after {
                return;
            }
            let bytes = after.as_ref().ok().and_then(Option::as_ref).map(|(bytes, _)| &**bytes);
            baseline.stage(&mut update, path, bytes);
            let path = self.root.join(path);
            let finding = match (before, after) {
                (Err(gap), _) | (_, Err(gap)) if touch.shows_change() => Finding::Uncovered(gap),
                (Err(_), _) | (_, Err(_)) => return,
                (Ok(None), _) if self.was_moved_in(&path, touch, &covered_inodes) => {
                    Finding::Uncovered(Gap::MovedIn)
                }
                (Ok(before), Ok(after)) => self.keep(&path, touch, before, after),
            };
            findings.push((path, finding));
        };

        let (mut to_recall, mut new) = (Vec::new(), Vec::new());
        for (path, touch) in self.touched {
            match touch.before.as_ref().map(gap) {
                None => new.push(path),
                Some(Some(gap)) => settle(baseline, path, Err(gap)),
                Some(None) if self.needs_earlier_bytes(touch) => to_recall.push(path.as_path()),
                Some(None) => {
                    let gap = touch.after.as_ref().and_then(gap).unwrap_or(Gap::NoCopy);
                    settle(baseline, path, Err(gap));
                }
            }
        }
        baseline.recall(&to_recall, |baseline, path, bytes| {
            let mode = self.touched[path].before.map_or(0, |before| before.stamp.mode);
            settle(baseline, path, bytes.map(|bytes| Some((bytes, mode))));
        });
        // Last, when it is known which files undo can put back.
        for path in new {
            settle(baseline, path, Ok(None));
        }
        (findings, update)
    }

    /// They are needed to be kept, or to tell whether there is any change.
    fn needs_earlier_bytes(&self, touch: &Touch) -> bool {
        let shape = |entry: Option<Entry>| entry.map(|entry| (entry.stamp.size, entry.stamp.mode));
        touch.after.as_ref().and_then(gap).is_none()
            && (self.log.is_some() || shape(touch.before) == shape(touch.after))
    }

    /// Whether a file at a new path is an old one from a place that undo cannot put it back in.
    /// To call it created would have undo delete it.
    fn was_moved_in(&self, path: &Path, touch: &Touch, covered_inodes: &HashSet<u64>) -> bool {
        !touch.by_tandem
            && touch.after.is_some_and(|after| !covered_inodes.contains(&after.stamp.inode))
            && stamp::birth(path).is_some_and(|birth| 0 < birth && birth < self.since)
    }

    fn keep(
        &self,
        path: &Path,
        touch: &Touch,
        before: Option<(Vec<u8>, u32)>,
        after: Option<(Vec<u8>, u32)>,
    ) -> Finding {
        let Some(log) = self.log else { return Finding::Changed };
        let keep = |version: Option<(Vec<u8>, u32)>| match version {
            Some((bytes, mode)) => Content::of_bytes(log, &bytes, Some(mode)),
            None => Ok(Content::Absent),
        };
        match (keep(before), keep(after)) {
            (Ok(before), Ok(after)) => {
                let (path, by_tandem) = (path.to_owned(), touch.by_tandem);
                Finding::Kept(DiskChange { path, before, after, by_tandem })
            }
            _ => Finding::Uncovered(Gap::NotStored),
        }
    }
}

fn gap(entry: &Entry) -> Option<Gap> {
    entry.gap.or((entry.stamp.size > LARGEST_FILE).then_some(Gap::TooLarge))
}
