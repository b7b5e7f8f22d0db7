//! The part of a conversation that a rewind takes back.

use std::ops::Range;
use std::sync::Arc;

use tandem_model::Message;

use super::FileChange;

#[derive(Clone, Default)]
pub struct Timeline {
    /// Shared with the request in flight.
    pub messages: Arc<Vec<Message>>,
    /// One for each prompt that began a turn.
    pub points: Vec<Point>,
    /// While the model believes plan mode to be on: the prompts since it was last told so.
    pub planning: Option<u32>,
    changes: Vec<FileChange>,
    uncovered: Vec<String>,
    /// The records that rewinds have taken out of the conversation.
    hidden: Vec<Range<usize>>,
}

/// A prompt, and how much of everything came before it.
#[derive(Clone)]
pub struct Point {
    pub prompt: String,
    messages: usize,
    planning: Option<u32>,
    changes: usize,
    uncovered: usize,
    records: usize,
}

pub struct Undone {
    pub timeline: Timeline,
    pub restored: Vec<FileChange>,
    /// Prompts have followed, so only its files can come back.
    pub is_outdated: bool,
}

impl Timeline {
    /// What has been done to files since a prompt, and what of that cannot be undone.
    pub fn changes_since(&self, prompt: usize) -> (&[FileChange], &[String]) {
        self.points.get(prompt).map_or((&[], &[]), |point| {
            (&self.changes[point.changes..], &self.uncovered[point.uncovered..])
        })
    }

    /// `has_begun` if notes have already started the prompt's message.
    pub(super) fn add_point(&mut self, prompt: &str, has_begun: bool, records: usize) {
        self.points.push(Point {
            prompt: prompt.to_owned(),
            messages: self.messages.len().saturating_sub(usize::from(has_begun)),
            changes: self.changes.len(),
            uncovered: self.uncovered.len(),
            records,
            planning: self.planning,
        });
        self.planning = self.planning.map(|prompts| prompts + 1);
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
        let Some(to) = self.points.get(prompt).cloned() else { return };
        if files {
            self.changes.truncate(to.changes);
            self.uncovered.truncate(to.uncovered);
            for later in &mut self.points[prompt..] {
                (later.changes, later.uncovered) = (to.changes, to.uncovered);
            }
        }
        if conversation {
            Arc::make_mut(&mut self.messages).truncate(to.messages);
            self.points.truncate(prompt);
            self.planning = to.planning;
            self.hidden.push(to.records..records);
        }
    }

    pub(super) fn has_record(&self, number: usize) -> bool {
        !self.hidden.iter().any(|range| range.contains(&number))
    }
}
