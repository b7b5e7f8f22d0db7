//! Whose memory a folder gets, and the files in it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tandem_agent::ports::MemoryFile;
use tandem_text::Stored;

use super::{entries, modified_ms};
use crate::git::Repository;
use crate::platform::FileFacts;
use crate::stored;

/// In bytes. The rest of a note plays no part in finding it.
const LONGEST_NOTE: u64 = 32 << 10;

/// The main work tree of the repository around `root`, or else `root`. A repository of dotfiles
/// does not make one project of all that is in the home folder.
pub fn owner(root: &Path, home: &Path) -> PathBuf {
    let nearest = Repository::around(root).into_iter().next();
    match nearest.filter(|repository| repository.top != home) {
        Some(linked) if linked.is_linked() => match linked.common.parent() {
            Some(top) if linked.common.ends_with(".git") => top.to_owned(),
            _ => linked.common,
        },
        Some(repository) => repository.top,
        None => root.to_owned(),
    }
}

/// Notes are plain Markdown, so a later format names itself in a file beside them.
pub fn check_format(folder: &Path) -> io::Result<()> {
    let mark = folder.join("format.json");
    stored::read(&mark).map(drop).map_err(stored::at(&mark))
}

/// Links are left out, since they could lead to any file.
pub fn files(folder: &Path) -> Vec<MemoryFile> {
    let describe = |entry: fs::DirEntry| {
        let path = Some(entry.path()).filter(|path| path.extension().is_some_and(|e| e == "md"))?;
        let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        let stamp = (file.len(), file.modified_at(), file.changed_at());
        Some(MemoryFile { path, modified_ms: modified_ms(&file), stamp })
    };
    entries(folder).filter_map(describe).collect()
}

pub fn text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(4 << 10);
    File::open(path)?.take(LONGEST_NOTE).read_to_end(&mut bytes)?;
    Ok(Stored::decode(bytes).map_err(io::Error::other)?.text().to_owned())
}
