//! Works out what a file would hold without some of its changes.

use tandem_text::{Change, ChangeSet, Stored, diff, hunks, matching, same_lines, with_line_feeds};

/// What a file holds. `None` stands for no file.
pub type State = Option<Body>;

#[derive(Debug, Clone)]
pub struct Body {
    /// Unknown for a buffer, and after a merge.
    pub bytes: Option<Vec<u8>>,
    /// Only if it did not come from the bytes, which are seldom in need of decoding.
    text: Option<String>,
    pub mode: Option<u32>,
}

impl Body {
    pub fn of_bytes(bytes: Vec<u8>, mode: Option<u32>) -> Self {
        Self { bytes: Some(bytes), text: None, mode }
    }

    /// With LF line endings, since editors and files disagree on those. `None` for a binary file.
    pub fn text(&self) -> Option<String> {
        let decoded = || Some(with_line_feeds(self.stored()?.text()).into());
        self.text.clone().or_else(decoded)
    }

    fn stored(&self) -> Option<Stored> {
        Stored::decode(self.bytes.clone()?).ok()
    }

    /// Gives a bare text the encoding, line endings and mode of `model`.
    pub fn store_like(&mut self, model: &Self) {
        if let (None, Some(text)) = (&self.bytes, &self.text)
            && let Some(stored) = model.stored()
        {
            // An editor may have shown a last line ending that the file does not have.
            let is_unended = !stored.text().is_empty() && !stored.text().ends_with('\n');
            let text = text.strip_suffix('\n').filter(|_| is_unended).unwrap_or(text);
            self.bytes =
                stored.encode(&matching::rewrite(stored.text(), text).apply(stored.text())).ok();
            self.mode = model.mode;
        }
    }

    pub fn of_text(text: &str) -> Self {
        Self { bytes: None, text: Some(with_line_feeds(text).into()), mode: None }
    }
}

pub fn is_same(a: &State, b: &State) -> bool {
    match (a, b) {
        (Some(Body { bytes: Some(a), .. }), Some(Body { bytes: Some(b), .. })) => a == b,
        (Some(a), Some(b)) => a.text().zip(b.text()).is_some_and(|(a, b)| same_lines(&*a, &*b)),
        _ => a.is_none() && b.is_none(),
    }
}

/// `now` without the change from `before` to `after`, and whether later changes were in the way of
/// some of it. Those parts stay as they are.
pub fn without(now: State, before: State, after: &State) -> (State, bool) {
    if is_same(&now, after) {
        return (before, false);
    }
    if is_same(&now, &before) {
        return (now, false);
    }
    let text = |state: &State| state.as_ref()?.text();
    let (Some(now_text), Some(before_text), Some(after_text)) =
        (text(&now), text(&before), text(after))
    else {
        return (now, true);
    };
    let later = diff::changes(&after_text, &now_text);
    let is_in_later = |change: &Change| {
        let found = later.changes().binary_search_by_key(&change.range.start, |c| c.range.start);
        found.is_ok_and(|index| later.changes()[index] == *change)
    };
    let (mut undo, mut overlaps) = (ChangeSet::default(), false);
    for hunk in hunks(&*after_text, &diff::changes(&after_text, &before_text)) {
        match hunk.changes.rebase(&later) {
            Ok(moved) => undo.append(0, &moved),
            // No clash if it has been reverted already.
            Err(_) => overlaps |= !hunk.changes.changes().iter().all(is_in_later),
        }
    }
    (if undo.is_empty() { now } else { Some(Body::of_text(&undo.apply(&now_text))) }, overlaps)
}
