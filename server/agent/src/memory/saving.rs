//! What Tandem does around the model's edit of a note, so that saving takes one call.

use std::io;
use std::path::Path;

use super::index;
use crate::Level;
use crate::conversation::{FileChange, Record};
use crate::ports::tracker::Content;
use crate::services::Services;
use crate::session::Session;
use crate::workspace::Landed;

const OWNER_ONLY: u32 = 0o600;

/// Returns whether the file is in the memory's folder.
pub fn before_edit(services: &Services, path: &Path) -> bool {
    let folder = super::folder(services).filter(|folder| path.parent() == Some(folder));
    folder.inspect(|folder| index::ensure(services, folder)).is_some()
}

pub async fn after_edit(services: &Services, session: &Session, landed: &[Landed]) {
    let Some(folder) = super::folder(services) else { return };
    for Landed { proposal, after } in landed {
        let path = &proposal.file.path;
        if path.parent() != Some(&folder) {
            continue;
        }
        let tidied = match proposal.file.buffer() {
            Some(_) => Ok(()),
            None if after.text.trim().is_empty() => delete(services, session, path).await,
            None => services.ports.disk.set_mode(path, OWNER_ONLY),
        };
        if let Err(error) = tidied {
            services.events.notice(Level::Warning, format!("{}: {error}", path.display()));
        }
        index::refresh(services, &folder).await;
    }
}

/// With a checkpoint, so that `/undo` brings the note back.
async fn delete(services: &Services, session: &Session, path: &Path) -> io::Result<()> {
    let Services { workspace, ports, .. } = services;
    let held = workspace.hold(path).await;
    let bytes = ports.disk.read(path).await?.unwrap_or_default();
    let before = Content::of_bytes(&*session.log, &bytes, ports.disk.mode(path))?;
    let change =
        FileChange { path: path.into(), before, after: Content::Absent, unsure: false, by: None };
    session.record(Record::Changed { files: vec![change], uncovered: Vec::new() })?;
    workspace.replace(&held, path, None).await
}
