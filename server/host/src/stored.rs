//! Small stored files that every Tandem shares. One in a newer [`format`] is neither read nor changed.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use tandem_agent::format;

use crate::disk;
use crate::places::replace_private;
use crate::platform::{create_private_folder, private_file};

/// Empty if there is no such file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = match disk::read(path) {
        Err(error) if error.kind() == ErrorKind::NotADirectory => Vec::new(),
        bytes => bytes?.unwrap_or_default(),
    };
    format::check(&bytes).map(|()| bytes)
}

pub fn replace(path: &Path, content: &impl Serialize) -> io::Result<()> {
    read(path)?;
    replace_private(path, &format::marked(content)?).map(drop)
}

/// In one write to the end, so that two processes lose nothing of each other's. Both may write the
/// first line.
pub fn append(path: &Path, lines: &str) -> io::Result<()> {
    let mut bytes = Vec::new();
    if read(path)?.is_empty() {
        bytes = [format::marked(&())?, b"\n".into()].concat();
    }
    bytes.extend(lines.as_bytes());
    path.parent().map(create_private_folder).transpose()?;
    private_file().append(true).create(true).open(path)?.write_all(&bytes)
}

pub fn remove(path: &Path) -> io::Result<()> {
    read(path).and_then(|_| remove_if_there(path))
}

pub(crate) fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Puts the path before an error.
pub fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
