//! Knows what has changed on disk, so that a command's work can be undone.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Log;

/// A file at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    Absent,
    /// The file's bytes, by the hash that [`Log::keep`] gave, and its permission bits.
    Bytes {
        hash: String,
        mode: Option<u32>,
    },
    /// A buffer's text, as UTF-8.
    Text {
        hash: String,
    },
}

impl Content {
    /// Keeps the bytes in `log`.
    pub fn of_bytes(log: &dyn Log, bytes: &[u8], mode: Option<u32>) -> io::Result<Self> {
        Ok(Self::Bytes { hash: log.keep(bytes)?, mode })
    }

    pub fn of_text(log: &dyn Log, text: &str) -> io::Result<Self> {
        Ok(Self::Text { hash: log.keep(text.as_bytes())? })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiskChange {
    pub path: PathBuf,
    pub before: Content,
    pub after: Content,
    /// Its last write was the edit of a Tandem, this one or another, and so not a command's.
    pub by_tandem: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tracked {
    pub changes: Vec<DiskChange>,
    /// Changed, but beyond undoing, each with the reason in a few words, such as `ignored`,
    /// `too large` or `a link`. A whole folder stands here if it cannot be tracked.
    pub uncovered: Vec<(PathBuf, String)>,
}

/// Each call covers all that happened on disk before it was made, and since the call before.
#[async_trait]
pub trait Tracker: Send + Sync {
    /// Starts learning these folders in the background, so that the first command need not wait.
    /// Forgets any others.
    fn prepare(&self, roots: &[PathBuf]);

    /// Takes what has changed as the state to come back to, and returns the paths.
    async fn catch_up(&self, roots: &[PathBuf]) -> Vec<PathBuf>;

    /// The same, but keeps both versions of each changed file in `log`.
    async fn changes(&self, roots: &[PathBuf], log: Arc<dyn Log>) -> Tracked;
}
