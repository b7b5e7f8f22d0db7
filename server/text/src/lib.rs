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
mod showing;
mod text;

use std::borrow::Cow;

pub use change::{Change, ChangeSet, Overlap};
pub use encoding::{EncodingError, Stored};
pub use hunk::{Hunk, hunks};
pub use marks::{MarkedHunk, Marks, Pick};
pub use position::{Coordinates, LineBreaks, Position, Unit};
pub use ropey::Rope;
pub use showing::{drives_display, printable, revealed};
pub use text::{Text, same_lines};

/// The line, counted from 0, that holds `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// `text` with each CRLF as LF.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// The same for a lone CR too, which ends a line in Markdown.
pub fn with_only_line_feeds(text: &str) -> String {
    with_line_feeds(text).replace('\r', "\n")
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

/// `text` with each run of white space as one space, and none at its ends.
pub fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A Markdown code block that nothing in `text` can end.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
