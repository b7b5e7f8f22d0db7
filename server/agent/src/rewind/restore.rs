//! Takes recorded changes out of the files, around whatever has been done to them since.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::doubt::{self, Doubt};
use super::merge::{self, Body, State};
use super::plan::{Plan, plan};
use super::report::Restored;
use crate::conversation::{FileChange, Record};
use crate::ports::tracker::Content;
use crate::services::Services;
use crate::session::Session;
use crate::workspace::{File, Held, Proposal, WriteError};
use crate::{checks, lock};

pub type ByFile<'a> = BTreeMap<&'a Path, Vec<&'a FileChange>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Undo(Doubt),
    /// The changes are those of a rewind.
    Redo,
}

pub async fn revert(
    services: &Services,
    session: &Session,
    changes: &[FileChange],
    way: Way,
    cancel: &CancellationToken,
) -> Result<Restored, String> {
    // An earlier attempt is taken back first, or its files would lose the same change twice.
    let attempted = Vec::from_iter(lock(&session.conversation).restoring.changes().cloned());
    let mut by_file = ByFile::new();
    for change in changes.iter().chain(&attempted) {
        by_file.entry(&change.path).or_default().push(change);
    }
    let mut restored = Restored::default();
    if way == Way::Undo(Doubt::Ask) {
        restored.doubtful = doubt::ask(services, session, &by_file, cancel).await;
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
            jobs.push((path, restore(services, session, path, changes, way, cancel)));
        }
        let outcomes = services.workspace.side_by_side(jobs).await;
        for ((path, _), outcome) in files.into_iter().zip(outcomes) {
            match outcome {
                Ok((change, overlaps)) => {
                    restored.changes.extend(change);
                    restored.overlapping.extend(overlaps.then(|| path.to_path_buf()));
                }
                Err(cause) => restored.failures.push((path.to_path_buf(), cause)),
            }
        }
    }
    services.workspace.save_own_edits(cancel).await;
    services.review.look_again();
    checks::sync(services, &[], restored.changes.iter().map(|c| c.path.clone()).collect()).await;
    Ok(restored)
}

/// Returns what was done, if anything, and whether later changes were in the way.
async fn restore(
    services: &Services,
    session: &Session,
    path: &Path,
    changes: &[&FileChange],
    way: Way,
    cancel: &CancellationToken,
) -> io::Result<(Option<FileChange>, bool)> {
    let workspace = &services.workspace;
    let held = workspace.hold(path).await;
    let Plan { file, now, target, overlaps } = plan(services, session, path, changes).await?;
    let keep = |state: &State| match state {
        None => Ok(Content::Absent),
        Some(Body { bytes: Some(bytes), mode, .. }) => {
            Content::of_bytes(&*session.log, bytes, *mode)
        }
        Some(body) => Content::of_text(&*session.log, &body.text().unwrap_or_default()),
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
    if !is_same && let Err(error) = write(services, &held, path, (file, now), target, cancel).await
    {
        if !matches!(error, WriteError::Unconfirmed(_)) {
            session
                .record(Record::Restoring(FileChange { after: change.before.clone(), ..change }))?;
        }
        return Err(io::Error::other(match error {
            WriteError::Refused(cause) => cause,
            other => other.advice(&workspace.label(path)),
        }));
    }
    if let Some(mode) = new_mode.filter(|_| services.ports.disk.mode(path).is_some()) {
        services.ports.disk.set_mode(path, mode)?;
    }
    match way {
        Way::Undo(_) => services.review.set_aside(&held, path),
        Way::Redo => services.review.bring_back(services, &held, path).await,
    }
    Ok((Some(change), overlaps))
}

/// As an edit where there is a buffer or no bytes are known, and else as the whole file.
async fn write(
    services: &Services,
    held: &Held,
    path: &Path,
    (file, now): (Option<File>, State),
    target: State,
    cancel: &CancellationToken,
) -> Result<(), WriteError> {
    let (workspace, refuse) =
        (&services.workspace, |why: &str| Err(WriteError::Refused(why.into())));
    let as_edit = target.as_ref().zip(file).and_then(|(target, file)| {
        (target.bytes.is_none() || file.buffer().is_some()).then(|| target.text())?.zip(Some(file))
    });
    match (target, as_edit) {
        (Some(Body { bytes, .. }), Some((text, file))) => {
            let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
            let was = now.and_then(|body| body.bytes).filter(|bytes| bytes.contains(&b'\n'));
            if was.zip(bytes).is_some_and(|(was, bytes)| {
                bytes.contains(&b'\n') && has_crlf(&was) != has_crlf(&bytes)
            }) {
                return refuse("its line endings cannot be changed while it is open");
            }
            let edit = Proposal { is_whole: false, ..Proposal::whole(file, &text) };
            workspace.write(held, edit, &|_, _| Ok(()), cancel).await.map(drop)
        }
        (Some(Body { bytes: None, .. }), _) => refuse("it is no longer text"),
        (target, _) => {
            Ok(workspace.replace(held, path, target.and_then(|body| body.bytes)).await?)
        }
    }
}
