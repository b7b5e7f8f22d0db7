//! A mount needs something to cover, so a path that must stay absent gets a stand-in meanwhile.
//!
//! Removing one lifts every mount on it. So each command holds a shared lock, and the last one out
//! removes it. The sticky bit tells it from the person's own, also after a crash.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const STICKY: u32 = 0o1000;
const ATTEMPTS: usize = 20;

pub struct Placeholder {
    path: PathBuf,
    /// `None` for an empty folder, which git does not see.
    filling: Option<&'static str>,
    lock: File,
}

pub fn is_placeholder(path: &Path) -> bool {
    let is_marked = |file: Metadata| file.mode() & 0o1022 == STICKY && !file.is_symlink();
    path.symlink_metadata().is_ok_and(is_marked)
        && fs::read_dir(path).map_or(true, |mut names| names.next().is_none())
}

/// Removes those that a killed Tandem has left at the top of a project. Any others go with the
/// next command that needs them.
pub fn sweep(root: &Path) {
    let paths = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in paths.filter(|path| is_placeholder(path) && path.is_dir()) {
        drop(Placeholder::hold(&path, None));
    }
}

impl Placeholder {
    /// `None` if something real has appeared there.
    pub fn hold(path: &Path, filling: Option<&'static str>) -> io::Result<Option<Self>> {
        for _ in 0..ATTEMPTS {
            let made = match filling {
                None => DirBuilder::new().mode(STICKY | 0o755).create(path),
                Some(text) => (OpenOptions::new().write(true).create_new(true))
                    .mode(STICKY | 0o644)
                    .open(path)
                    .and_then(|mut file| file.write_all(text.as_bytes())),
            };
            match made {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if path.exists() && !is_placeholder(path) => return Ok(None),
                _ => {}
            }
            // Its last holder may be removing it just now.
            if let Ok(lock) = File::open(path)
                && !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
                && lock.metadata()?.nlink() > 0
            {
                return Ok(Some(Self { path: path.to_owned(), filling, lock }));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Err(io::Error::other("another process has locked it"))
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        if matches!(self.lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return;
        }
        let is_removed = match self.filling {
            None => fs::remove_dir(&self.path).is_ok(),
            Some(text) => {
                fs::read(&self.path).is_ok_and(|bytes| bytes == text.as_bytes())
                    && fs::remove_file(&self.path).is_ok()
            }
        };
        // The person has put it to use.
        if let (false, Ok(file)) = (is_removed, self.lock.metadata()) {
            let _ = self.lock.set_permissions(Permissions::from_mode(file.mode() & 0o777));
        }
    }
}
