//! Numbered lines of a text, within a size budget.

use std::fmt::Write;
use std::ops::Range;

const MOST_LINES: usize = 2000;
const MOST_BYTES: usize = 60_000;
/// Longer lines are cut, unless one is asked for alone.
const LONGEST_LINE: usize = 2000;

pub struct Page {
    pub text: String,
    /// The lines on the page, counted from 0.
    pub lines: Range<usize>,
    /// Those of them that are not cut.
    pub whole_lines: Vec<Range<usize>>,
    pub total: usize,
}

impl Page {
    /// With no `wanted` lines, as much as fits from the start.
    pub fn of(text: &str, wanted: Option<Range<usize>>) -> Self {
        Self::within(text, wanted, MOST_BYTES)
    }

    pub fn within(text: &str, wanted: Option<Range<usize>>, bytes: usize) -> Self {
        let bytes = bytes.min(MOST_BYTES);
        let total = text.lines().count();
        let wanted = wanted.unwrap_or(0..usize::MAX);
        let longest = if wanted.len() == 1 { bytes } else { LONGEST_LINE.min(bytes) };
        let start = wanted.start.min(total);
        let mut page =
            Self { text: String::new(), lines: start..start, whole_lines: Vec::new(), total };
        for (index, line) in text.lines().enumerate().skip(start).take(wanted.len().min(MOST_LINES))
        {
            let shown = &line[..line.floor_char_boundary(longest)];
            if !page.lines.is_empty() && page.text.len() + shown.len() > bytes {
                break;
            }
            let _ = write!(page.text, "{}\t{shown}", index + 1);
            match page.whole_lines.last_mut() {
                _ if shown.len() < line.len() => {
                    let _ = write!(page.text, "[… {} more bytes]", line.len() - shown.len());
                }
                Some(run) if run.end == index => run.end += 1,
                _ => page.whole_lines.push(index..index + 1),
            }
            page.text.push('\n');
            page.lines.end += 1;
        }
        if page.lines.end < total.min(wanted.end) {
            let next = page.lines.end + 1;
            let _ = write!(page.text, "({total} lines in all. Read on with offset {next}.)");
        }
        page.text.truncate(page.text.trim_end_matches('\n').len());
        page
    }
}
