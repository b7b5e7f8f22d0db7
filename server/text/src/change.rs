//! An edit as a value that can be applied, inverted, composed and rebased.

use std::collections::VecDeque;
use std::ops::Range;

use ropey::Rope;

/// Replaces `range` of the old text with `text`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub range: Range<usize>,
    pub text: String,
}

/// Changes to one version of a text, in order and apart from each other.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangeSet {
    changes: Vec<Change>,
    /// For each change, how much it and those before it add to the text.
    growths: Vec<isize>,
}

/// Two change sets want the same place. The range is in the text after the one that came first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Overlap(pub Range<usize>);

/// A stretch of the new text, by where it comes from.
enum Piece<'a> {
    Kept(Range<usize>),
    Inserted(&'a str),
}

impl Change {
    fn touches(&self, other: &Self) -> bool {
        self.range.start <= other.range.end && other.range.start <= self.range.end
    }

    /// Changes that merely meet still clash, unless a line break keeps their texts apart or the
    /// first has none.
    fn clashes(&self, other: &Self) -> bool {
        let parted = |first: &Self, second: &Self| {
            first.range.end == second.range.start
                && first.range != second.range
                && (first.text.is_empty()
                    || first.text.ends_with('\n')
                    || second.text.starts_with(['\r', '\n']))
        };
        self.touches(other) && !parted(self, other) && !parted(other, self)
    }
}

impl ChangeSet {
    pub fn single(range: Range<usize>, text: impl Into<String>) -> Self {
        let mut set = Self::default();
        set.push(range, &text.into());
        set
    }

    /// Adds a change at or after the end of the last one.
    pub fn push(&mut self, range: Range<usize>, text: &str) {
        if range.is_empty() && text.is_empty() {
            return;
        }
        let growth = self.shift(self.changes.len()) + text.len() as isize - range.len() as isize;
        match self.changes.last_mut() {
            Some(last) if last.range.end == range.start => {
                last.range.end = range.end;
                last.text.push_str(text);
                self.growths.pop();
            }
            last => {
                debug_assert!(last.is_none_or(|last| last.range.end < range.start));
                self.changes.push(Change { range, text: text.to_owned() });
            }
        }
        self.growths.push(growth);
    }

