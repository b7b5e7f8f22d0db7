//! The one write path: rebase over what has changed, then edit the buffer or the disk.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use tandem_text::{ChangeSet, diff, line_of};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::document::Document;
use super::{File, Proposal, Snapshot, Standing, Version, Workspace};
use crate::ports::Editor;
use crate::tools::page::Page;

/// How long an edit that keeps being stale is sent again. The editor's own prompts do not count.
const RESEND_LIMIT: Duration = Duration::from_secs(10);
/// An answer this slow waited for the person.
const PROMPT_TIME: Duration = Duration::from_secs(1);
const OVERLAP_RETRIES: usize = 20;
const CONFIRM_LIMIT: Duration = Duration::from_secs(3);
/// Longer than editors hold back their changes.
const SETTLE_TIME: Duration = Duration::from_millis(400);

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

/// Called with a file's bytes, if it has any, and its new ones, before the disk is written.
type Checkpoint<'a> = &'a (dyn Fn(Option<&[u8]>, &[u8]) -> io::Result<()> + Sync);

/// The sole right to write one file, and to note who wrote what in it.
pub struct Held {
    _guard: OwnedMutexGuard<()>,
}

pub struct Landed {
    /// As it was applied, after any rebasing.
    pub proposal: Proposal,
    pub after: Version,
}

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

impl Workspace {
    pub(crate) async fn hold(&self, path: &Path) -> Held {
        let writer = self.writers.entry(path.to_owned()).or_default().clone();
        Held { _guard: writer.lock_owned().await }
    }

    /// For edits that can be worked out anew whenever the person's typing gets in the way. `None`
    /// means that there was nothing to do.
    pub(crate) async fn retry_edit(
        &self,
        held: &Held,
        path: &Path,
        mut edit: impl FnMut(&File) -> ChangeSet + Send,
    ) -> Result<Option<Landed>, String> {
        let attempts = async {
            for _ in 0..OVERLAP_RETRIES {
                let file = self.read(path).await?;
                let changes = edit(&file);
                if changes.is_empty() {
                    return Ok(None);
                }
                let proposal = Proposal::new(file, changes);
                match self.write(held, proposal, &|_, _| Ok(()), &CancellationToken::new()).await {
                    Err(WriteError::Overlap(..)) => {}
                    outcome => return outcome.map(Some),
                }
            }
            Err(WriteError::Refused("it is being typed in at that very place".into()))
        };
        attempts.await.map_err(|error| error.advice(&self.label(path)))
    }

    /// Replaces a closed file's bytes, or with `None` deletes a file that has no unsaved text.
    pub(crate) async fn replace(
        &self,
        _: &Held,
        path: &Path,
        bytes: Option<Vec<u8>>,
    ) -> io::Result<()> {
        if self.resolve(path)? != path {
            return Err(io::Error::other("its path now leads somewhere else"));
        }
        let is_modified = || self.buffers.modified().iter().any(|buffer| buffer.path == path);
        match bytes {
            Some(_) if self.buffers.at(path).is_some() => {
                Err(io::Error::other("it has just been opened"))
            }
            Some(bytes) => self.disk.write(path, bytes).await,
            None if is_modified() => Err(io::Error::other("its buffer has unsaved changes")),
            None => self.disk.remove(path).await,
        }
    }

    pub(crate) async fn write(
        &self,
        _: &Held,
        mut proposal: Proposal,
        checkpoint: Checkpoint<'_>,
        cancel: &CancellationToken,
    ) -> Result<Landed, WriteError> {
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
                    checkpoint(proposal.file.stored.as_ref().map(|stored| stored.bytes()), &bytes)?;
                    self.disk.write(&path, bytes).await?;
                    Some(Version::plain(&proposal.changes.apply(proposal.file.text())))
                }
            };
            if let Some(after) = landed {
                return Ok(Landed { proposal, after });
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
            Ok(()) if has_moved => {
                if timeout(SETTLE_TIME, self.buffers.until(landed)).await.is_err() {
                    // Just after the editor has sent its changes, it holds none back.
                    let _ = timeout(SETTLE_TIME / 2, self.buffers.next_change()).await;
                }
                Ok(landed())
            }
            Ok(()) => Err(WriteError::Unconfirmed),
            Err(_) if has_moved => Ok(landed()),
            Err(reason) => {
                Err(WriteError::Refused(format!("the editor refused the edit ({reason})")))
            }
        }
    }
}
