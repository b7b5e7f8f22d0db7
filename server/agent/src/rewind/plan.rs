//! What one file is to become.

use std::io;
use std::path::Path;

use super::merge::{self, Body, State};
use crate::conversation::FileChange;
use crate::ports::tracker::Content;
use crate::services::Services;
use crate::session::Session;
use crate::workspace::{File, Standing};

/// The kind of error that another try will not help.
pub const BEYOND_REPAIR: io::ErrorKind = io::ErrorKind::InvalidData;

pub struct Plan {
    /// `None` for a binary file.
    pub file: Option<File>,
    pub now: State,
    pub target: State,
    pub overlaps: bool,
}

pub async fn plan(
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
pub fn take_back(
    session: &Session,
    mut state: State,
    changes: &[&FileChange],
) -> io::Result<(State, bool)> {
    let kept = |hash: &str| session.log.kept(hash).map_err(|e| io::Error::new(BEYOND_REPAIR, e));
    let load = |content: &Content| -> io::Result<State> {
        Ok(match content {
            Content::Absent => None,
            Content::Bytes { hash, mode } => Some(Body::of_bytes(kept(hash)?, *mode)),
            Content::Text { hash } => Some(Body::of_text(&String::from_utf8_lossy(&kept(hash)?))),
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
