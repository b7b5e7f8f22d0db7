//! Takes recorded changes out of the files, around whatever has been done to them since.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use tandem_text::{diff, printable, shorten};
use tokio_util::sync::CancellationToken;

use super::merge::{self, Body, State};
use crate::conversation::{FileChange, Record};
use crate::ports::tracker::Content;
use crate::services::Services;
use crate::session::Session;
use crate::workspace::{File, Proposal, Standing};
use crate::{Answer, Approval, ApprovalKind, checks, count};

const LONGEST_LIST: usize = 600;
const LONGEST_DIFF: usize = 200_000;

/// What to do with changes that someone else may have made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Ask,
    Revert,
}

#[derive(Default)]
pub struct Restored {
    pub changes: Vec<FileChange>,
    overlapping: Vec<PathBuf>,
    doubtful: Vec<PathBuf>,
    failures: Vec<String>,
    uncovered: Option<String>,
}

/// What one file is to become.
struct Plan {
    /// `None` for a binary file.
    file: Option<File>,
    now: State,
    target: State,
    overlaps: bool,
}

pub async fn undo(
    services: &Services,
    session: &Session,
    changes: &[FileChange],
    doubt: Doubt,
    cancel: &CancellationToken,
) -> Result<Restored, String> {
    let mut by_file = BTreeMap::<&Path, Vec<&FileChange>>::new();
    changes.iter().for_each(|change| by_file.entry(&change.path).or_default().push(change));
    let mut restored = Restored::default();
    if doubt == Doubt::Ask {
        restored.doubtful = doubtful(services, session, &by_file, cancel).await;
    }
    if cancel.is_cancelled() {
        return Err("Cancelled. Nothing was changed.".to_owned());
    }
    // From here on it runs to its end, since half a rewind helps no one.
    let cancel = &CancellationToken::new();
    for changes in by_file.values_mut() {
        changes.retain(|change| !(change.unsure && restored.doubtful.contains(&change.path)));
    }
    // Deletions first, in case a file is to take the place of a folder or the other way round.
    let (created, others): (Vec<_>, Vec<_>) = by_file
        .iter()
        .partition(|(_, changes)| changes.first().is_some_and(|c| c.before == Content::Absent));
    for files in [created, others] {
        let mut jobs = Vec::new();
        for &(&path, changes) in &files {
            jobs.push((path, restore(services, session, path, changes, cancel)));
        }
        let outcomes = services.workspace.side_by_side(jobs).await;
        for ((path, _), outcome) in files.into_iter().zip(outcomes) {
            match outcome {
                Ok((change, overlaps)) => {
                    restored.changes.extend(change);
                    restored.overlapping.extend(overlaps.then(|| path.to_path_buf()));
                }
                Err(cause) => {
                    let label = services.workspace.label(path);
                    restored.failures.push(format!("Not restored: {label}: {cause}"));
                }
            }
        }
    }
    services.workspace.save_own_edits(cancel).await;
    services.review.look_again();
    checks::sync(services, &[], restored.changes.iter().map(|c| c.path.clone()).collect()).await;
    Ok(restored)
}

/// Shows what the changes of unsure origin amount to, and asks. Returns the files to leave so.
async fn doubtful(
    services: &Services,
    session: &Session,
    by_file: &BTreeMap<&Path, Vec<&FileChange>>,
    cancel: &CancellationToken,
) -> Vec<PathBuf> {
    let mut open = Vec::new();
    for (path, changes) in by_file.iter().filter(|(_, changes)| changes.iter().any(|c| c.unsure)) {
        if both_ways(services, session, path, changes).await.is_some() {
            open.push(*path);
        }
    }
    let (mut left, mut rest) = (Vec::new(), open.into_iter().map(Path::to_owned));
    while let Some(path) = rest.next() {
        // Only now, since one answer may settle all the rest.
        let Some((some, all)) = both_ways(services, session, &path, &by_file[&*path]).await else {
            left.push(path);
            continue;
        };
        let text = |state: State| state.and_then(|body| body.text()).unwrap_or_default();
        let hunks = diff::unified(&text(some), &text(all), 3).hunks;
        let label = services.workspace.label(&path);
        let diff = format!("--- {label}\n+++ {label}\n{}", shorten(&hunks, LONGEST_DIFF));
        let title =
            format!("{label} changed while a command ran, perhaps by other hands. Revert it?");
        let mut approval = Approval {
            diff: Some(printable(&diff)),
            ..Approval::new(ApprovalKind::Rewind, &title)
        };
        approval.offer("allow", "Allow: Revert it");
        if rest.len() > 0 {
            approval.offer(
                "all",
                &format!("Allow: Revert it and {}", count(rest.len(), "more such file")),
            );
        }
        match cancel.run_until_cancelled(services.approvals.ask(approval)).await {
            Some(Answer::Chose(choice)) if choice == "all" => break,
            Some(Answer::Chose(_)) => {}
            Some(Answer::Denied(_)) => left.push(path),
            _ => left.extend([path].into_iter().chain(rest.by_ref())),
        }
    }
    left
}

