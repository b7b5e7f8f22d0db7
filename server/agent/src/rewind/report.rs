//! What a rewind has done to the files, and how the person is told.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use tandem_text::shorten;

use super::plan::BEYOND_REPAIR;
use crate::conversation::FileChange;
use crate::ports::tracker::Content;
use crate::services::Services;

const LONGEST_LIST: usize = 600;

#[derive(Default)]
pub struct Restored {
    pub changes: Vec<FileChange>,
    pub overlapping: Vec<PathBuf>,
    pub doubtful: Vec<PathBuf>,
    pub failures: Vec<(PathBuf, io::Error)>,
    uncovered: Option<String>,
}

impl Restored {
    pub fn note_uncovered(&mut self, mut uncovered: Vec<String>) {
        uncovered.sort();
        uncovered.dedup();
        if !uncovered.is_empty() {
            let list = shorten(&uncovered.join(", "), LONGEST_LIST);
            self.uncovered =
                Some(format!("Changed while commands ran, but not covered by checkpoints: {list}"));
        }
    }

    /// Whether a file has failed for a cause that the person can mend.
    pub fn is_worth_another_try(&self) -> bool {
        self.failures.iter().any(|(_, cause)| cause.kind() != BEYOND_REPAIR)
    }

    /// A line for each kind of outcome, each after a line break.
    pub fn report(&self, services: &Services) -> String {
        let (deleted, restored): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|c| c.after == Content::Absent);
        let label = |path: &PathBuf| services.workspace.label(path);
        let signed = |change: &FileChange| match &change.by {
            Some(agent) => format!("{} (by {agent})", label(&change.path)),
            None => label(&change.path),
        };
        let mut report = String::new();
        for (heading, labels) in [
            ("Restored", Vec::from_iter(restored.into_iter().map(signed))),
            ("Deleted", deleted.into_iter().map(signed).collect()),
            ("Left where later changes overlap", self.overlapping.iter().map(label).collect()),
            (
                "Left, as someone else may have changed them (to revert them: /redo, then /undo all)",
                self.doubtful.iter().map(label).collect(),
            ),
        ] {
            if !labels.is_empty() {
                let _ =
                    write!(report, "\n{heading}: {}", shorten(&labels.join(", "), LONGEST_LIST));
            }
        }
        for (path, cause) in &self.failures {
            let _ = write!(report, "\nNot restored: {}: {cause}", label(path));
        }
        self.uncovered.iter().fold(report, |report, uncovered| format!("{report}\n{uncovered}"))
    }
}
