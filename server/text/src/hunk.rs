//! Changes grouped by the whole lines that they touch, which is how a person reviews them.

use std::ops::Range;

use crate::{Change, ChangeSet, Text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The whole lines that it replaces.
    pub span: Range<usize>,
    /// The first of them, counted from 0.
    pub line: usize,
    /// What takes their place.
    pub replacement: String,
    pub changes: ChangeSet,
}

/// Changes on one line or on neighbouring ones form one hunk.
pub fn hunks(text: &(impl Text + ?Sized), changes: &ChangeSet) -> Vec<Hunk> {
    let mut groups: Vec<(Range<usize>, ChangeSet)> = Vec::new();
    for change in changes.changes() {
        let from = groups.last().map_or(0..0, |(span, _)| span.clone());
        let span = whole_lines(text, change, from.end);
        match groups.last_mut() {
            Some((last, _)) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => groups.push((span, ChangeSet::default())),
        }
        if let Some((_, set)) = groups.last_mut() {
            set.push(change.range.clone(), &change.text);
        }
    }
    let (mut at, mut line) = (0, 0);
    let finish = |(span, changes): (Range<usize>, ChangeSet)| {
        line += text.line_feeds(at..span.start);
        at = span.start;
        let mut local = ChangeSet::default();
        for Change { range, text } in changes.changes() {
            local.push(range.start - at..range.end - at, text);
        }
        Hunk { replacement: local.apply(&text.part(span.clone())), span, line, changes }
    };
    groups.into_iter().map(finish).collect()
}

/// Lines before `covered` are already in a hunk, so they are not searched again.
fn whole_lines(text: &(impl Text + ?Sized), change: &Change, covered: usize) -> Range<usize> {
    let Change { range, text: new } = change;
    let starts_line = |at: usize| at == 0 || text.holds_before(at, "\n");
    let start = if range.start < covered { range.start } else { text.line_start(range.start) };
    let new_ends_line = new.ends_with('\n') || (new.is_empty() && starts_line(range.start));
    let is_ended = range.end < covered || (starts_line(range.end) && new_ends_line);
    start..if is_ended { range.end } else { text.line_end(range.end) }
}