/// A file without its sure changes, and without all, if that makes a difference.
async fn both_ways(
    services: &Services,
    session: &Session,
    path: &Path,
    changes: &[&FileChange],
) -> Option<(State, State)> {
    let all = plan(services, session, path, changes).await.ok()?;
    let sure: Vec<_> = changes.iter().copied().filter(|change| !change.unsure).collect();
    let (some, _) = take_back(session, all.now, &sure).ok()?;
    (!merge::is_same(&some, &all.target)).then_some((some, all.target))
}

async fn plan(
    services: &Services,
    session: &Session,
    path: &Path,
    changes: &[&FileChange],
) -> io::Result<Plan> {
    let (disk, file) = (&services.ports.disk, services.workspace.read(path).await.ok());
    let is_on_disk = |change: &&FileChange| !matches!(change.after, Content::Text { .. });
    if file.as_ref().and_then(File::standing) == Some(Standing::Conflict)
        && changes.iter().any(is_on_disk)
    {
        return Err(io::Error::other(
            "it differs on disk from its buffer, which has unsaved changes",
        ));
    }
    let now = match &file {
        Some(file) if file.standing().is_some_and(Standing::is_unsaved) => {
            Some(Body::of_text(file.text()))
        }
        _ => disk.read(path).await?.map(|bytes| Body::of_bytes(bytes, disk.mode(path))),
    };
    let (target, overlaps) = take_back(session, now.clone(), changes)?;
    Ok(Plan { file, now, target, overlaps })
}

/// `state` without `changes`, and whether later ones were in the way.
fn take_back(
    session: &Session,
    mut state: State,
    changes: &[&FileChange],
) -> io::Result<(State, bool)> {
    let load = |content: &Content| -> io::Result<State> {
        Ok(match content {
            Content::Absent => None,
            Content::Bytes { hash, mode } => Some(Body::of_bytes(session.log.kept(hash)?, *mode)),
            Content::Text { hash } => {
                Some(Body::of_text(&String::from_utf8_lossy(&session.log.kept(hash)?)))
            }
        })
    };
    // A buffer's checkpoint has no encoding or mode. The earliest file on the way back lends its own.
    let (mut model, mut overlaps) = (None, false);
    for change in changes.iter().rev() {
        model = state.as_ref().filter(|body| body.bytes.is_some()).cloned().or(model);
        let (earlier, clashes) =
            merge::without(state, load(&change.before)?, &load(&change.after)?);
        (state, overlaps) = (earlier, overlaps || clashes);
    }
    if let (Some(state), Some(model)) = (&mut state, model) {
        state.store_like(&model);
    }
    Ok((state, overlaps))
}

