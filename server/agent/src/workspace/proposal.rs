//! An edit that has not been made yet.

use std::iter::Sum;
use std::{fmt, io};

use tandem_media::notebook::{Notebook, is_notebook};
use tandem_model::{HIDDEN_KEY, without_keys};
use tandem_text::{ChangeSet, Overlap, diff, matching, printable};

use super::{File, Landed, Workspace, WriteError};

/// Changes against a known version of a file.
#[derive(Clone)]
pub struct Proposal {
    pub file: File,
    pub changes: ChangeSet,
    /// It replaces the whole text, so it cannot be rebased.
    pub is_whole: bool,
    /// For the model, after "Edited".
    pub remark: String,
}

pub struct Diff {
    pub text: String,
    pub size: Size,
}

/// Lines added and removed.
#[derive(Clone, Copy)]
pub struct Size(usize, usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} -{}", self.0, self.1)
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self(0, 0), |sum, size| Self(sum.0 + size.0, sum.1 + size.1))
    }
}

impl Proposal {
    pub fn new(file: File, changes: ChangeSet) -> Self {
        Self { file, changes, is_whole: false, remark: String::new() }
    }

    pub fn whole(file: File, text: &str) -> Self {
        let changes = matching::rewrite(file.text(), text);
        Self { is_whole: true, ..Self::new(file, changes) }
    }

    pub fn diff(&self, workspace: &Workspace) -> Diff {
        let label = workspace.label(&self.file.path).replace('\n', "\\n");
        let diff = diff::unified(self.file.text(), &self.changes.apply(self.file.text()), 3);
        let old = if self.file.exists() { &label } else { "/dev/null" };
        Diff {
            text: printable(&format!("--- {old}\n+++ {label}\n{}", diff.hunks)),
            size: Size(diff.added, diff.removed),
        }
    }

    /// Fails if the file cannot hold the new text, so that no one is asked in vain. For an open
    /// buffer, the editor chooses the encoding.
    pub fn check(&self) -> io::Result<()> {
        // The model is shown a notebook's cells, so an edit of its text can overlook the JSON.
        if is_notebook(&self.file.path)
            && let Err(cause) = Notebook::parse(&self.changes.apply(self.file.text()))
            && Notebook::parse(self.file.text()).is_ok()
        {
            let why = format!("the result would be no notebook, as {cause}. Use NotebookEdit");
            return Err(io::Error::other(why));
        }
        let marks = |text: &str| text.matches(HIDDEN_KEY).count();
        let before = self.file.text();
        if without_keys(before) != before && marks(&self.changes.apply(before)) > marks(before) {
            let why =
                format!("{HIDDEN_KEY} only stands for a key in it. Use Edit on the text around");
            return Err(io::Error::other(why));
        }
        let stored = self.file.stored.as_ref().filter(|stored| !stored.is_plain_utf8());
        if stored.is_some() && self.file.buffer.is_none() {
            self.encode(self.changes.apply(self.file.text()))?;
        }
        Ok(())
    }

    pub(super) fn encode(&self, text: String) -> io::Result<Vec<u8>> {
        match &self.file.stored {
            Some(stored) if !stored.is_plain_utf8() => {
                stored.encode(&text).map_err(io::Error::other)
            }
            _ => Ok(text.into_bytes()),
        }
    }

    /// The same changes against the text that another edit has left.
    pub fn after(self, other: &Landed) -> Result<Self, WriteError> {
        let mut rebased = self.rebase(other.proposal.file.clone())?;
        rebased.file.version = other.after.clone();
        match rebased.changes.rebase(&other.proposal.changes) {
            Ok(changes) => Ok(Self { changes, ..rebased }),
            Err(Overlap(place)) => Err(WriteError::Overlap(Box::new(rebased.file), place)),
        }
    }

    /// The same changes against `now`, a later version of the file.
    pub fn rebase(self, now: File) -> Result<Self, WriteError> {
        let since = now.version.changes_since(&self.file.version);
        if self.is_whole && !since.is_empty() {
            return Err(WriteError::Refused(
                "it has changed since you saw it. Read it again".into(),
            ));
        }
        match self.changes.rebase(&since) {
            Ok(changes) => Ok(Self { file: now, changes, ..self }),
            Err(Overlap(place)) => Err(WriteError::Overlap(Box::new(now), place)),
        }
    }
}
