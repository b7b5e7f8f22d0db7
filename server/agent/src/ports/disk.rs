//! Files and folders, as bytes. Tools reach them only through the workspace.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;

/// The right to change a file. No other Tandem has it until this is dropped.
pub type Claim = Box<dyn Send + Sync>;

/// Between tries for a [`Claim`].
pub const CLAIM_PAUSE: Duration = Duration::from_millis(1);
/// No write takes this long, so its Tandem has been suspended.
pub const CLAIM_PATIENCE: Duration = Duration::from_secs(10);
pub const CLAIMED: &str = "another Tandem is writing it, and has not finished in 10 s";

#[async_trait]
pub trait Disk: Send + Sync {
    /// `path` made absolute from `base`, with `~`, `..` and links resolved. It need not exist.
    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf>;

    /// `None` if there is no such file. Folders, devices, pipes and huge files are errors.
    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>>;

    /// The names in a folder, with a slash after those of folders.
    async fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// Stores `bytes` so that a crash leaves the old file or the new one. Makes missing folders.
    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()>;

    /// `None` while another has it.
    fn try_claim(&self, path: &Path) -> Option<Claim>;

    /// A new file, and any missing folders, for their owner alone. Fails if anything is at `path`.
    fn create(&self, path: &Path) -> io::Result<Box<dyn io::Write + Send>>;

    /// A file, or an empty folder.
    async fn remove(&self, path: &Path) -> io::Result<()>;

    /// A number that changes when the file does. `None` if nothing is at `path`.
    fn stamp(&self, path: &Path) -> Option<u64>;

    /// The permission bits.
    fn mode(&self, path: &Path) -> Option<u32>;

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()>;
}
