//! The prompts that a rewind can go back to, and what has been done since each.

use std::ops::Range;

use super::FileChange;

#[derive(Clone, Default)]
pub struct Timeline {
    /// One for each prompt that began a turn.
    pub points: Vec<Point>,
    changes: Vec<FileChange>,
    uncovered: Vec<String>,
    /// The records that rewinds have taken out of the history.
    hidden: Vec<Range<usize>>,
    /// Where the latest rewind stands in the log.
    rewound_at: usize,
}

/// A prompt, and how much of everything came before it.
#[derive(Clone)]
pub struct Point {
    pub prompt: String,
    changes: usize,
    uncovered: usize,
    records: usize,
}

pub struct Undone {
    pub timeline: Timeline,
    pub restored: Vec<FileChange>,
    /// The history has gone on, so only its files can come back.
    pub is_outdated: bool,
}

impl Timeline {
    /// What has been done to files since a prompt, and what of that cannot be undone.
    pub fn changes_since(&self, prompt: usize) -> (&[FileChange], &[String]) {
        self.points.get(prompt).map_or((&[], &[]), |point| {
            (&self.changes[point.changes..], &self.uncovered[point.uncovered..])
        })
    }

    pub(super) fn add_point(&mut self, prompt: &str, records: usize) {
        let (changes, uncovered) = (self.changes.len(), self.uncovered.len());
        self.points.push(Point { prompt: prompt.to_owned(), changes, uncovered, records });
    }

    pub(super) fn add_changes(&mut self, files: Vec<FileChange>, uncovered: Vec<String>) {
        self.changes.extend(files);
        self.uncovered.extend(uncovered);
    }

    pub(super) fn rewind(
        &mut self,
        prompt: usize,
        conversation: bool,
        files: bool,
        records: usize,
    ) {
        self.rewound_at = records;
        let Some(to) = self.points.get(prompt).cloned() else { return };
        if files {
            self.changes.truncate(to.changes);
            self.uncovered.truncate(to.uncovered);
            for later in &mut self.points[prompt..] {
                (later.changes, later.uncovered) = (to.changes, to.uncovered);
            }
        }
        if conversation {
            self.points.truncate(prompt);
            self.hidden.push(to.records..records);
        }
    }

    /// What the model was to be told of the rewind is no longer true.
    pub(super) fn redo(&mut self, undone: Undone, records: usize) {
        let since = self.rewound_at..records;
        *self = undone.timeline;
        self.hidden.push(since);
    }

    pub(super) fn hides_any(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub(super) fn has_record(&self, number: usize) -> bool {
        !self.hidden.iter().any(|range| range.contains(&number))
    }
}
