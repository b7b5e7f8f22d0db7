//! Text as the agent needs it: change sets, positions, edit matching, diffs and file encodings.
//!
//! Pure: no I/O, and no other Tandem crate. Offsets are bytes of UTF-8.

mod change;
pub mod diff;
mod encoding;
mod hunk;
mod marks;
pub mod matching;
mod position;

pub use change::{Change, ChangeSet, Overlap};
pub use encoding::{EncodingError, Stored};
pub use hunk::{Hunk, hunks};
pub use marks::{MarkedHunk, Marks, Pick};
pub use position::{Coordinates, LineBreaks, Position, Unit};
pub use ropey::Rope;

/// The line, counted from 0, that holds `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// Whether two texts are the same but for what editors hide or add when they load and save: the
/// kind of line ending, and the last one.
pub fn same_lines(a: &Rope, b: &Rope) -> bool {
    fn significant(text: &Rope) -> impl Iterator<Item = u8> {
        let ends_line = text.len_bytes() > 0 && text.byte(text.len_bytes() - 1) == b'\n';
        text.bytes().take(text.len_bytes() - usize::from(ends_line)).filter(|&byte| byte != b'\r')
    }
    let slack = a.len_lines().max(b.len_lines()) + 1;
    a.len_bytes().abs_diff(b.len_bytes()) <= slack && (a == b || significant(a).eq(significant(b)))
}

/// `text` cut to at most `limit` bytes on a character boundary, with an ellipsis if it was cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))])
}

pub fn first_line(text: &str, limit: usize) -> String {
    shorten(text.trim_start().lines().next().unwrap_or_default(), limit)
}

/// `text` with the characters that could drive a terminal or reorder what is shown spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
