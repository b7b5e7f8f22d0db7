//! What can be told of a file without reading it.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::platform::FileFacts;

/// Nanoseconds since 1970.
pub type Time = i64;

const SECOND: Time = 1_000_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: Time,
    /// The inode's last change, which no program can set back.
    pub changed: Time,
    pub mode: u32,
}

impl Stamp {
    /// A folder's stamp says which folder it is, and nothing of what happens inside.
    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_dir() {
            return Self { inode: metadata.inode(), ..Self::default() };
        }
        Self {
            inode: metadata.inode(),
            size: metadata.len(),
            modified: metadata.modified_at(),
            changed: metadata.changed_at(),
            mode: metadata.mode(),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    /// Whether a write made after `now` could fall in the same tick, and leave the stamp as it is.
    pub fn is_fresh(&self, now: Time) -> bool {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        self.changed >= now - tick
    }
}

pub fn time(seconds: i64, nanoseconds: i64) -> Time {
    seconds.saturating_mul(SECOND).saturating_add(nanoseconds)
}

/// When the file was first made, under any name. Not every file system knows.
pub fn birth(path: &Path) -> Option<Time> {
    since_epoch(fs::symlink_metadata(path).ok()?.created().ok()?)
}

/// By the clock that files are stamped with: no later write gets an earlier time.
#[cfg(target_os = "linux")]
pub fn now() -> Time {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    time(now.tv_sec, now.tv_nsec)
}

#[cfg(not(target_os = "linux"))]
pub fn now() -> Time {
    since_epoch(SystemTime::now()).unwrap_or_default()
}

fn since_epoch(time: SystemTime) -> Option<Time> {
    time.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}