    /// Adds the changes to a part of the text that starts at `offset`.
    pub fn append(&mut self, offset: usize, part: &Self) {
        for Change { range, text } in &part.changes {
            self.push(offset + range.start..offset + range.end, text);
        }
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// From the start of the first change to the end of the last, in the old text.
    pub fn span(&self) -> Range<usize> {
        self.changes.first().map_or(0, |c| c.range.start)
            ..self.changes.last().map_or(0, |c| c.range.end)
    }

    pub fn apply(&self, old: &str) -> String {
        let size = old.len().saturating_add_signed(self.shift(self.changes.len()));
        let mut new = String::with_capacity(size);
        new.extend(self.pieces().into_iter().map(|piece| match piece {
            Piece::Kept(range) => &old[range.start..range.end.min(old.len())],
            Piece::Inserted(text) => text,
        }));
        new
    }

    pub fn apply_to(&self, rope: &mut Rope) {
        for Change { range, text } in self.changes.iter().rev() {
            let start = rope.byte_to_char(range.start);
            rope.remove(start..rope.byte_to_char(range.end));
            rope.insert(start, text);
        }
    }

    /// The changes that turn the new text back into `old`.
    pub fn invert(&self, old: &str) -> Self {
        let mut inverse = Self::default();
        for (change, place) in self.changes.iter().zip(self.new_ranges()) {
            inverse.push(place, &old[change.range.clone()]);
        }
        inverse
    }

    /// Where each change's text lies in the new text.
    pub fn new_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.changes.len()).map(|index| self.new_range(index))
    }

    fn new_range(&self, index: usize) -> Range<usize> {
        let Change { range, text } = &self.changes[index];
        let start = range.start.saturating_add_signed(self.shift(index));
        start..start + text.len()
    }

    /// How far that many changes move the text after them.
    fn shift(&self, passed: usize) -> isize {
        self.growths[..passed].last().copied().unwrap_or(0)
    }

    /// Where an old offset ends up. It follows text inserted at it, and goes to the start of a
    /// change that swallows it.
    pub fn map(&self, offset: usize) -> usize {
        self.map_past(offset, self.changes.partition_point(|change| change.range.end <= offset))
    }

    /// The same, but it stays in front of text inserted at it.
    pub fn map_before(&self, offset: usize) -> usize {
        self.map_past(
            offset,
            self.changes.partition_point(|c| c.range.end <= offset && c.range.start < offset),
        )
    }

    fn map_past(&self, offset: usize, passed: usize) -> usize {
        let next_start = self.changes.get(passed).map_or(offset, |change| change.range.start);
        offset.min(next_start).saturating_add_signed(self.shift(passed))
    }

    /// One set with the effect of `self` and then `next`.
    pub fn compose(&self, next: &Self) -> Self {
        let mut middle = self.pieces();
        let mut result = Vec::new();
        let mut at = 0;
        for change in &next.changes {
            result.extend(take(&mut middle, change.range.start - at));
            take(&mut middle, change.range.len());
            result.push(Piece::Inserted(&change.text));
            at = change.range.end;
        }
        let mut composed = Self::default();
        let mut old = 0;
        for piece in result.into_iter().chain(middle) {
            match piece {
                Piece::Inserted(text) => composed.push(old..old, text),
                Piece::Kept(range) => {
                    composed.push(old..range.start, "");
                    old = range.end;
                }
            }
        }
        composed
    }

    /// One set with the effect of all of `steps`, in order.
    pub fn compose_all(steps: &[&Self]) -> Self {
        match steps {
            [] => Self::default(),
            [only] => (*only).clone(),
            // By halves, so that a long run of keystrokes is not quadratic.
            _ => {
                let (early, late) = steps.split_at(steps.len() / 2);
                Self::compose_all(early).compose(&Self::compose_all(late))
            }
        }
    }

    /// These changes, moved so that they apply after `first`. Both are against the same text.
    pub fn rebase(&self, first: &Self) -> Result<Self, Overlap> {
        let mut rebased = Self::default();
        for change in &self.changes {
            let mut passed = first.changes.partition_point(|c| c.range.end < change.range.start);
            while let Some(other) = first.changes.get(passed) {
                if change.clashes(other) {
                    return Err(Overlap(first.new_range(passed)));
                }
                if other.range.end > change.range.start {
                    break;
                }
                passed += 1;
            }
            let start = change.range.start.saturating_add_signed(first.shift(passed));
            rebased.push(start..start + change.range.len(), &change.text);
        }
        Ok(rebased)
    }

    /// Whether any change meets or overlaps one of `other`, which is against the same text.
    pub fn touches(&self, other: &Self) -> bool {
        self.changes.iter().any(|change| {
            let next =
                other.changes.partition_point(|theirs| theirs.range.end < change.range.start);
            other.changes.get(next).is_some_and(|theirs| change.touches(theirs))
        })
    }

    /// The new text as pieces. The last one is kept text with no end.
    fn pieces(&self) -> VecDeque<Piece<'_>> {
        let mut pieces = VecDeque::new();
        let mut at = 0;
        for change in &self.changes {
            pieces.extend([Piece::Kept(at..change.range.start), Piece::Inserted(&change.text)]);
            at = change.range.end;
        }
        pieces.push_back(Piece::Kept(at..usize::MAX));
        pieces
    }
}

/// Removes and returns the first `length` bytes of `pieces`.
fn take<'a>(pieces: &mut VecDeque<Piece<'a>>, mut length: usize) -> Vec<Piece<'a>> {
    let mut taken = Vec::new();
    while length > 0
        && let Some(piece) = pieces.front_mut()
    {
        let (size, used_up) = match piece {
            Piece::Kept(range) => {
                let size = length.min(range.len());
                taken.push(Piece::Kept(range.start..range.start + size));
                range.start += size;
                (size, range.start == range.end)
            }
            Piece::Inserted(text) => {
                let (head, tail) = text.split_at(length.min(text.len()));
                taken.push(Piece::Inserted(head));
                *text = tail;
                (head.len(), tail.is_empty())
            }
        };
        length -= size;
        if used_up {
            pieces.pop_front();
        }
    }
    taken
}
