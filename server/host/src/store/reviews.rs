//! Unreviewed changes, in one file for each file that has some.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tandem_agent::{StoredReview, format, lock};

use super::entries;
use crate::places::replace_private;
use crate::platform::FileFacts;
use crate::stored;

pub struct Reviews {
    folder: PathBuf,
    /// The files as they were last read or written here, and whether that went well. Each holds a
    /// whole text, so it is read again only when another Tandem has replaced it.
    known: Mutex<HashMap<PathBuf, (Stamp, bool)>>,
}

type Stamp = (u64, u64, i64);

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    review: T,
}

impl Reviews {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, known: Mutex::default() }
    }

    pub fn load(&self, only: Option<&Path>) -> Vec<io::Result<StoredReview>> {
        let is_review = |file: &PathBuf| file.extension().is_some_and(|end| end == "json");
        let all = || entries(&self.folder).map(|entry| entry.path()).filter(is_review).collect();
        let files: Vec<_> = only.map_or_else(all, |path| vec![self.file(path)]);
        let load = |file: PathBuf| {
            let stamp = stamp(&fs::metadata(&file).ok()?);
            if lock(&self.known).get(&file).is_some_and(|(known, _)| *known == stamp) {
                return None;
            }
            let bytes = read(&file);
            lock(&self.known).insert(file, (stamp, bytes.is_ok()));
            let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).ok();
            Some(bytes.map(parse).transpose()?.map(|Stored { review }| review))
        };
        files.into_iter().filter_map(load).collect()
    }

    pub fn store(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()> {
        let file = self.file(path);
        let old = fs::metadata(&file).ok().map(|old| stamp(&old));
        if old.is_some_and(|old| lock(&self.known).get(&file) != Some(&(old, true))) {
            read(&file)?;
        }
        let Some(review) = review else { return stored::remove_if_there(&file) };
        let new = replace_private(&file, &format::marked(&Stored { review })?)?;
        lock(&self.known).insert(file, (stamp(&new.metadata()?), true));
        Ok(())
    }

    pub fn file(&self, path: &Path) -> PathBuf {
        let hash = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
        self.folder.join(format!("{}.json", &hash[..32]))
    }
}

fn stamp(file: &Metadata) -> Stamp {
    (file.inode(), file.len(), file.modified_at())
}

/// Only a newer format is an error. Another Tandem may just have removed the file.
fn read(file: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(file).unwrap_or_default();
    format::check(&bytes).map(|()| bytes).map_err(stored::at(file))
}
