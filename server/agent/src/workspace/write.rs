//! The one write path: rebase over what has changed, then edit the buffer or the disk.

use std::io;
use std::ops::Range;
use std::time::Duration;

use tandem_text::{ChangeSet, Overlap, diff, line_of, matching, printable};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::document::Document;
use super::{File, Snapshot, Standing, Version, Workspace};
use crate::ports::Editor;
use crate::tools::page::Page;

/// How long an edit that keeps being stale is sent again. The editor's own prompts do not count.
const RESEND_LIMIT: Duration = Duration::from_secs(10);
/// An answer this slow waited for the person.
const PROMPT_TIME: Duration = Duration::from_secs(1);
const CONFIRM_LIMIT: Duration = Duration::from_secs(3);
/// Longer than editors hold back their changes.
const SETTLE_TIME: Duration = Duration::from_millis(400);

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
    /// Such as `+2 -1`.
    pub summary: String,
}

pub enum WriteError {
    /// The file as it is now, and the place where it changed.
    Overlap(Box<File>, Range<usize>),
    Unconfirmed,
    Refused(String),
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

/// Called with a file's bytes, if it has any, before the disk is written.
type Checkpoint<'a> = &'a (dyn Fn(Option<&[u8]>) -> io::Result<()> + Sync);

impl WriteError {
    /// For the model.
    pub fn advice(&self, label: &str) -> String {
        match self {
            Self::Overlap(file, place) => {
                let (first, last) =
                    (line_of(file.text(), place.start), line_of(file.text(), place.end));
                format!(
                    "Not applied: that part of {label} was changed meanwhile, and the person's text \
                     stands. It now reads:\n{}",
                    Page::of(file.text(), Some(first.saturating_sub(3)..last + 4)).text
                )
            }
            Self::Unconfirmed => format!(
                "The edit to {label} is unconfirmed: the editor was sent it, but has not shown it. \
                 Read the file before you try again."
            ),
            Self::Refused(cause) => format!("{label} was not changed: {cause}."),
        }
    }
}

impl Proposal {
    pub fn whole(file: File, text: &str) -> Self {
        let changes = matching::rewrite(file.text(), text);
        Self { file, changes, is_whole: true, remark: String::new() }
    }

    pub fn diff(&self, workspace: &Workspace) -> Diff {
        let label = workspace.label(&self.file.path);
        let diff = diff::unified(self.file.text(), &self.changes.apply(self.file.text()), 3);
        let old = if self.file.exists() { &label } else { "/dev/null" };
        Diff {
            text: printable(&format!("--- {old}\n+++ {label}\n{}", diff.hunks)),
            summary: format!("+{} -{}", diff.added, diff.removed),
        }
    }

    /// Fails if the file cannot hold the new text, so that no one is asked in vain. For an open
    /// buffer, the editor chooses the encoding.
    pub fn check(&self) -> io::Result<()> {
        if self.file.buffer.is_some() { Ok(()) } else { self.bytes().map(drop) }
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        let text = self.changes.apply(self.file.text());
        match &self.file.stored {
            Some(stored) => stored.encode(&text).map_err(io::Error::other),
            None => Ok(text.into_bytes()),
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

impl Workspace {
    /// Returns the proposal as it was applied, and the text that it left.
    pub(crate) async fn write(
        &self,
        mut proposal: Proposal,
        checkpoint: Checkpoint<'_>,
        cancel: &CancellationToken,
    ) -> Result<(Proposal, Version), WriteError> {
        let path = proposal.file.path.clone();
        let mut deadline = Instant::now() + RESEND_LIMIT;
        while Instant::now() < deadline && !cancel.is_cancelled() {
            if self.resolve(&path)? != path {
                return Err(WriteError::Refused("its path now leads somewhere else".into()));
            }
            proposal = proposal.rebase(self.read(&path).await?)?;
            let landed = match (proposal.file.buffer.clone(), &self.editor) {
                (Some((buffer, Standing::Stale)), _) if proposal.file.exists() => {
                    cancel.run_until_cancelled(self.refresh(&buffer)).await.transpose()?;
                    None
                }
                (Some((buffer, standing)), Some(editor)) => {
                    let mut changes = proposal.changes.clone();
                    if standing == Standing::Stale {
                        self.buffers.with(&buffer.id, Document::revive);
                        changes = diff::changes(&String::from(&buffer.text), &changes.apply(""));
                    }
                    let send = self.send(editor.as_ref(), &buffer, &changes, &mut deadline);
                    let sent = cancel.run_until_cancelled(send).await;
                    let sent = sent.unwrap_or(Err(WriteError::Unconfirmed));
                    self.buffers.with(&buffer.id, |document| match &mut document.sent {
                        Some(edit) if matches!(sent, Err(WriteError::Unconfirmed)) => {
                            edit.is_late = true
                        }
                        edit => *edit = None,
                    });
                    sent?.map(|buffer| Version::of(&buffer))
                }
                _ => {
                    let bytes = proposal.bytes()?;
                    checkpoint(proposal.file.stored.as_ref().map(|stored| stored.bytes()))?;
                    self.disk.write(&path, bytes).await?;
                    Some(Version::plain(&proposal.changes.apply(proposal.file.text())))
                }
            };
            if let Some(after) = landed {
                return Ok((proposal, after));
            }
        }
        Err(WriteError::Refused(match cancel.is_cancelled() {
            true => "the person cancelled".into(),
            false => "its buffer kept changing for 10 s. Try again later".into(),
        }))
    }

    /// Returns the buffer as the edit left it, or `None` if the edit was stale and did nothing.
    async fn send(
        &self,
        editor: &dyn Editor,
        buffer: &Snapshot,
        changes: &ChangeSet,
        deadline: &mut Instant,
    ) -> Result<Option<Snapshot>, WriteError> {
        let expecting = self.buffers.with(&buffer.id, |document| {
            document.now.is_same_revision(buffer).then(|| document.expect(changes))
        });
        if expecting.flatten().is_none() {
            return Ok(None);
        }
        if changes.is_empty() {
            return Ok(Some(buffer.clone()));
        }
        let asked = Instant::now();
        let answer = editor.apply(buffer, changes).await;
        if asked.elapsed() > PROMPT_TIME {
            *deadline += asked.elapsed();
        }
        let landed =
            || self.buffers.with(&buffer.id, |d| d.sent.as_ref()?.landed.clone()).flatten();
        let moved = || self.buffers.get(&buffer.id).is_none_or(|now| !now.is_same_revision(buffer));
        let patience = if answer.is_ok() { CONFIRM_LIMIT } else { SETTLE_TIME };
        let has_moved =
            timeout(patience, self.buffers.until(|| moved().then_some(()))).await.is_ok();
        match answer {
            // Neovim says yes to a stale edit and skips it, so what moved may be only typing.
            Ok(()) if has_moved => Ok(timeout(SETTLE_TIME, self.buffers.until(landed)).await.ok()),
            Ok(()) => Err(WriteError::Unconfirmed),
            Err(_) if has_moved => Ok(landed()),
            Err(reason) => {
                Err(WriteError::Refused(format!("the editor refused the edit ({reason})")))
            }
        }
    }
}
