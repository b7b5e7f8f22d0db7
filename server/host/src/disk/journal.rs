//! Writes in place, for files that a rename would harm. An entry holds both versions while the
//! write lasts, so that the next start can put a torn file back.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tandem_agent::format;

use crate::places::create_private_folder;
use crate::platform;

#[derive(Clone)]
pub struct Journal(pub PathBuf);

/// The first line of an entry. The old bytes and then the new follow it.
#[derive(Serialize, Deserialize)]
struct Head {
    path: PathBuf,
    old_length: usize,
}

impl Journal {
    pub fn write_in_place(&self, path: &Path, mut file: File, new: &[u8]) -> io::Result<()> {
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        create_private_folder(&self.0)?;
        let entry = tempfile::Builder::new().prefix("write-").tempfile_in(&self.0)?;
        // Held while the write lasts, so that another Tandem that starts leaves the entry alone.
        entry.as_file().lock()?;
        let mut out = BufWriter::new(entry.as_file());
        let head = format::marked(&Head { path: path.to_owned(), old_length: old.len() })?;
        [head.as_slice(), b"\n", &old, new].iter().try_for_each(|part| out.write_all(part))?;
        out.into_inner()?.sync_data()?;
        overwrite(&file, new).inspect_err(|_| {
            if overwrite(&file, &old).is_err() {
                drop(entry.keep());
            }
        })
    }

    pub fn repair(&self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if let Err(error) = repair(&entry.path()) {
                tracing::warn!("cannot finish the write in {}: {error}", entry.path().display());
            }
        }
    }
}

fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    platform::write_at(file, bytes, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

fn repair(entry_path: &Path) -> io::Result<()> {
    let mut entry = File::open(entry_path)?;
    if entry.try_lock().is_err() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes)?;
    format::check(&bytes)?;
    if let Some((path, old, new)) = parse(&bytes)
        && super::read(&path)?.is_some_and(|now| is_torn(&now, old, new))
    {
        overwrite(&OpenOptions::new().write(true).open(&path)?, old)?;
        tracing::warn!("restored {}, whose last write was cut short", path.display());
    }
    fs::remove_file(entry_path)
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
