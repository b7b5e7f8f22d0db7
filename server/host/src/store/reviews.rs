//! Unreviewed changes, in one file for each file that has some.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tandem_agent::conversation::FORMAT;
use tandem_agent::{StoredReview, lock};

use crate::places::create_private_folder;
use crate::platform::FileFacts;

pub struct Reviews {
    folder: PathBuf,
    /// The files as they were last read or written here. Each holds a whole text, so it is read
    /// again only when another Tandem has replaced it.
    known: Mutex<HashMap<PathBuf, Stamp>>,
}

type Stamp = (u64, u64, i64);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    review: T,
}

impl Reviews {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, known: Mutex::default() }
    }

    pub fn load(&self, only: Option<&Path>) -> Vec<StoredReview> {
        let all = || {
            fs::read_dir(&self.folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect()
        };
        let files: Vec<_> = only.map_or_else(all, |path| vec![self.file(path)]);
        let load = |file: PathBuf| {
            let stamp = self.new_stamp(&file)?;
            let stored = read(&file).filter(|stored| stored.format == FORMAT)?;
            lock(&self.known).insert(file, stamp);
            Some(stored.review)
        };
        files.into_iter().filter_map(load).collect()
    }

    pub fn store(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()> {
        let file = self.file(path);
        let theirs = self.new_stamp(&file).and_then(|_| read::<serde::de::IgnoredAny>(&file));
        if theirs.is_some_and(|stored| stored.format > FORMAT) {
            return Err(io::Error::other("a newer Tandem has stored its own"));
        }
        let Some(review) = review else {
            return fs::remove_file(file)
                .or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) });
        };
        create_private_folder(&self.folder)?;
        let mut new = tempfile::NamedTempFile::new_in(&self.folder)?;
        new.write_all(&serde_json::to_vec(&Versioned { format: FORMAT, review })?)?;
        let stamp = stamp(&new.persist(&file)?.metadata()?);
        lock(&self.known).insert(file, stamp);
        Ok(())
    }

    /// `None` if there is no such file, or it is known.
    fn new_stamp(&self, file: &Path) -> Option<Stamp> {
        let stamp = stamp(&fs::metadata(file).ok()?);
        (lock(&self.known).get(file) != Some(&stamp)).then_some(stamp)
    }

    fn file(&self, path: &Path) -> PathBuf {
        let hash = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
        self.folder.join(format!("{}.json", &hash[..32]))
    }
}

fn stamp(file: &Metadata) -> Stamp {
    (file.inode(), file.len(), file.modified_at())
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Option<Versioned<T>> {
    file.extension().filter(|extension| *extension == "json")?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
