//! What each file held at the last look: in git where that is certain, else in a copy.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::blobs::{self, BlobId};
use super::copies::{Copies, Span};
use crate::disk;
use crate::tree::entry::Gap;
use crate::tree::stamp::Stamp;
use crate::tree::{Node, Tree};

pub const LARGEST_FILE: u64 = 8 << 20;
const MOST_COPIED: u64 = 256 << 20;
/// A command can delete or move a nested repository, objects and all, so small ones are copied.
const MOST_COPIED_FROM_NESTED: u64 = 16 << 20;
/// Copies that are no longer needed are cleared out when they pass the others by this much.
const SLACK: u64 = 32 << 20;

enum Held {
    Blob { repository: u32, id: BlobId },
    Copy(Span),
}

/// Paths are relative to the root.
pub struct Baseline {
    root: PathBuf,
    held: HashMap<PathBuf, Held>,
    repositories: Vec<PathBuf>,
    copies: Copies,
    bytes_copied: u64,
}

/// What the baseline is to become. Until it is applied, the baseline stays as it was.
pub struct Update {
    files: Vec<(PathBuf, Option<Span>)>,
    bytes_copied: u64,
}

impl Baseline {
    pub fn new(root: &Path, files: Files, stop: &CancellationToken) -> Self {
        let mut baseline = Self {
            root: root.to_owned(),
            held: HashMap::new(),
            repositories: Vec::new(),
            copies: Copies::default(),
            bytes_copied: 0,
        };
        let (mut to_copy, mut nested_room) = (Vec::new(), MOST_COPIED_FROM_NESTED);
        for (folder, mut files) in files {
            let size: u64 = files.values().map(|stamp| stamp.size).sum();
            if !folder.as_os_str().is_empty() && size <= nested_room {
                nested_room -= size;
            } else if !stop.is_cancelled() {
                baseline.leave_to_git(&folder, &mut files);
            }
            to_copy.extend(files.into_iter().map(|(path, stamp)| (stamp.size, folder.join(path))));
        }
        // If there is not room for all, the smallest make the most of it.
        to_copy.sort_unstable_by_key(|(size, _)| *size);
        let mut update = baseline.begin_update();
        for (size, path) in to_copy {
            if update.bytes_copied + size > MOST_COPIED || stop.is_cancelled() {
                break;
            }
            if let Ok(bytes) = baseline.read_disk(&path) {
                baseline.stage(&mut update, &path, Some(&bytes));
            }
        }
        baseline.apply(update);
        baseline
    }

    /// Takes out of `files` those that git holds.
    fn leave_to_git(&mut self, folder: &Path, files: &mut HashMap<PathBuf, Stamp>) {
        let place = self.root.join(folder);
        if !crate::git::is_in_repository(&place) {
            return;
        }
        let found = blobs::find(&place, files)
            .inspect_err(|error| tracing::info!("copying {}, as git: {error}", place.display()))
            .unwrap_or_default();
        let repository = self.repositories.len() as u32;
        self.repositories.push(place);
        self.held.reserve(found.len());
        for (path, id) in found {
            files.remove(&path);
            self.held.insert(folder.join(path), Held::Blob { repository, id });
        }
    }

    pub fn read_disk(&self, path: &Path) -> Result<Vec<u8>, Gap> {
        match disk::read(&self.root.join(path)) {
            Ok(Some(bytes)) if bytes.len() as u64 > LARGEST_FILE => Err(Gap::TooLarge),
            Ok(Some(bytes)) => Ok(bytes),
            _ => Err(Gap::Unreadable),
        }
    }

    /// Gives `take` the earlier bytes of each path, one at a time and in any order. It may stage
    /// changes meanwhile. Each repository is asked once.
    pub fn recall(
        &mut self,
        paths: &[&Path],
        mut take: impl FnMut(&mut Self, &Path, Result<Vec<u8>, Gap>),
    ) {
        let mut in_git = BTreeMap::<_, Vec<_>>::new();
        for &path in paths {
            match self.held.get(path) {
                Some(Held::Blob { repository, id }) => {
                    in_git.entry(*repository).or_default().push((path, id.clone()));
                }
                Some(&Held::Copy(span)) => {
                    let bytes = self.copies.read(span).map_err(|_| Gap::NoCopy);
                    take(self, path, bytes);
                }
                None => take(self, path, Err(Gap::NoCopy)),
            }
        }
        for (repository, files) in in_git {
            let folder = self.repositories[repository as usize].clone();
            let ids: Vec<_> = files.iter().map(|(_, id)| &**id).collect();
            let mut missing: Vec<_> = files.iter().map(|(path, _)| Some(*path)).collect();
            let outcome = blobs::read(&folder, &ids, |position, bytes| {
                missing[position] = None;
                take(self, files[position].0, Ok(bytes));
            });
            if let Err(error) = outcome {
                tracing::warn!("cannot read from git in {}: {error}", folder.display());
            }
            for path in missing.into_iter().flatten() {
                take(self, path, Err(Gap::NotInGit));
            }
        }
    }

    pub fn begin_update(&mut self) -> Update {
        if self.copies.length() > 2 * self.bytes_copied + SLACK {
            let spans = self.held.values_mut().filter_map(|held| match held {
                Held::Copy(span) => Some(span),
                Held::Blob { .. } => None,
            });
            if let Err(error) = self.copies.retain(spans.collect()) {
                tracing::warn!("cannot clear out old copies: {error}");
            }
        }
        Update { files: Vec::new(), bytes_copied: self.bytes_copied }
    }

    /// Notes what `path` holds now, or that this is not known. Once for each path in an update.
    pub fn stage(&mut self, update: &mut Update, path: &Path, bytes: Option<&[u8]>) {
        if let Some(Held::Copy(old)) = self.held.get(path) {
            update.bytes_copied -= old.length;
        }
        let span = bytes
            .filter(|bytes| update.bytes_copied + bytes.len() as u64 <= MOST_COPIED)
            .and_then(|bytes| self.copies.add(bytes).ok());
        update.bytes_copied += span.map_or(0, |span| span.length);
        update.files.push((path.to_owned(), span));
    }

    pub fn apply(&mut self, update: Update) {
        self.bytes_copied = update.bytes_copied;
        for (path, span) in update.files {
            match span {
                Some(span) => self.held.insert(path, Held::Copy(span)),
                None => self.held.remove(&path),
            };
        }
    }
}

/// Each file under its nearest repository, or else under the root, and relative to that.
pub type Files = BTreeMap<PathBuf, HashMap<PathBuf, Stamp>>;

pub fn files_by_repository(tree: &Tree) -> Files {
    let root = Path::new("");
    let mut groups = Files::new();
    tree.each_file(root, |path, Node { entry, .. }| {
        let nearest = path.ancestors().skip(1).find(|folder| tree.repositories().contains(*folder));
        let folder = nearest.unwrap_or(root);
        let inside = path.strip_prefix(folder).unwrap_or(path);
        if entry.stamp.size <= LARGEST_FILE {
            groups.entry(folder.to_owned()).or_default().insert(inside.to_owned(), entry.stamp);
        }
    });
    groups
}
