//! Unreviewed changes, in one file for each file that has some.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tandem_agent::StoredReview;
use tandem_agent::conversation::FORMAT;

use crate::places::create_private_folder;

pub struct Reviews(pub PathBuf);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    review: T,
}

impl Reviews {
    pub fn load(&self, only: Option<&Path>) -> Vec<StoredReview> {
        let all = || {
            fs::read_dir(&self.0)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect()
        };
        let files: Vec<_> = only.map_or_else(all, |path| vec![self.file(path)]);
        files
            .iter()
            .filter_map(|file| read(file))
            .filter(|stored| stored.format == FORMAT)
            .map(|s| s.review)
            .collect()
    }

    pub fn store(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()> {
        let file = self.file(path);
        if read::<serde::de::IgnoredAny>(&file).is_some_and(|stored| stored.format > FORMAT) {
            return Err(io::Error::other("a newer Tandem has stored its own"));
        }
        let Some(review) = review else {
            return fs::remove_file(file)
                .or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) });
        };
        create_private_folder(&self.0)?;
        let mut new = tempfile::NamedTempFile::new_in(&self.0)?;
        new.write_all(&serde_json::to_vec(&Versioned { format: FORMAT, review })?)?;
        Ok(new.persist(file).map(drop)?)
    }

    fn file(&self, path: &Path) -> PathBuf {
        let hash = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
        self.0.join(format!("{}.json", &hash[..32]))
    }
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Option<Versioned<T>> {
    file.extension().filter(|extension| *extension == "json")?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