/// Returns what was done, if anything, and whether later changes were in the way.
async fn restore(
    services: &Services,
    session: &Session,
    path: &Path,
    changes: &[&FileChange],
    cancel: &CancellationToken,
) -> io::Result<(Option<FileChange>, bool)> {
    let workspace = &services.workspace;
    let held = workspace.hold(path).await;
    let Plan { file, now, target, overlaps } = plan(services, session, path, changes).await?;
    let keep = |state: &State| -> io::Result<Content> {
        Ok(match state {
            None => Content::Absent,
            Some(Body { bytes: Some(bytes), mode, .. }) => {
                Content::Bytes { hash: session.log.keep(bytes)?, mode: *mode }
            }
            Some(body) => Content::Text {
                hash: session.log.keep(body.text().unwrap_or_default().as_bytes())?,
            },
        })
    };
    let mode_of = |state: &State| state.as_ref().and_then(|body| body.mode);
    let new_mode = mode_of(&target).filter(|mode| Some(*mode) != mode_of(&now));
    let is_same = merge::is_same(&now, &target);
    if is_same && new_mode.is_none() {
        return Ok((None, overlaps));
    }
    let change = FileChange {
        path: path.to_owned(),
        before: keep(&now)?,
        after: keep(&target)?,
        unsure: false,
        by: changes.iter().rev().find_map(|change| change.by.clone()),
    };
    session.record(Record::Restoring(change.clone()))?;
    let as_edit = target.as_ref().zip(file).and_then(|(target, file)| {
        (target.bytes.is_none() || file.buffer().is_some()).then(|| target.text())?.zip(Some(file))
    });
    match (target, as_edit) {
        _ if is_same => {}
        (Some(Body { bytes, .. }), Some((text, file))) => {
            let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
            let was = now.and_then(|body| body.bytes).filter(|bytes| bytes.contains(&b'\n'));
            if was.zip(bytes).is_some_and(|(was, bytes)| {
                bytes.contains(&b'\n') && has_crlf(&was) != has_crlf(&bytes)
            }) {
                return Err(io::Error::other(
                    "its line endings cannot be changed while it is open",
                ));
            }
            let edit = Proposal { is_whole: false, ..Proposal::whole(file, &text) };
            let written = workspace.write(&held, edit, &|_, _| Ok(()), cancel).await;
            written.map_err(|error| io::Error::other(error.advice(&workspace.label(path))))?;
        }
        (Some(Body { bytes: None, .. }), _) => {
            return Err(io::Error::other("it is no longer text"));
        }
        (target, _) => workspace.replace(&held, path, target.and_then(|body| body.bytes)).await?,
    }
    if let Some(mode) = new_mode.filter(|_| services.ports.disk.mode(path).is_some()) {
        services.ports.disk.set_mode(path, mode)?;
    }
    Ok((Some(change), overlaps))
}

impl Restored {
    pub fn note_uncovered(&mut self, mut uncovered: Vec<String>) {
        uncovered.sort();
        uncovered.dedup();
        if !uncovered.is_empty() {
            let list = shorten(&uncovered.join(", "), LONGEST_LIST);
            self.uncovered =
                Some(format!("Changed while commands ran, but not covered by checkpoints: {list}"));
        }
    }

    pub fn outcome(&self, report: String) -> Result<String, String> {
        if self.failures.is_empty() { Ok(report) } else { Err(report) }
    }

    /// A line for each kind of outcome, each after a line break.
    pub fn report(&self, services: &Services) -> String {
        let (deleted, restored): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|c| c.after == Content::Absent);
        let label = |path: &PathBuf| services.workspace.label(path);
        let signed = |change: &FileChange| match &change.by {
            Some(agent) => format!("{} (by {agent})", label(&change.path)),
            None => label(&change.path),
        };
        let mut report = String::new();
        for (heading, labels) in [
            ("Restored", Vec::from_iter(restored.into_iter().map(signed))),
            ("Deleted", deleted.into_iter().map(signed).collect()),
            ("Left where later changes overlap", self.overlapping.iter().map(label).collect()),
            (
                "Left, as someone else may have changed them (to revert them: /redo, then /undo all)",
                self.doubtful.iter().map(label).collect(),
            ),
        ] {
            if !labels.is_empty() {
                let _ =
                    write!(report, "\n{heading}: {}", shorten(&labels.join(", "), LONGEST_LIST));
            }
        }
        self.failures
            .iter()
            .chain(&self.uncovered)
            .fold(report, |report, failure| format!("{report}\n{failure}"))
    }
}
