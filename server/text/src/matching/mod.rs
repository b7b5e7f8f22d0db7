//! Turns "replace this text with that" into changes, in the file's own style.

mod closest;
mod find;
mod style;

use std::ops::Range;

use crate::{ChangeSet, Hunk, Text, diff, hunks, line_of, with_line_feeds};
use style::{Indentation, last_ending, restyle};

pub const MOST_PLACES: usize = 100_000;
/// At all places together, in bytes.
pub const MOST_INSERTED: usize = 8 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub changes: ChangeSet,
    pub places: usize,
    /// The match differed in indentation style, trailing spaces or curly quotes.
    pub loose: bool,
}

/// Why nothing was replaced. Lines count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Miss {
    Absent { closest: Option<Range<usize>> },
    Ambiguous { lines: Vec<usize> },
    TooManyPlaces,
    TooMuchText,
}

/// Replaces the one place where `old` stands, or with `all` every place.
///
/// Line endings never count, because the model does not see them. Only if `old` is absent may one
/// unique place differ from it in indentation style, trailing spaces or curly quotes.
pub fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<Replacement, Miss> {
    let (old, new) = (with_line_feeds(old), with_line_feeds(new));
    let mut places: Vec<_> =
        find::exact(text, &old, all).into_iter().map(|at| (at, &Indentation::Same)).collect();
    let loose = places.is_empty();
    let styles = if loose { Indentation::candidates(text, &old, &new) } else { Vec::new() };
    if loose {
        let fits = |at: Range<usize>| {
            let indentation =
                styles.iter().find(|style| style.explains(&text[at.clone()], &old))?;
            Some((at, indentation))
        };
        places = find::loose(text, &old).into_iter().filter_map(fits).collect();
    }
    if places.is_empty() {
        return Err(Miss::Absent { closest: closest::lines(text, &old) });
    }
    if places.len() > MOST_PLACES {
        return Err(Miss::TooManyPlaces);
    }
    if places.len() > 1 && (loose || !all) {
        let lines = places.iter().scan((0, 0), |(from, line), (at, _)| {
            *line += line_of(&text[*from..], at.start - *from);
            *from = at.start;
            Some(*line)
        });
        return Err(Miss::Ambiguous { lines: lines.collect() });
    }
    if places.len().saturating_mul(new.len()) > MOST_INSERTED {
        return Err(Miss::TooMuchText);
    }
    let (mut whole, mut changes) = (ChangeSet::default(), ChangeSet::default());
    // A minified file is one long line with many places, so each line's end is looked for once.
    let (mut line_end, mut ending) = (0, "");
    for (at, indentation) in &places {
        if line_end <= at.end {
            line_end = text.line_end(at.end);
            ending = last_ending(&text[..line_end]);
        }
        whole.push(at.clone(), &restyle(&text[at.clone()], &old, &new, indentation, ending));
    }
    for Hunk { span, replacement, .. } in hunks(text, &whole) {
        changes.append(span.start, &diff::changes(&text[span.clone()], &replacement));
    }
    Ok(Replacement { changes, places: places.len(), loose })
}

/// The changes that make `new` the whole text, with the line endings that the text has.
pub fn rewrite(text: &str, new: &str) -> ChangeSet {
    // A file keeps the byte-order mark that it has, or has not. Only a new one can be given one.
    let new = new.strip_prefix('\u{feff}').filter(|_| !text.is_empty()).unwrap_or(new);
    if !text.contains('\n') {
        return diff::changes(text, new);
    }
    let new = with_line_feeds(new);
    if !text.contains('\r') {
        return diff::changes(text, &new);
    }
    let old = with_line_feeds(text);
    diff::changes(text, &restyle(text, &old, &new, &Indentation::Same, last_ending(text)))
}
