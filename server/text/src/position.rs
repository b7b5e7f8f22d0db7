//! Byte offsets to and from the lines and columns that editors count.

use ropey::{Rope, RopeSlice};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// What a column counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Utf8,
    Utf16,
    Utf32,
}

/// What ends a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineBreaks {
    /// LF, CRLF or a lone CR, as LSP says. Looked up in the rope's index.
    Any,
    /// Only LF, so a CR is text. The index serves only a text with no lone CR. Others are scanned.
    LineFeed { may_have_lone_cr: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Coordinates {
    pub unit: Unit,
    pub breaks: LineBreaks,
}

impl Coordinates {
    /// A position past the end of its line or of the text means that end, and one inside a
    /// character means its start.
    pub fn offset(self, text: &Rope, position: Position) -> usize {
        let Some(start) = self.line_start(text, position.line) else { return text.len_bytes() };
        let end = self.line_start(text, position.line + 1).unwrap_or(text.len_bytes());
        let line = self.without_ending(text.byte_slice(start..end));
        let chars = match self.unit {
            Unit::Utf8 => line.byte_to_char(position.column.min(line.len_bytes())),
            Unit::Utf16 => line.utf16_cu_to_char(position.column.min(line.len_utf16_cu())),
            Unit::Utf32 => position.column.min(line.len_chars()),
        };
        start + line.char_to_byte(chars)
    }

    pub fn position(self, text: &Rope, offset: usize) -> Position {
        let offset = text.char_to_byte(text.byte_to_char(offset.min(text.len_bytes())));
        let line = match self.is_indexed() {
            true => text.byte_to_line(offset),
            false => line_feeds(text).take_while(|&at| at < offset).count(),
        };
        let before = text.byte_slice(self.line_start(text, line).unwrap_or(offset)..offset);
        let column = match self.unit {
            Unit::Utf8 => before.len_bytes(),
            Unit::Utf16 => before.len_utf16_cu(),
            Unit::Utf32 => before.len_chars(),
        };
        Position { line, column }
    }

    /// `None` if the text has no such line.
    pub fn line_start(self, text: &Rope, line: usize) -> Option<usize> {
        match (self.is_indexed(), line) {
            (_, 0) => Some(0),
            (true, _) => (line < text.len_lines()).then(|| text.line_to_byte(line)),
            (false, _) => line_feeds(text).nth(line - 1).map(|at| at + 1),
        }
    }

    fn is_indexed(self) -> bool {
        self.breaks != LineBreaks::LineFeed { may_have_lone_cr: true }
    }

    fn without_ending(self, line: RopeSlice<'_>) -> RopeSlice<'_> {
        let strip = |end: usize, byte| end - usize::from(end > 0 && line.byte(end - 1) == byte);
        let end = strip(line.len_bytes(), b'\n');
        line.byte_slice(..if self.breaks == LineBreaks::Any { strip(end, b'\r') } else { end })
    }
}

fn line_feeds(text: &Rope) -> impl Iterator<Item = usize> {
    let mut next_chunk = 0;
    text.chunks().flat_map(move |chunk| {
        let start = next_chunk;
        next_chunk += chunk.len();
        memchr::memchr_iter(b'\n', chunk.as_bytes()).map(move |at| start + at)
    })
}
