//! Edit matching, and files in any encoding.

use tandem_text::matching::{MOST_INSERTED, MOST_PLACES, Miss, replace, rewrite};
use tandem_text::{Stored, with_line_feeds};

pub fn edits([text, old, new]: [&str; 3]) {
    let [folded, wanted, given] = [text, old, new].map(with_line_feeds);
    // A lone CR can join an LF that an edit brings next to it.
    let is_plain = ![&folded, &wanted, &given].iter().any(|text| text.contains('\r'));
    for all in [false, true] {
        match replace(text, old, new, all) {
            Ok(found) => {
                let edited = found.changes.apply(text);
                assert_eq!(found.changes.invert(text).apply(&edited), text);
                if found.places == 1 {
                    assert_keeps_other_lines(text, &edited, old.split('\n').count());
                }
                if is_plain && found.loose {
                    assert_replaces_the_words(text, old, new, &edited);
                } else if is_plain {
                    assert_eq!(with_line_feeds(&edited), folded.replace(&*wanted, &given));
                }
                let same = replace(text, old, old, all).map(|same| same.changes.apply(text));
                assert_eq!(same.as_deref().unwrap_or(text), text, "no change changed something");
            }
            Err(Miss::Absent { closest }) => {
                assert!(!is_plain || old.is_empty() || !folded.contains(&*wanted));
                assert!(closest.is_none_or(|lines| lines.end <= text.lines().count()));
            }
            Err(Miss::Ambiguous { lines }) => assert!(lines.len() > 1 && lines.is_sorted()),
            Err(Miss::TooManyPlaces) => assert!(text.len() > MOST_PLACES),
            Err(Miss::TooMuchText) => assert!(text.len() * new.len() > MOST_INSERTED),
        }
    }
    let rewritten = rewrite(text, new).apply(text);
    if is_plain && !new.starts_with('\u{feff}') {
        assert_eq!(with_line_feeds(&rewritten), given);
    }
}

/// All but `count` lines in a row keep their bytes.
fn assert_keeps_other_lines(text: &str, edited: &str, count: usize) {
    let [before, after] = [text, edited].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let (mut rest, mut tail) = (edited, 0);
    while let Some(line) = before.iter().rev().nth(tail)
        && let Some(shorter) = rest.strip_suffix(line)
    {
        (rest, tail) = (shorter, tail + 1);
    }
    assert!(head + count + tail >= before.len(), "{text:?} became {edited:?}");
}

/// But for blanks and the shape of quotes, a loose match does what an exact one would.
fn assert_replaces_the_words(text: &str, old: &str, new: &str, edited: &str) {
    let [text, old, new, edited] = [text, old, new, edited].map(|text| {
        text.replace([' ', '\t', '\r'], "").replace(['‘', '’'], "'").replace(['“', '”'], "\"")
    });
    let is_place = |at: usize| {
        text[at..]
            .strip_prefix(&old)
            .is_some_and(|rest| edited == [&text[..at], &new, rest].concat())
    };
    assert!(text.char_indices().any(|(at, _)| is_place(at)), "{text:?} became {edited:?}");
}

pub fn encodings(bytes: &[u8]) {
    let Ok(stored) = Stored::decode(bytes.to_vec()) else { return };
    assert_eq!(stored.encode(stored.text()).as_deref(), Ok(bytes));
    if let Ok(longer) = stored.encode(&format!("{}more\n", stored.text())) {
        assert!(longer.starts_with(bytes), "{bytes:?} became {longer:?}");
    }
}
