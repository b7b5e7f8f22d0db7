//! A file of the journal, which its owner locks and then removes. So one that is there and can be
//! locked was left by a crash.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::PathBuf;

use crate::platform::FileFacts;

pub struct Entry {
    pub file: File,
    /// `None` if it is to stay.
    path: Option<PathBuf>,
}

impl Entry {
    /// `None` if another has it, or has just removed it.
    pub fn take(path: PathBuf, options: &mut OpenOptions) -> io::Result<Option<Self>> {
        let file = match options.read(true).write(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let inode = file.metadata()?.inode();
        let is_there = fs::metadata(&path).is_ok_and(|named| named.inode() == inode);
        Ok(is_there.then(|| Self { file, path: Some(path) }))
    }

    /// For the next repair.
    pub fn leave(mut self) {
        self.path = None;
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let _ = self.path.take().map(fs::remove_file);
    }
}
