//! The one write path: rebase over what has changed, then edit the buffer or the disk.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tandem_text::{ChangeSet, diff, line_of};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::document::Document;
use super::send::{Outgoing, Unconfirmed};
use super::{File, Proposal, Standing, Version, Workspace};
use crate::page::Page;
use crate::ports::{CLAIM_PATIENCE, CLAIM_PAUSE, CLAIMED, Claim};

/// How long an edit that keeps being stale is sent again. The editor's own prompts do not count.
const RESEND_LIMIT: Duration = Duration::from_secs(10);

const OVERLAP_RETRIES: usize = 20;
const WRITTEN_AT_ONCE: usize = 16;

pub enum WriteError {
    /// The file as it is now, and the place where it changed.
    Overlap(Box<File>, Range<usize>),
    Unconfirmed(Box<Unconfirmed>),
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
    /// `None` if another Tandem would not let go of the file.
    claim: Option<Claim>,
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
            Self::Unconfirmed(_) => format!(
                "The edit to {label} is unconfirmed: the editor was sent it, but has not shown it. \
                 Read the file before you try again."
            ),
            Self::Refused(cause) => format!("{label} was not changed: {cause}."),
        }
    }
}

impl Workspace {
    pub(crate) async fn hold(&self, path: &Path) -> Held {
        let _guard = self.writer(path).lock_owned().await;
        let deadline = Instant::now() + CLAIM_PATIENCE;
        loop {
            match self.try_claim(path) {
                None if Instant::now() < deadline => tokio::time::sleep(CLAIM_PAUSE).await,
                claim => return Held { claim, _guard },
            }
        }
    }

    pub(crate) fn try_hold(&self, path: &Path) -> Option<Held> {
        let _guard = self.writer(path).try_lock_owned().ok()?;
        Some(Held { claim: Some(self.try_claim(path)?), _guard })
    }

    /// A buffer is this Tandem's alone, and its edits may wait for the person.
    fn try_claim(&self, path: &Path) -> Option<Claim> {
        match self.buffers.at(path) {
            Some(_) => Some(Box::new(())),
            None => self.disk.try_claim(path),
        }
    }

    fn writer(&self, path: &Path) -> Arc<Mutex<()>> {
        self.writers.entry(path.to_owned()).or_default().clone()
    }

    /// Does jobs that each write one file, and returns their outcomes in order. Those on closed files
    /// overlap, as most of their time is the wait for the disk. The editor gets one at a time.
    pub(crate) async fn side_by_side<F: Future>(&self, jobs: Vec<(&Path, F)>) -> Vec<F::Output> {
        let (mut outcomes, mut jobs) = (Vec::new(), jobs.into_iter().peekable());
        while jobs.peek().is_some() {
            let (mut running, mut stamps) = (Vec::new(), HashSet::new());
            // Hard links share a stamp, and have a lock each.
            let mut is_apart =
                |path| self.disk.stamp(path).is_none_or(|stamp| stamps.insert(stamp));
            while let Some((path, job)) = jobs.next_if(|(path, _)| is_apart(*path)) {
                running.push(job);
                if running.len() == WRITTEN_AT_ONCE || self.buffers.at(path).is_some() {
                    break;
                }
            }
            outcomes.extend(join_all(running).await);
        }
        outcomes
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

    fn check_writable(&self, held: &Held, path: &Path) -> io::Result<()> {
        let cause = if held.claim.is_none() {
            CLAIMED
        } else if self.resolve(path)? != path {
            "its path now leads somewhere else"
        } else if self.buffers.is_lost(path) {
            "Tandem has lost track of its buffer. The person must close it, or open it again"
        } else {
            return Ok(());
        };
        Err(io::Error::other(cause))
    }

    /// Replaces a closed file's bytes, or with `None` deletes a file that has no unsaved text, and
    /// the folders which that leaves empty.
    pub(crate) async fn replace(
        &self,
        held: &Held,
        path: &Path,
        bytes: Option<Vec<u8>>,
    ) -> io::Result<()> {
        self.check_writable(held, path)?;
        match bytes {
            Some(_) if self.buffers.at(path).is_some() => {
                Err(io::Error::other("it has just been opened"))
            }
            Some(bytes) => self.disk.write(path, bytes).await,
            None if self.buffers.is_modified(path) => {
                Err(io::Error::other("its buffer has unsaved changes"))
            }
            None => {
                self.disk.remove(path).await?;
                let roots = self.roots();
                let is_inside = |folder: &&Path| {
                    self.is_in_project(folder) && !roots.iter().any(|root| root == folder)
                };
                for folder in path.ancestors().skip(1).take_while(is_inside) {
                    if self.disk.remove(folder).await.is_err() {
                        break;
                    }
                }
                Ok(())
            }
        }
    }

    pub(crate) async fn write(
        &self,
        held: &Held,
        mut proposal: Proposal,
        checkpoint: Checkpoint<'_>,
        cancel: &CancellationToken,
    ) -> Result<Landed, WriteError> {
        let path = proposal.file.path.clone();
        let mut deadline = Instant::now() + RESEND_LIMIT;
        while Instant::now() < deadline && !cancel.is_cancelled() {
            let now = self.read(&path).await?;
            self.check_writable(held, &path)?;
            proposal = proposal.rebase(now)?;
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
                    let edit = Outgoing { proposal: &proposal, buffer: &buffer, changes: &changes };
                    self.send(editor.as_ref(), edit, &mut deadline, cancel).await?
                }
                _ => {
                    let text = proposal.changes.apply(proposal.file.text());
                    let (after, bytes) = (Version::plain(&text), proposal.encode(text)?);
                    checkpoint(proposal.file.stored.as_ref().map(|stored| stored.bytes()), &bytes)?;
                    self.disk.write(&path, bytes).await?;
                    Some(after)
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
}
