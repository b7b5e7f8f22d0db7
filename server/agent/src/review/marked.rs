//! One file's marks, and the text that they are about.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tandem_text::{Marks, Text, diff};

use super::{FileChanges, Unreviewed};
use crate::proposal::lines;
use crate::workspace::{Snapshot, Version};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredReview {
    pub path: PathBuf,
    /// The text that the marks are about.
    pub(super) text: Arc<str>,
    pub(super) marks: Marks,
    created: bool,
    prompts: BTreeMap<u64, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    leads: BTreeMap<u64, u64>,
    /// When it was stored, in milliseconds. Another Tandem may have stored a later one.
    pub(super) stored_at: u64,
}

#[derive(Clone, Default)]
pub struct Marked {
    /// `None` while there are no marks.
    basis: Option<Basis>,
    pub marks: Marks,
    pub created: bool,
    pub prompts: BTreeMap<u64, String>,
    /// For the turns of agents, the person's turn that they worked in.
    pub leads: BTreeMap<u64, u64>,
    pub stored_at: u64,
    pub shown: Option<FileChanges>,
    pub is_stored: bool,
    /// The person knows that the latest change cannot be stored just now.
    pub is_warned_of: bool,
    /// As they were before each undo that can be taken back, the latest last.
    pub undone: Vec<Option<StoredReview>>,
    /// As it was loaded, until that has been seen to fit. After a crash the edits may be in a
    /// buffer that the editor has yet to tell of.
    pub unconfirmed: Option<StoredReview>,
    /// Another Tandem's, stored while the buffer here was unsaved. A reload brings their text.
    pub elsewhere: Option<StoredReview>,
}

#[derive(Clone)]
enum Basis {
    Text(Version),
    /// With the stamp that its file had when the two were last compared.
    Buffer(Snapshot, Option<u64>),
}

impl Marked {
    pub fn load(&mut self, review: StoredReview) {
        self.adopt(review.clone());
        (self.unconfirmed, self.elsewhere, self.is_stored) = (Some(review), None, true);
        self.undone.clear();
    }

    /// An edit or a verdict has changed the marks.
    pub fn note_change(&mut self) {
        (self.is_stored, self.unconfirmed, self.elsewhere) = (false, None, None);
        self.is_warned_of = false;
        self.undone.clear();
    }

    pub fn redo(&mut self) {
        if let Some(review) = self.undone.pop().flatten() {
            self.adopt(StoredReview { stored_at: self.stored_at, ..review });
            (self.is_stored, self.unconfirmed) = (false, None);
        }
    }

    pub fn lead_of(&self, turn: u64) -> u64 {
        self.leads.get(&turn).copied().unwrap_or(turn)
    }

    fn adopt(&mut self, review: StoredReview) {
        self.move_to(Version::plain(&review.text));
        (self.marks, self.created) = (review.marks, review.created);
        (self.prompts, self.leads) = (review.prompts, review.leads);
        self.stored_at = review.stored_at;
    }

    /// `None` if there is nothing to store.
    pub fn stored(&self, path: &Path) -> Option<StoredReview> {
        (!self.marks.is_empty()).then(|| StoredReview {
            path: path.to_owned(),
            text: self.version().text,
            marks: self.marks.clone(),
            created: self.created,
            prompts: self.prompts.clone(),
            leads: self.leads.clone(),
            stored_at: self.stored_at,
        })
    }

    /// The text that the marks are about.
    pub fn version(&self) -> Version {
        match &self.basis {
            Some(Basis::Text(version)) => version.clone(),
            Some(Basis::Buffer(buffer, _)) => Version::of(buffer),
            None => Version::plain(""),
        }
    }

    pub fn move_to(&mut self, version: Version) {
        self.basis = Some(Basis::Text(version));
    }

    /// Returns whether there were marks, and their text has changed.
    pub fn follow(&mut self, now: &Version) -> bool {
        if let Some(loaded) =
            self.unconfirmed.take_if(|loaded| now.is_of_buffer() || loaded.text == now.text)
        {
            self.adopt(loaded);
        }
        if let Some(theirs) = self.elsewhere.take_if(|theirs| theirs.text == now.text) {
            self.adopt(theirs);
        }
        let is_there = matches!(&self.basis, Some(Basis::Buffer(buffer, _)) if now.is(buffer));
        let then = (!is_there && !self.marks.is_empty()).then(|| self.version());
        let then = then.filter(|then| then.text != now.text);
        if let Some(then) = &then {
            self.marks.follow(&*then.text, &now.changes_since(then), &now.text);
        }
        self.move_to(now.clone());
        then.is_some()
    }

    /// The marks are about `buffer`, and can follow typing in it while its file keeps this stamp.
    pub fn attach(&mut self, buffer: &Snapshot, stamp: Option<u64>) {
        self.basis = Some(Basis::Buffer(buffer.clone(), stamp));
    }

    /// Reads no more of the buffer than the marks and the typing cover. `None` if it cannot.
    pub fn follow_typing(&mut self, now: &Snapshot, stamp: Option<u64>) -> Option<()> {
        let Some(Basis::Buffer(then, compared)) = &self.basis else { return None };
        let typed = now.changes_since(then).filter(|_| *compared == stamp)?;
        if !now.is_same_revision(then) && now.text != then.text {
            self.marks.follow(then, &diff::narrowed(then, &typed), now);
        }
        self.attach(now, stamp);
        Some(())
    }

    /// Whether the file's buffer has changed, opened or closed since the marks followed it.
    pub fn is_behind(&self, now: Option<&Snapshot>) -> bool {
        match (&self.basis, now) {
            (Some(Basis::Buffer(then, _)), now) => {
                now.is_none_or(|now| !now.is_same_revision(then))
            }
            (Some(Basis::Text(then)), now) => now.map_or(then.is_of_buffer(), |now| !then.is(now)),
            (None, _) => false,
        }
    }

    pub fn is_watched(&self) -> bool {
        self.shown.is_some() || self.unconfirmed.is_some()
    }

    /// It has marks, was last shown with some, or may get them back.
    pub fn is_open(&self) -> bool {
        !self.marks.is_empty() || self.is_watched()
    }

    /// Lets go of a text that has been reviewed, and of all the typing since.
    pub fn tidy(&mut self) {
        if !self.is_open() {
            self.basis = None;
        }
    }

    pub fn hunks(&self, text: &(impl Text + ?Sized)) -> Vec<Unreviewed> {
        let hunks = self.marks.hunks(text).into_iter().map(|hunk| Unreviewed {
            id: hunk.id,
            line: hunk.revert.line,
            old: lines(&hunk.revert.replacement),
            new: lines(&text.part(hunk.revert.span)),
            turn: hunk.turn,
            prompt: self.prompts.get(&hunk.turn).cloned().unwrap_or_default(),
        });
        hunks.collect()
    }
}
