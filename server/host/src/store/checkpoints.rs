//! File contents beside a log, each under its hash.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::entries;
use crate::places::{create_private, create_private_folder};

const FOLDER: &str = "checkpoints";

pub fn keep(conversation: &Path, bytes: &[u8]) -> io::Result<String> {
    let hash = blake3::hash(bytes).to_hex().to_string();
    let path = conversation.join(FOLDER).join(&hash);
    // A short one was cut off by a crash.
    if !fs::metadata(&path).is_ok_and(|kept| kept.len() == bytes.len() as u64) {
        create_private(&path)?.write_all(bytes)?;
    }
    Ok(hash)
}

pub fn kept(conversation: &Path, hash: &str) -> io::Result<Vec<u8>> {
    let expected = blake3::Hash::from_hex(hash).map_err(io::Error::other)?;
    let bytes = fs::read(conversation.join(FOLDER).join(hash)).ok();
    let whole = bytes.filter(|bytes| blake3::hash(bytes) == expected);
    whole.ok_or_else(|| io::Error::other("its checkpoint is missing or damaged"))
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    create_private_folder(&to.join(FOLDER))?;
    entries(&from.join(FOLDER)).try_for_each(|kept| {
        let copy = to.join(FOLDER).join(kept.file_name());
        fs::hard_link(kept.path(), &copy).or_else(|_| fs::copy(kept.path(), &copy).map(drop))
    })
}
