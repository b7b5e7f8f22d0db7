use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{
    DirBuilderExt, FileExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown,
};
use std::path::{Component, Path, PathBuf};

pub use std::os::unix::fs::symlink;

use rustix::fs::OFlags;
use tempfile::NamedTempFile;

use super::FileFacts;
use crate::tree::stamp::time;

/// Only an administrator can write here. The two folders of managed settings lie under it.
pub const SYSTEM: &str = "/";
pub const MANAGED: &str = "etc/tandem";
pub const CLAUDE_MANAGED: &str = match cfg!(target_os = "macos") {
    true => "Library/Application Support/ClaudeCode",
    false => "etc/claude-code",
};

impl FileFacts for Metadata {
    fn inode(&self) -> u64 {
        self.ino()
    }

    fn modified_at(&self) -> i64 {
        time(self.mtime(), self.mtime_nsec())
    }

    fn changed_at(&self) -> i64 {
        time(self.ctime(), self.ctime_nsec())
    }

    fn mode(&self) -> u32 {
        self.permissions().mode() & 0o7777
    }

    fn has_other_names(&self) -> bool {
        self.nlink() > 1
    }

    fn is_program(&self) -> bool {
        self.is_file() && self.permissions().mode() & 0o111 != 0
    }

    fn is_pipe_or_socket(&self) -> bool {
        self.file_type().is_fifo() || self.file_type().is_socket()
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// A file that these options create is its owner's alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// With the folders above it, as needed.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// For a temporary file with the permissions of any new one.
pub fn ordinary_temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

/// An empty file from `make` that can take the place of `file`. There is none if that would lose
/// its other names, its attributes or its owner.
pub fn twin(
    file: &File,
    old: &Metadata,
    make: impl FnOnce() -> io::Result<NamedTempFile>,
) -> io::Result<Option<NamedTempFile>> {
    let has_attributes = rustix::fs::flistxattr(file, &mut [0u8; 0]).is_ok_and(|size| size > 0);
    if old.has_other_names() || has_attributes {
        return Ok(None);
    }
    let twin = make().and_then(|twin| {
        fchown(twin.as_file(), Some(old.uid()), Some(old.gid()))?;
        twin.as_file().set_permissions(old.permissions())?;
        Ok(twin)
    });
    match twin {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
        twin => twin.map(Some),
    }
}

/// Opens for reading without waiting, in case the file has just been swapped for a pipe.
pub fn open_at_once(path: &Path) -> io::Result<File> {
    open_with(path, OFlags::NONBLOCK)
}

/// The same, but it does not follow a link either.
pub fn open_unless_link(path: &Path) -> io::Result<File> {
    open_with(path, OFlags::NONBLOCK | OFlags::NOFOLLOW)
}

fn open_with(path: &Path, flags: OFlags) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()).open(path)
}

/// What is locked in a folder's name.
pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

pub fn open_to_append(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    options.append(true).open(path)
}

/// Keeps other Tandems from appending to it too. Anyone may still read it.
pub fn try_append_alone(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

/// The next append goes on from there.
pub fn cut(file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Refuses a part of a path that stands for something other than it says. None does here.
pub fn check_name(_: Component) -> io::Result<()> {
    Ok(())
}

/// A path without links, spelled as the disk has it.
pub fn respell(path: PathBuf) -> PathBuf {
    path
}
