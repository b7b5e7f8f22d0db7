//! Reads files that are safe to read, and writes them so that a crash cannot tear them.

mod entry;
mod journal;

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use async_trait::async_trait;
use tandem_agent::ports::{Claim, Disk};
use tempfile::NamedTempFile;

use crate::blocking;
use crate::places::create_private_folder;
use crate::platform::{self, FileFacts};
pub(crate) use journal::Journal;

const LARGEST_FILE: u64 = 64 << 20;
const MOST_LINKS: usize = 40;
/// How the name of a file that is being written starts and ends.
const TEMPORARY_NAME: (&str, &str) = (".tandem-", ".tmp");

pub struct RealDisk {
    journal: Journal,
}

impl RealDisk {
    /// Repairs what an earlier crash has torn.
    pub fn new(journal_folder: PathBuf) -> Self {
        let journal = Journal(journal_folder);
        journal.repair();
        Self { journal }
    }
}

#[async_trait]
impl Disk for RealDisk {
    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf> {
        resolve(base, path)
    }

    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let path = path.to_owned();
        blocking(move || read(&path)).await
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| {
            let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            format!("{}{slash}", entry.file_name().to_string_lossy())
        };
        let folder = folder.to_owned();
        blocking(move || Ok(fs::read_dir(folder)?.flatten().map(name).collect())).await
    }

    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        let (path, journal) = (path.to_owned(), self.journal.clone());
        blocking(move || write(&path, &bytes, &journal)).await
    }

    fn try_claim(&self, path: &Path) -> Option<Claim> {
        self.journal.try_claim(path)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn Write + Send>> {
        path.parent().map(create_private_folder).transpose()?;
        let file = platform::private_file().write(true).create_new(true).open(path)?;
        Ok(Box::new(io::BufWriter::new(file)))
    }

    async fn remove(&self, path: &Path) -> io::Result<()> {
        let path = path.to_owned();
        blocking(move || if path.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) })
            .await
    }

    fn stamp(&self, path: &Path) -> Option<u64> {
        stamp(path)
    }

    fn mode(&self, path: &Path) -> Option<u32> {
        Some(fs::metadata(path).ok()?.mode())
    }

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        platform::set_mode(path, mode)
    }
}

/// Like `fs::canonicalize`, but for files that do not exist yet too, and links to them.
pub fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut rest = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(inside), Some(home)) => home.join(inside),
        _ => base.join(path),
    };
    'restart: for _ in 0..MOST_LINKS {
        let mut resolved = PathBuf::new();
        let mut components = rest.components();
        while let Some(component) = components.next() {
            if component == Component::ParentDir {
                resolved.pop();
                continue;
            }
            platform::check_name(component)?;
            resolved.push(component);
            if let Ok(target) = fs::read_link(&resolved) {
                resolved.pop();
                rest = resolved.join(target).join(components.as_path());
                continue 'restart;
            }
        }
        return Ok(platform::respell(resolved));
    }
    Err(io::Error::other("its links lead in a circle"))
}

pub(crate) fn stamp(path: &Path) -> Option<u64> {
    let file = fs::metadata(path).ok()?;
    let facts = (file.inode(), file.len(), file.changed_at());
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(facts))
}

pub(crate) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    let kind = metadata.file_type();
    let refusal = if kind.is_dir() {
        "it is a folder; Glob lists its files"
    } else if metadata.is_pipe_or_socket() {
        "it is a pipe or socket, not a regular file"
    } else if !kind.is_file() {
        "it is a device, not a regular file"
    } else if metadata.len() > LARGEST_FILE {
        "it is larger than 64 MiB; use Grep or a command"
    } else {
        let file = platform::open_at_once(path)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        return Ok(Some(bytes));
    };
    Err(io::Error::other(refusal))
}

pub(crate) fn write(path: &Path, bytes: &[u8], journal: &Journal) -> io::Result<()> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    let mut _entry = None;
    let mut sibling = |builder| {
        let (start, end) = TEMPORARY_NAME;
        let name = format!("{start}{:x}{end}", fastrand::u64(..));
        // Without the entry a crash leaves a stray file, which is no reason to refuse the write.
        _entry = journal.note_temporary(&folder.join(&name)).ok();
        create_named(builder, folder, &name)
    };
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            let file = fill(sibling(platform::ordinary_temporary())?, bytes)?;
            return Ok(file.persist_noclobber(path).map(drop)?);
        }
        metadata => metadata?,
    };
    if old.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let file = OpenOptions::new().read(true).write(true).open(path)?;
    match platform::twin(&file, &old, || sibling(tempfile::Builder::new()))? {
        Some(twin) => Ok(fill(twin, bytes)?.persist(path).map(drop)?),
        None => journal.write_in_place(path, file, bytes),
    }
}

/// The sibling that Tandem writes and then renames over the file it edits.
pub(crate) fn is_temporary(name: &OsStr) -> bool {
    let (name, (start, end)) = (name.as_encoded_bytes(), TEMPORARY_NAME);
    name.starts_with(start.as_bytes()) && name.ends_with(end.as_bytes())
}

fn create_named<'n>(
    mut builder: tempfile::Builder<'n, 'n>,
    folder: &Path,
    name: &'n str,
) -> io::Result<NamedTempFile> {
    builder.prefix(name).rand_bytes(0).tempfile_in(folder)
}

fn fill(file: NamedTempFile, bytes: &[u8]) -> io::Result<NamedTempFile> {
    file.as_file().write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}
