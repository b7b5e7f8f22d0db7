//! What is being written, so that Tandems take turns at a file and what a crash leaves is mended.
//!
//! | Entry | Stands for |
//! |---|---|
//! | `claim-*` | The right to change one file. It is empty. |
//! | `temporary-*` | A file beside the one that it is to replace. A repair removes it. |
//! | `write-*` | A write in place, with both versions. A repair puts a torn file back. |

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tandem_agent::format;
use tandem_agent::ports::{CLAIM_PATIENCE, CLAIM_PAUSE, CLAIMED, Claim};

use super::entry::Entry;
use super::is_temporary;
use crate::places::create_private_folder;
use crate::platform::{self, FileFacts, private_file};
use crate::stored::remove_if_there;

/// A kill cuts no write short that stays within this.
const PAGE: usize = 4096;
const ATTEMPTS: usize = 20;

#[derive(Clone)]
pub struct Journal(pub PathBuf);

/// The first line of an entry. For a write in place, the old bytes and then the new follow it.
#[derive(Serialize, Deserialize)]
struct Head {
    path: PathBuf,
    old_length: usize,
}

impl Journal {
    /// `None` while another has it. A journal that cannot be written holds no one back.
    pub fn try_claim(&self, path: &Path) -> Option<Claim> {
        let key = match fs::metadata(path) {
            Ok(file) if file.has_other_names() => file.inode().to_string(),
            _ => blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..32].to_owned(),
        };
        let name = format!("claim-{key}");
        let mut claim = self.create(&name);
        if claim.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
            claim = Entry::take(self.0.join(name), &mut OpenOptions::new());
            // Its owner has died, perhaps in the middle of this very file.
            if let Ok(Some(_)) = claim {
                self.repair();
            }
        }
        Some(Box::new(claim.transpose()?))
    }

    pub fn claim(&self, path: &Path) -> io::Result<Claim> {
        let deadline = Instant::now() + CLAIM_PATIENCE;
        loop {
            match self.try_claim(path) {
                Some(claim) => return Ok(claim),
                None if Instant::now() < deadline => std::thread::sleep(CLAIM_PAUSE),
                None => return Err(io::Error::other(CLAIMED)),
            }
        }
    }

    /// To be kept for as long as the file at `path` may exist.
    pub(super) fn note_temporary(&self, path: &Path) -> io::Result<Entry> {
        self.begin("temporary", path, &[], &[])
    }

    pub fn write_in_place(&self, path: &Path, mut file: File, new: &[u8]) -> io::Result<()> {
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        let entry = self.begin("write", path, &old, new)?;
        entry.file.sync_data()?;
        let written = platform::write_at(&file, new, 0)
            .and_then(|()| file.set_len(new.len() as u64))
            .and_then(|()| file.sync_data());
        if written.is_err() && put_back(&file, &old).is_err() {
            entry.leave();
        }
        written
    }

    pub fn repair(&self) {
        for path in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|one| one.path()) {
            if let Ok(Some(entry)) = Entry::take(path.clone(), &mut OpenOptions::new())
                && let Err(error) = repair(&entry)
            {
                tracing::warn!("cannot finish the write in {}: {error}", path.display());
                entry.leave();
            }
        }
    }

    fn begin(&self, kind: &str, path: &Path, old: &[u8], new: &[u8]) -> io::Result<Entry> {
        // A Tandem that starts takes an entry for a leftover, in the moment before it is locked.
        let create = |_| self.create(&format!("{kind}-{:x}", fastrand::u64(..))).transpose();
        let entry = (0..ATTEMPTS).find_map(create).ok_or(ErrorKind::ResourceBusy)??;
        let head = format::marked(&Head { path: path.to_owned(), old_length: old.len() })?;
        let mut out = BufWriter::new(&entry.file);
        [head.as_slice(), b"\n", old, new].iter().try_for_each(|part| out.write_all(part))?;
        out.into_inner()?;
        Ok(entry)
    }

    fn create(&self, name: &str) -> io::Result<Option<Entry>> {
        if !self.0.is_dir() {
            create_private_folder(&self.0).map_err(io::Error::other)?;
        }
        Entry::take(self.0.join(name), private_file().create_new(true))
    }
}

/// From the end, so that a crash meanwhile leaves it torn in the way that [`is_torn`] knows.
fn put_back(file: &File, old: &[u8]) -> io::Result<()> {
    file.set_len(old.len() as u64)?;
    for (index, page) in old.chunks(PAGE).enumerate().rev() {
        platform::write_at(file, page, (index * PAGE) as u64)?;
    }
    file.sync_data()
}

fn repair(entry: &Entry) -> io::Result<()> {
    let mut bytes = Vec::new();
    (&entry.file).read_to_end(&mut bytes)?;
    format::check(&bytes)?;
    let Some((path, old, new)) = parse(&bytes) else { return Ok(()) };
    if path.file_name().is_some_and(is_temporary) {
        return remove_if_there(&path);
    }
    if super::read(&path)?.is_some_and(|now| is_torn(&now, old, new)) {
        put_back(&OpenOptions::new().write(true).open(&path)?, old)?;
        tracing::warn!("restored {}, whose last write was cut short", path.display());
    }
    Ok(())
}

fn parse(entry: &[u8]) -> Option<(PathBuf, &[u8], &[u8])> {
    let end = entry.iter().position(|&byte| byte == b'\n')?;
    let head: Head = serde_json::from_slice(&entry[..end]).ok()?;
    let (old, new) = entry[end + 1..].split_at_checked(head.old_length)?;
    Some((head.path, old, new))
}

/// The start of the new bytes and the rest of the old. Anything else is someone's later work.
fn is_torn(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let written = now.iter().zip(new).take_while(|(a, b)| a == b).count();
    now != new && now != old && now[written..] == *old.get(written..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_restart(left_on_disk: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let (path, journal) = (folder.path().join("a"), Journal(folder.path().join("journal")));
        fs::write(&path, left_on_disk).unwrap();
        fs::create_dir(&journal.0).unwrap();
        let head = serde_json::to_string(&Head { path: path.clone(), old_length: 8 }).unwrap();
        fs::write(journal.0.join("write-1"), format!("{head}\nold textNEW")).unwrap();
        journal.repair();
        assert_eq!(fs::read_dir(&journal.0).unwrap().count(), 0);
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn a_torn_file_is_put_back_and_any_other_is_left() {
        for torn in ["Nld text", "NEW text"] {
            assert_eq!(after_restart(torn), "old text");
        }
        for whole in ["old text", "NEW", "typed since"] {
            assert_eq!(after_restart(whole), whole);
        }
    }
}
