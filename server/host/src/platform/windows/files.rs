use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Component, Path, PathBuf, Prefix};

use tempfile::NamedTempFile;

use super::FileFacts;

/// Any user may make a folder at the top of a drive.
pub const SYSTEM: &str = r"C:\Program Files";
pub const MANAGED: &str = "Tandem";
pub const CLAUDE_MANAGED: &str = "ClaudeCode";

/// File times count in steps of 100 ns from 1601. This one is the start of 1970.
const EPOCH: i64 = 116_444_736_000_000_000;
const FILE_SHARE_READ: u32 = 1;
const FILE_SHARE_DELETE: u32 = 4;

/// Stable Rust tells neither a file's index, its links nor its time of change without opening it.
impl FileFacts for Metadata {
    fn inode(&self) -> u64 {
        self.creation_time()
    }

    fn modified_at(&self) -> i64 {
        self.last_write_time().cast_signed().saturating_sub(EPOCH).saturating_mul(100)
    }

    fn changed_at(&self) -> i64 {
        self.modified_at()
    }

    /// Access lists are not read, so every folder counts as one that anybody can write to.
    fn mode(&self) -> u32 {
        match (self.is_dir(), self.permissions().readonly()) {
            (true, _) => 0o777,
            (false, true) => 0o444,
            (false, false) => 0o644,
        }
    }

    fn has_other_names(&self) -> bool {
        false
    }

    /// Git runs any file that has a hook's name.
    fn is_program(&self) -> bool {
        self.is_file()
    }

    fn is_pipe_or_socket(&self) -> bool {
        false
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o222 == 0);
    fs::set_permissions(path, permissions)
}

/// Tandem's files lie in the person's profile, and inherit its access list.
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn ordinary_temporary() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// A rename would lose the file's access list and its other streams.
pub fn twin(
    _: &File,
    _: &Metadata,
    _: impl FnOnce() -> io::Result<NamedTempFile>,
) -> io::Result<Option<NamedTempFile>> {
    Ok(None)
}

pub fn symlink(destination: impl AsRef<Path>, link: &Path) -> io::Result<()> {
    match link.with_file_name("").join(&destination).is_dir() {
        true => symlink_dir(destination, link),
        false => symlink_file(destination, link),
    }
}

pub fn open_at_once(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn open_unless_link(path: &Path) -> io::Result<File> {
    if path.is_symlink() { Err(ErrorKind::InvalidInput.into()) } else { File::open(path) }
}

pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).open(folder.join(".lock"))
}

/// Fails if another process writes to it. A file in the mode for appending could not be cut.
pub fn open_to_append(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let mut file =
        options.write(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path)?;
    file.seek(SeekFrom::End(0))?;
    Ok(file)
}

/// Opening it has done that. A lock would keep readers out too.
pub fn try_append_alone(_: &File) -> Result<(), TryLockError> {
    Ok(())
}

pub fn cut(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::End(0)).map(drop)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let is_whole = file.seek_read(bytes, offset)? == bytes.len();
    is_whole.then_some(()).ok_or(ErrorKind::UnexpectedEof.into())
}

pub fn write_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// `.env.` and `.env::$DATA` open `.env`, past every rule that names it. And a mere look at
/// `\\host\share` signs in to that host.
pub fn check_name(part: Component) -> io::Result<()> {
    let refusal = match part {
        Component::Prefix(prefix) => match prefix.kind() {
            Prefix::Disk(_) | Prefix::VerbatimDisk(_) => return Ok(()),
            _ => "it is a network or device path; only paths on a local drive can be used",
        },
        Component::Normal(name) if is_alias(&name.to_string_lossy()) => {
            "Windows takes that name for a device, a stream or another file"
        }
        _ => return Ok(()),
    };
    Err(io::Error::new(ErrorKind::InvalidInput, refusal))
}

fn is_alias(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    name.contains(':')
        || name.ends_with(['.', ' '])
        || matches!(&*stem, "CON" | "CONIN$" | "CONOUT$" | "PRN" | "AUX" | "NUL")
        || port.is_some_and(|n| n.chars().count() == 1 && n.starts_with(char::is_numeric))
}

/// In the stored letter case, and without short names such as `GIT~1` for `.git`.
pub fn respell(path: PathBuf) -> PathBuf {
    let spelled = path.ancestors().find_map(|start| {
        let stored = fs::canonicalize(start).ok()?;
        let plain = stored.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
        let mut whole = match plain.filter(|text| text.get(1..2) == Some(":")) {
            Some(on_drive) => PathBuf::from(on_drive),
            None => stored,
        };
        whole.extend(path.strip_prefix(start).ok()?);
        Some(whole)
    });
    spelled.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve;

    #[test]
    fn a_name_that_stands_for_another_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        for name in [".env.", ".env ", ".env::$DATA", r".git.\config", "nul", "COM1.txt", r"\\.\C:"]
        {
            assert!(resolve(folder.path(), name.as_ref()).is_err(), "{name}");
        }
        for name in [".env", "console.txt", "com10", r"..\other"] {
            assert!(resolve(folder.path(), name.as_ref()).is_ok(), "{name}");
        }
    }

    #[test]
    fn a_path_is_spelled_as_the_disk_has_it() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("Source")).unwrap();
        let path = resolve(folder.path(), "sOURCE/New.txt".as_ref()).unwrap();
        let text = path.to_str().unwrap();
        assert!(text.ends_with(r"\Source\New.txt") && !text.starts_with(r"\\"), "{text}");
    }
}
