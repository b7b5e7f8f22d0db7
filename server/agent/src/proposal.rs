//! A proposed edit while the person looks at it: whole, hunk by hunk, or changed by hand.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use tandem_text::{ChangeSet, Text, hunks, matching};

use crate::Answer;
use crate::workspace::{Landed, Proposal, Version, Workspace};

/// The undecided part of a proposal.
#[derive(Clone, Default)]
pub(crate) struct Offer {
    /// Rises when the texts that it is about change, which outdates any amendment under way.
    revision: u64,
    last_id: u64,
    files: Vec<Proposal>,
    /// In the order of the files and of their hunks.
    ids: Vec<Vec<u64>>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProposalView {
    pub revision: u64,
    pub files: Vec<ProposedFile>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProposedFile {
    pub path: String,
    pub before: String,
    pub after: String,
    pub hunks: Vec<ProposedHunk>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProposedHunk {
    pub id: u64,
    /// In the file as it is now.
    pub line: usize,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

pub(crate) fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

impl Offer {
    pub fn new(files: Vec<Proposal>) -> Self {
        let mut offer = Self { ids: vec![Vec::new(); files.len()], files, ..Self::default() };
        (0..offer.files.len()).for_each(|index| offer.number(index));
        offer
    }

    pub fn files(&self) -> &[Proposal] {
        &self.files
    }

    pub fn into_files(self) -> Vec<Proposal> {
        self.files
    }

    /// The file and line of each hunk.
    pub fn places(&self) -> Vec<(PathBuf, usize)> {
        let of_file = |edit: &Proposal| {
            let mut lines: Vec<_> =
                hunks(edit.file.text(), &edit.changes).iter().map(|h| h.line).collect();
            lines.resize(lines.len().max(1), 0);
            lines.into_iter().map(|line| (edit.file.path.clone(), line)).collect::<Vec<_>>()
        };
        self.files.iter().flat_map(of_file).collect()
    }

    pub fn admits(&self, answer: &Answer) -> Result<(), String> {
        let refusal = match answer {
            Answer::Hunk { id, .. } if self.find(*id).is_none() => {
                "That hunk is no longer pending."
            }
            Answer::Amended { revision, .. } if *revision != self.revision => {
                "The proposal has changed since. Make your change again."
            }
            Answer::Amended { path, .. } if self.file(path).is_none() => {
                "That file is not in the proposal."
            }
            _ => return Ok(()),
        };
        Err(refusal.to_owned())
    }

    /// Removes a hunk, and returns it as an edit of its own.
    pub fn take(&mut self, id: u64) -> Option<Proposal> {
        let (index, position) = self.find(id)?;
        let edit = &mut self.files[index];
        let mut parts = hunks(edit.file.text(), &edit.changes);
        let taken = Proposal::new(edit.file.clone(), parts.remove(position).changes);
        (edit.changes, edit.is_whole) = (ChangeSet::default(), false);
        parts.iter().for_each(|part| edit.changes.append(0, &part.changes));
        self.ids[index].remove(position);
        if parts.is_empty() {
            self.files.remove(index);
            self.ids.remove(index);
        }
        self.revision += 1;
        Some(taken)
    }

    /// Moves the other hunks of a file past one that has been applied. If typing is in their way
    /// they stay as they were, and applying them will say so.
    pub fn move_past(&mut self, landed: &Landed) {
        let Some(index) = self.file(&landed.proposal.file.path) else { return };
        if let Ok(moved) = self.files[index].clone().after(landed) {
            self.files[index] = moved;
        }
        if hunks(self.files[index].file.text(), &self.files[index].changes).len()
            != self.ids[index].len()
        {
            self.number(index);
        }
    }

    /// Returns whether that changed anything.
    pub fn amend(&mut self, path: &Path, text: &str) -> bool {
        let Some(index) = self.file(path) else { return false };
        let edit = &mut self.files[index];
        let (before, changes) = (edit.file.text(), matching::rewrite(edit.file.text(), text));
        if changes.apply(before) == edit.changes.apply(before) {
            return false;
        }
        (edit.changes, edit.is_whole) = (changes, false);
        self.number(index);
        true
    }

    pub fn view(&self, workspace: &Workspace) -> ProposalView {
        let show = |(edit, ids): (&Proposal, &Vec<u64>)| {
            let (base, before) = (&edit.file.version, edit.file.text());
            let now =
                workspace.buffers.at(&edit.file.path).map_or(base.clone(), |b| Version::of(&b));
            let typed = now.changes_since(base);
            let (mut at, mut line) = (0, 0);
            let mut line_at = |offset| {
                line += now.text.line_feeds(std::mem::replace(&mut at, offset)..offset);
                line
            };
            let hunks =
                hunks(before, &edit.changes).into_iter().zip(ids).map(|(hunk, &id)| ProposedHunk {
                    id,
                    line: line_at(typed.map(hunk.span.start)),
                    old: lines(&before[hunk.span]),
                    new: lines(&hunk.replacement),
                });
            ProposedFile {
                path: edit.file.path.to_string_lossy().into_owned(),
                before: before.to_owned(),
                after: edit.changes.apply(before),
                hunks: hunks.collect(),
            }
        };
        ProposalView {
            revision: self.revision,
            files: self.files.iter().zip(&self.ids).map(show).collect(),
        }
    }

    fn number(&mut self, index: usize) {
        let count = hunks(self.files[index].file.text(), &self.files[index].changes).len() as u64;
        self.ids[index] = (self.last_id + 1..=self.last_id + count).collect();
        self.last_id += count;
    }

    fn file(&self, path: &Path) -> Option<usize> {
        self.files.iter().position(|edit| edit.file.path == path)
    }

    fn find(&self, id: u64) -> Option<(usize, usize)> {
        let within =
            |(index, ids): (usize, &Vec<u64>)| Some((index, ids.iter().position(|i| *i == id)?));
        self.ids.iter().enumerate().find_map(within)
    }
}
