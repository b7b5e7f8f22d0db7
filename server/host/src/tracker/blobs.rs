//! Finds the files whose very bytes git already holds, and reads those back.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git;
use crate::tree::stamp::{self, Stamp, Time};

/// These can change bytes on the way into git and keep their number. Line endings cannot.
const REWRITING: [&[u8]; 3] = [b"filter", b"ident", b"working-tree-encoding"];

pub type BlobId = Box<str>;

/// Those of `files` that have not been touched since git stored them, and that it stored as they
/// were. Paths are relative to `folder`. No file is read, so no filter can run.
pub fn find(folder: &Path, files: &HashMap<PathBuf, Stamp>) -> io::Result<Vec<(PathBuf, BlobId)>> {
    let mut clean = unchanged_since_indexed(folder, files)?;
    if clean.is_empty() {
        return Ok(clean);
    }
    let (rewritten, sizes) = std::thread::scope(|scope| {
        let rewritten = scope.spawn(|| rewritten(folder, &clean));
        let sizes = sizes(folder, &clean);
        (rewritten.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into())), sizes)
    });
    let (rewritten, mut sizes) = (rewritten?, sizes?.into_iter());
    clean.retain(|(path, _)| {
        sizes.next().flatten() == Some(files[path].size) && !rewritten.contains(path)
    });
    Ok(clean)
}

/// Gives `take` the position in `ids` and the bytes of each blob that git still has.
pub fn read(folder: &Path, ids: &[&str], mut take: impl FnMut(usize, Vec<u8>)) -> io::Result<()> {
    // A root inside a repository may itself have been deleted.
    let folder = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder);
    git::pipe(folder, &["cat-file", "--batch", "--buffer"], ids.join("\n").as_bytes(), |output| {
        for position in 0..ids.len() {
            let header = field(output, b'\n')?.ok_or(io::ErrorKind::UnexpectedEof)?;
            if let Some(size) = blob_size(&header) {
                let mut bytes = vec![0; size as usize];
                output.read_exact(&mut bytes)?;
                output.read_exact(&mut [0])?;
                take(position, bytes);
            }
        }
        Ok(())
    })
}

fn unchanged_since_indexed(
    folder: &Path,
    files: &HashMap<PathBuf, Stamp>,
) -> io::Result<Vec<(PathBuf, BlobId)>> {
    let index = git::pipe(folder, &["rev-parse", "--git-path", "index"], &[], |output| {
        Ok(path(&field(output, b'\n')?.unwrap_or_default()))
    })?;
    let Some(index) = Stamp::at(&folder.join(index)) else { return Ok(Vec::new()) };
    git::pipe(folder, &["ls-files", "-z", "-v", "--stage", "--debug"], &[], |output| {
        let (mut clean, mut details) = (Vec::new(), String::new());
        while let Some(entry) = field(output, 0)? {
            details.clear();
            for _ in 0..5 {
                output.read_line(&mut details)?;
            }
            let indexed = Indexed::parse(&entry, &details).ok_or(io::ErrorKind::InvalidData)?;
            // A write in the tick in which the index was saved may have left no trace.
            let is_clean = |stamp: &Stamp| indexed.matches(stamp) && stamp.changed < index.modified;
            if indexed.is_ordinary && files.get(&indexed.path).is_some_and(is_clean) {
                clean.push((indexed.path, indexed.id));
            }
        }
        Ok(clean)
    })
}

/// What the index remembers of a file.
struct Indexed {
    path: PathBuf,
    id: BlobId,
    /// Not in conflict, assumed unchanged or skipped.
    is_ordinary: bool,
    changed: Time,
    modified: Time,
    inode: u32,
    size: u64,
}

impl Indexed {
    /// `entry` is `TAG MODE ID STAGE\tPATH`, and `details` has words such as `ino: 12`.
    fn parse(entry: &[u8], details: &str) -> Option<Self> {
        let tab = entry.iter().position(|&byte| byte == b'\t')?;
        let mut words = str::from_utf8(&entry[..tab]).ok()?.split(' ');
        let (tag, id, stage) = (words.next()?, words.nth(1)?, words.next()?);
        let mut words = details.split_ascii_whitespace();
        let mut value = |name: &str| words.find(|word| *word == name).and_then(|_| words.next());
        let time = |value: &str| {
            let (seconds, nanoseconds) = value.split_once(':')?;
            Some(stamp::time(seconds.parse().ok()?, nanoseconds.parse().ok()?))
        };
        Some(Self {
            path: path(&entry[tab + 1..]),
            id: id.into(),
            is_ordinary: tag == "H" && stage == "0",
            changed: time(value("ctime:")?)?,
            modified: time(value("mtime:")?)?,
            inode: value("ino:")?.parse().ok()?,
            size: value("size:")?.parse().ok()?,
        })
    }

    /// Stricter than git's own test, which settings can loosen.
    fn matches(&self, stamp: &Stamp) -> bool {
        (self.changed, self.modified, self.inode, self.size)
            == (stamp.changed, stamp.modified, stamp.inode as u32, stamp.size)
    }
}

fn rewritten(folder: &Path, files: &[(PathBuf, BlobId)]) -> io::Result<HashSet<PathBuf>> {
    let paths: Vec<_> = files.iter().map(|(path, _)| path.as_os_str().as_encoded_bytes()).collect();
    git::pipe(folder, &["check-attr", "-z", "--stdin", "--all"], &paths.join(&0), |output| {
        let mut rewritten = HashSet::new();
        while let (Some(file), Some(attribute), Some(value)) =
            (field(output, 0)?, field(output, 0)?, field(output, 0)?)
        {
            if REWRITING.contains(&attribute.as_slice()) && value != b"unset" {
                rewritten.insert(path(&file));
            }
        }
        Ok(rewritten)
    })
}

/// `None` for a blob that is missing, as in a partial clone.
fn sizes(folder: &Path, files: &[(PathBuf, BlobId)]) -> io::Result<Vec<Option<u64>>> {
    let ids = files.iter().map(|(_, id)| &**id).collect::<Vec<_>>().join("\n");
    git::pipe(folder, &["cat-file", "--batch-check", "--buffer"], ids.as_bytes(), |output| {
        output.split(b'\n').map(|header| Ok(blob_size(&header?))).collect()
    })
}

/// From `ID blob SIZE`.
fn blob_size(header: &[u8]) -> Option<u64> {
    str::from_utf8(header).ok()?.split_once(" blob ")?.1.parse().ok()
}

fn field(output: &mut dyn BufRead, end: u8) -> io::Result<Option<Vec<u8>>> {
    output.split(end).next().transpose()
}

fn path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into()
}
