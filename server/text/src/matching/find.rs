//! Finds the places where a text stands. What is looked for has LF line endings.

use std::ops::Range;

use super::style::{BLANKS, split_ending, straighten};

/// With `apart`, a place never overlaps the one before it.
pub fn exact(text: &str, wanted: &str, apart: bool) -> Vec<Range<usize>> {
    if !text.contains('\r') || !wanted.contains('\n') {
        return occurrences(text, wanted, apart).take(super::MOST_PLACES + 1).collect();
    }
    Folded::new(text, |line| line, |c| c).find(text, wanted, apart)
}

/// Places that match but for the blanks around each line and the shape of quotes.
pub fn loose(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let fold = |text| Folded::new(text, |line| line.trim_matches(BLANKS), straighten);
    let core = fold(wanted).text;
    if core.trim().is_empty() {
        return Vec::new();
    }
    let first = wanted.split('\n').next().unwrap_or_default();
    let last = wanted.rsplit('\n').next().unwrap_or_default();
    // Blanks at either end of `wanted` can only stand for blanks at the edge of a line.
    let widen = |mut at: Range<usize>| {
        if first.starts_with(BLANKS) && !first.trim().is_empty() {
            let before = text[..at.start].trim_end_matches(BLANKS);
            (before.is_empty() || before.ends_with('\n')).then_some(())?;
            at.start = before.len();
        }
        if last.ends_with(BLANKS) {
            let after = text[at.end..].trim_start_matches(BLANKS);
            let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
            (ends_line || last.trim().is_empty()).then_some(())?;
            at.end = text.len() - after.len();
        }
        Some(at)
    };
    fold(text).find(text, &core, false).into_iter().filter_map(widen).collect()
}

fn occurrences(text: &str, wanted: &str, apart: bool) -> impl Iterator<Item = Range<usize>> {
    let finder = memchr::memmem::Finder::new(wanted);
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + finder.find(text.as_bytes().get(from..)?)?;
        from = start + if apart { wanted.len() } else { 1 };
        (!wanted.is_empty()).then_some(start..start + wanted.len())
    })
}

/// A text with some differences taken out, and the way back to the original.
struct Folded {
    text: String,
    /// For each byte, where its character starts in the original.
    origins: Vec<usize>,
}

impl Folded {
    fn new(original: &str, trim: fn(&str) -> &str, fold: fn(char) -> char) -> Self {
        let mut folded = Self { text: String::new(), origins: Vec::new() };
        let mut start = 0;
        for line in original.split_inclusive('\n') {
            let content = split_ending(line).0;
            let kept = trim(content);
            let kept_start = start + content.find(kept).unwrap_or(0);
            for (at, c) in kept.char_indices() {
                folded.push(fold(c), kept_start + at);
            }
            if line.ends_with('\n') {
                folded.push('\n', start + content.len());
            }
            start += line.len();
        }
        folded
    }

    fn push(&mut self, c: char, origin: usize) {
        self.text.push(c);
        self.origins.resize(self.text.len(), origin);
    }

    fn find(&self, original: &str, wanted: &str, apart: bool) -> Vec<Range<usize>> {
        let unfold = |at: Range<usize>| {
            let last = self.origins[at.end - 1];
            let end = match original[last..].starts_with("\r\n") {
                true => last + 2,
                false => original.ceil_char_boundary(last + 1),
            };
            self.origins[at.start]..end
        };
        occurrences(&self.text, wanted, apart).map(unfold).collect()
    }
}
