//! Reading parts of a text, whether it is a string or a rope, at a cost that follows the part.

use std::borrow::Cow;
use std::ops::Range;

use ropey::Rope;

/// Only LF ends a line here.
pub trait Text {
    fn size(&self) -> usize;

    /// None if `range` is out of bounds or splits a character.
    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = &str>;

    /// Where the line that holds `offset` starts.
    fn line_start(&self, offset: usize) -> usize;

    /// Where the line after it starts, or else the text ends.
    fn line_end(&self, mut offset: usize) -> usize {
        for piece in self.pieces(offset..self.size()) {
            match memchr::memchr(b'\n', piece.as_bytes()) {
                Some(at) => return offset + at + 1,
                None => offset += piece.len(),
            }
        }
        offset
    }

    fn line_feeds(&self, range: Range<usize>) -> usize {
        self.pieces(range).map(|piece| crate::line_of(piece, piece.len())).sum()
    }

    fn part(&self, range: Range<usize>) -> Cow<'_, str> {
        self.pieces(range).fold(Cow::default(), |part, piece| part + piece)
    }

    /// Whether `wanted` stands at `offset`.
    fn holds(&self, offset: usize, wanted: &str) -> bool {
        join_alike(self.pieces(offset..offset + wanted.len()), [wanted].into_iter())
    }

    /// Whether `wanted` ends at `offset`.
    fn holds_before(&self, offset: usize, wanted: &str) -> bool {
        offset.checked_sub(wanted.len()).is_some_and(|start| self.holds(start, wanted))
    }
}

impl Text for str {
    fn size(&self) -> usize {
        self.len()
    }

    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.get(range).into_iter()
    }

    fn line_start(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.as_bytes()[..offset]).map_or(0, |at| at + 1)
    }
}

impl Text for Rope {
    fn size(&self) -> usize {
        self.len_bytes()
    }

    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.get_byte_slice(range).into_iter().flat_map(|slice| slice.chunks())
    }

    fn line_start(&self, offset: usize) -> usize {
        offset - self.bytes_at(offset).reversed().take_while(|&byte| byte != b'\n').count()
    }
}

/// Whether two texts are the same but for what editors hide or add when they load and save: the
/// kind of line ending, and the last one.
pub fn same_lines(a: &(impl Text + ?Sized), b: &(impl Text + ?Sized)) -> bool {
    fn significant(text: &(impl Text + ?Sized)) -> impl Iterator<Item = &str> {
        let end = text.size() - usize::from(text.holds_before(text.size(), "\n"));
        text.pieces(0..end).flat_map(|piece| piece.split('\r'))
    }
    join_alike(significant(a), significant(b))
}

/// Whether two runs of pieces add up to the same text. Reads no further than the first difference.
pub(crate) fn join_alike<'a>(
    a: impl Iterator<Item = &'a str>,
    b: impl Iterator<Item = &'a str>,
) -> bool {
    let filled = |piece: &'a str| Some(piece.as_bytes()).filter(|bytes| !bytes.is_empty());
    let (mut a, mut b) = (a.filter_map(filled), b.filter_map(filled));
    let (mut ours, mut theirs) = (a.next(), b.next());
    while let (Some(left), Some(right)) = (ours, theirs) {
        let shared = left.len().min(right.len());
        if left[..shared] != right[..shared] {
            return false;
        }
        ours = if shared < left.len() { Some(&left[shared..]) } else { a.next() };
        theirs = if shared < right.len() { Some(&right[shared..]) } else { b.next() };
    }
    ours == theirs
}
