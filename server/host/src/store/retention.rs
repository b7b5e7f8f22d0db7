//! Deletes conversations that have not been used for long. Whatever is in doubt stays.

use std::ffi::OsStr;
use std::fs::{self, File, FileType, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tandem_agent::conversation::is_id;

use super::entries;
use super::log::{AGENTS, LOG_NAME, check_format};
use crate::places::create_private;
use crate::{platform, stored};

const OPENED: &str = "opened";
/// A log moves to `ID.expired` first, so that a conversation is whole or gone, and a deletion that
/// is cut short can be finished.
const EXPIRED: &str = "expired";

/// Reading a conversation uses it, though its log stays the same. It opens on a full disk too.
pub fn note_opened(folder: &Path) {
    let _ = create_private(&folder.join(OPENED));
}

pub fn expire(projects: &Path, unused_for: Duration) -> Vec<io::Result<()>> {
    let Some(limit) = SystemTime::now().checked_sub(unused_for) else { return Vec::new() };
    let mut outcomes = Vec::new();
    for project in inside(projects, FileType::is_dir) {
        for folder in inside(&project, FileType::is_dir).filter(|path| is_named(path, None)) {
            if let Some(_held) = lock_if_unused(&folder, limit) {
                let moved = fs::rename(folder.join(LOG_NAME), folder.with_extension(EXPIRED));
                outcomes.extend(moved.map_err(stored::at(&folder)).err().map(Err));
            }
        }
        let logs = inside(&project, FileType::is_file).filter(|log| is_named(log, Some(EXPIRED)));
        outcomes.extend(logs.filter_map(|log| finish(&log)));
    }
    outcomes
}

/// No link is followed.
fn inside(
    folder: &Path,
    is_wanted: fn(&FileType) -> bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let all = (!folder.is_symlink()).then(|| entries(folder)).into_iter().flatten();
    all.filter(move |entry| entry.file_type().is_ok_and(|kind| is_wanted(&kind)))
        .map(|entry| entry.path())
}

fn is_named(path: &Path, extension: Option<&str>) -> bool {
    path.file_stem().and_then(OsStr::to_str).is_some_and(is_id)
        && path.extension() == extension.map(OsStr::new)
}

/// The log, if the conversation is to go. Under its lock no one can begin to use it.
fn lock_if_unused(folder: &Path, limit: SystemTime) -> Option<File> {
    let is_old = |file: &Metadata| file.modified().is_ok_and(|time| time < limit);
    let log = folder.join(LOG_NAME);
    fs::symlink_metadata(&log).ok().filter(|log| log.is_file() && is_old(log))?;
    let held = platform::open_to_append(&mut OpenOptions::new(), &log).ok()?;
    platform::try_append_alone(&held).ok()?;
    let is_unused = entries(folder).all(|entry| entry.metadata().is_ok_and(|file| is_old(&file)));
    let agents = inside(&folder.join(AGENTS), FileType::is_dir).map(|agent| agent.join(LOG_NAME));
    let mut logs = agents.filter(|log| log.is_file()).chain([log]);
    (is_unused && logs.all(|log| check_format(&log).is_ok())).then_some(held)
}

/// Deletes the folder that an expired log has left, and then the log. Another Tandem may be at it
/// too. `None` if the folder has been put back from a backup, or a link has taken its place.
fn finish(log: &Path) -> Option<io::Result<()>> {
    let folder = log.with_extension("");
    if folder.is_symlink() || folder.join(LOG_NAME).exists() {
        return None;
    }
    Some(match fs::remove_dir_all(&folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(stored::at(&folder)(error)),
        _ => stored::remove_if_there(log).map_err(stored::at(log)),
    })
}
