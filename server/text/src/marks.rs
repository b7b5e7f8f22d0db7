//! Which stretches of a text the agent wrote, and what stood there before.
//!
//! A mark covers only the agent's own characters. Typing inside one splits it, so reverting can
//! never take what the person wrote.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::join_alike;
use crate::{Change, ChangeSet, Hunk, Text, hunks};

/// Turns that can be peeled off one place, one by one. Older ones merge.
const MOST_LAYERS: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Marks {
    marks: Vec<Mark>,
    last_id: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Mark {
    id: u64,
    turn: u64,
    /// Empty where the agent only deleted.
    range: Range<usize>,
    old: String,
    /// The marks of earlier turns within `old`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    under: Vec<Mark>,
}

/// Which marks to keep or revert. The default is all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pick {
    pub hunk: Option<u64>,
    pub turn: Option<u64>,
}

/// A hunk that would revert some marks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MarkedHunk {
    /// Stays valid for as long as the hunk's first mark does.
    pub id: u64,
    /// The latest that wrote in it.
    pub turn: u64,
    pub revert: Hunk,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Whether they can be marks of `text`, as stored ones might not be.
    pub fn fit(&self, text: &str) -> bool {
        fn fit(marks: &[Mark], text: &str) -> bool {
            marks.is_sorted_by(|a, b| a.range.end <= b.range.start)
                && marks
                    .iter()
                    .all(|m| text.get(m.range.clone()).is_some() && fit(&m.under, &m.old))
        }
        fit(&self.marks, text)
    }

    /// The agent has made `changes` to `text`.
    pub fn record(&mut self, text: &str, changes: &ChangeSet, turn: u64) {
        let mut covered = vec![Vec::new(); changes.changes().len()];
        let mut marks = Vec::new();
        for mark in std::mem::take(&mut self.marks) {
            let Cut { left, taken } = self.cut(mark, changes);
            marks
                .extend(left.into_iter().map(|(from, part)| (from..from + part.range.len(), part)));
            taken.into_iter().for_each(|(index, part)| covered[index].push(part));
        }
        for ((change, range), under) in
            changes.changes().iter().zip(changes.new_ranges()).zip(covered)
        {
            let is_too_deep = under.iter().any(|mark| mark.layers() >= MOST_LAYERS);
            let (undo, under) = unwind(under, &|_| true, (!is_too_deep).then_some(turn));
            let old = undo.apply(&text[change.range.clone()]);
            marks
                .push((change.range.clone(), Mark { id: self.next_id(), turn, range, old, under }));
        }
        // By their places in the old text, since deletions may end up at one place in the new.
        marks.sort_by_key(|(from, _)| (from.start, from.end));
        self.marks = marks.into_iter().map(|(_, mark)| mark).collect();
        self.tidy(changes.apply(text).as_str());
    }

    /// Someone else has turned `old` into `new`. What they replace is theirs.
    pub fn follow<T: Text + ?Sized>(&mut self, old: &T, changes: &ChangeSet, new: &T) {
        for mark in std::mem::take(&mut self.marks) {
            let (before, start) = (mark.clone(), changes.map_before(mark.range.start));
            let left: Vec<_> = self.cut(mark, changes).left.into_iter().map(|(_, m)| m).collect();
            let extent = left.first().zip(left.last()).map(|(a, z)| a.range.start..z.range.end);
            let extent = extent.unwrap_or(start..start);
            // The editor's undo looks like typing, and must not leave a mark that repeats it.
            let is_undone = before.is_undone_by(old, changes)
                || before.is_old_text(new, &extent)
                || (extent.len() <= before.old.len()
                    && before.is_restored(new, &extent)
                    && !before.is_restored(old, &before.range));
            if !is_undone {
                self.marks.extend(left);
            } else if new.holds(extent.start, &before.old) && self.end() <= extent.start {
                self.marks.extend(before.under.into_iter().map(|mark| mark.moved(extent.start)));
            }
        }
        self.tidy(new);
    }

    pub fn hunks(&self, text: &(impl Text + ?Sized)) -> Vec<MarkedHunk> {
        let with_marks = |revert: Hunk| {
            let marks = self.within(&revert);
            let turn = marks.iter().map(|mark| mark.turn).max()?;
            Some(MarkedHunk { id: marks.first()?.id, turn, revert })
        };
        let undo = unwind(self.marks.clone(), &|_| true, None).0;
        hunks(text, &undo).into_iter().filter_map(with_marks).collect()
    }

    /// Forgets the picked marks, and returns the changes that revert them.
    pub fn revert(&mut self, text: &str, pick: Pick) -> ChangeSet {
        let is_picked = self.picker(text, pick);
        let (changes, marks) = unwind(std::mem::take(&mut self.marks), &is_picked, pick.turn);
        self.marks = marks;
        self.tidy(changes.apply(text).as_str());
        changes
    }

    pub fn keep(&mut self, text: &str, pick: Pick) {
        fn keep(marks: &mut Vec<Mark>, is_picked: &dyn Fn(&Mark) -> bool, turn: Option<u64>) {
            marks.retain(|mark| !(is_picked(mark) && turn.is_none_or(|turn| turn == mark.turn)));
            for mark in marks.iter_mut().filter(|mark| is_picked(mark)) {
                keep(&mut mark.under, &|_| true, turn);
            }
        }
        let is_picked = self.picker(text, pick);
        keep(&mut self.marks, &is_picked, pick.turn);
    }

    fn picker(&self, text: &str, pick: Pick) -> impl Fn(&Mark) -> bool + use<> {
        let ids_of = |id| -> BTreeSet<u64> {
            let hunks = self.hunks(text);
            let mut groups = hunks.iter().map(|hunk| self.within(&hunk.revert));
            let group = groups.find(|marks| marks.iter().any(|mark| mark.id == id));
            group.unwrap_or_default().iter().map(|mark| mark.id).collect()
        };
        let ids = pick.hunk.map(ids_of);
        move |mark| ids.as_ref().is_none_or(|ids| ids.contains(&mark.id))
    }

    fn within(&self, hunk: &Hunk) -> &[Mark] {
        let span = hunk.changes.span();
        let first = self.marks.partition_point(|mark| mark.range.start < span.start);
        let count = self.marks[first..].partition_point(|mark| mark.range.end <= span.end);
        &self.marks[first..first + count]
    }

    /// Splits a mark at `changes`. What it replaced goes with the first part that is left.
    fn cut(&mut self, mut mark: Mark, changes: &ChangeSet) -> Cut {
        let (all, Range { start, end }) = (changes.changes(), mark.range.clone());
        let first = all.partition_point(|c| c.range.end <= start && c.range.start < start);
        let (mut left, mut taken, mut at) = (Vec::new(), Vec::new(), start);
        for (index, change) in all.iter().enumerate().skip(first) {
            let Range { start: from, end: to } = change.range;
            if from >= end {
                break;
            }
            if at < from {
                left.push((at, changes.map(at), from - at));
            }
            if at.max(from) < end.min(to) || start == end {
                taken.push((index, at.max(from) - from..end.min(to) - from));
            }
            at = to;
        }
        if at < end {
            left.push((at, changes.map(at), end - at));
        } else if start == end && taken.is_empty() {
            left.push((at, changes.map_before(at), 0));
        }
        let mut part = |range| {
            let rest =
                Mark { id: 0, turn: mark.turn, range: 0..0, old: String::new(), under: Vec::new() };
            let part = std::mem::replace(&mut mark, rest);
            Mark { id: if part.id == 0 { self.next_id() } else { part.id }, range, ..part }
        };
        let left =
            left.into_iter().map(|(from, to, length)| (from, part(to..to + length))).collect();
        Cut { left, taken: taken.into_iter().map(|(index, range)| (index, part(range))).collect() }
    }

    /// Joins the parts of a mark that meet again, and drops marks that change nothing.
    fn tidy(&mut self, text: &(impl Text + ?Sized)) {
        for mark in std::mem::take(&mut self.marks) {
            match self.marks.last_mut() {
                Some(last) if last.range.end > mark.range.start => {}
                Some(last) if (last.turn, last.range.end) == (mark.turn, mark.range.start) => {
                    last.under.extend(mark.under.into_iter().map(|m| m.moved(last.old.len())));
                    last.old += &mark.old;
                    last.range.end = mark.range.end;
                }
                _ => self.marks.push(mark),
            }
        }
        self.marks.retain(|mark| !mark.under.is_empty() || !mark.is_old_text(text, &mark.range));
    }

    fn end(&self) -> usize {
        self.marks.last().map_or(0, |mark| mark.range.end)
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

struct Cut {
    /// In the new text, each with its start in the old.
    left: Vec<(usize, Mark)>,
    /// Within the change of that index.
    taken: Vec<(usize, Mark)>,
}

impl Mark {
    fn moved(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }

    fn layers(&self) -> usize {
        1 + self.under.iter().map(Self::layers).max().unwrap_or(0)
    }

    /// Among repeated characters, an editor may place a change a little to the side.
    fn is_undone_by(&self, text: &(impl Text + ?Sized), changes: &ChangeSet) -> bool {
        let all = changes.changes();
        let next = all.get(all.partition_point(|change| change.range.end < self.range.start));
        next.is_some_and(|Change { range, text: new }| {
            let around = range.start.min(self.range.start)..range.end.max(self.range.end);
            let with = |at: &Range<usize>, middle| {
                let (before, after) = (around.start..at.start, at.end..around.end);
                text.pieces(before).chain([middle]).chain(text.pieces(after))
            };
            join_alike(with(range, new.as_str()), with(&self.range, self.old.as_str()))
        })
    }

    fn is_old_text(&self, text: &(impl Text + ?Sized), at: &Range<usize>) -> bool {
        at.len() == self.old.len() && text.holds(at.start, &self.old)
    }

    fn is_restored(&self, text: &(impl Text + ?Sized), at: &Range<usize>) -> bool {
        let old = self.old.as_str();
        !old.is_empty() && (text.holds(at.start, old) || text.holds_before(at.end, old))
    }
}

/// The changes that revert the picked marks, of one turn or all, and the marks left after them.
fn unwind(
    marks: Vec<Mark>,
    is_picked: &dyn Fn(&Mark) -> bool,
    turn: Option<u64>,
) -> (ChangeSet, Vec<Mark>) {
    let (mut changes, mut left, mut shift) = (ChangeSet::default(), Vec::new(), 0);
    for mut mark in marks {
        let start = mark.range.start.saturating_add_signed(shift);
        if is_picked(&mark) {
            let (inner, under) = unwind(std::mem::take(&mut mark.under), &|_| true, turn);
            (mark.old, mark.under) = (inner.apply(&mark.old), under);
            if turn.is_none_or(|turn| turn == mark.turn) {
                changes.push(mark.range.clone(), &mark.old);
                shift += mark.old.len() as isize - mark.range.len() as isize;
                left.extend(mark.under.into_iter().map(|mark| mark.moved(start)));
                continue;
            }
        }
        left.push(Mark { range: start..start + mark.range.len(), ..mark });
    }
    (changes, left)
}
