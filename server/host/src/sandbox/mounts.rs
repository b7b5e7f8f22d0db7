//! Works out the file system that a confined command sees.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tandem_policy::Confinement;

use super::git::Fillings;
use super::placeholders::{Placeholder, is_placeholder};
use crate::resolve;

/// The one place under `/dev` where people keep files.
const SHARED_MEMORY: &str = "/dev/shm";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mount {
    ReadOnly,
    Writable,
    /// A writable folder that cannot be renamed, which would take what it holds out of its rules.
    Pinned,
    /// A read-only file in a writable folder.
    Frozen,
    /// A file that cannot be opened.
    Masked,
    /// A read-only folder with nothing in it but deeper mounts.
    Empty,
    Temporary,
    Devices,
    Processes,
}

/// In the order of paths, so each comes after those that it lies in.
pub struct Mounts(pub BTreeMap<PathBuf, Mount>);

pub fn plan(
    confinement: &Confinement,
    needed: &[PathBuf],
    fillings: &Fillings,
) -> io::Result<(Mounts, Vec<Placeholder>)> {
    let (mut mounts, mut placeholders) = (Mounts::basic(), Vec::new());
    for folder in real(&confinement.writable).into_iter().filter(|path| path.exists()) {
        mounts.reveal(&folder, Mount::Writable);
    }
    let wanted = confinement.readable.iter().chain(needed).cloned().chain(env::home_dir());
    let wanted: BTreeSet<_> = wanted.chain(tool_folders()).collect();
    for path in wanted.union(&real(&wanted)) {
        let is_replaced = match mounts.at(path) {
            Mount::Empty | Mount::Temporary => true,
            Mount::Devices => path.parent().is_some_and(|above| above.starts_with(SHARED_MEMORY)),
            _ => false,
        };
        let may_undo = !mounts.0.contains_key(path) || confinement.readable.contains(path);
        if is_replaced && may_undo && path.exists() {
            mounts.reveal(path, Mount::ReadOnly);
        }
    }
    if mounts.at(Path::new("/tmp")) == Mount::ReadOnly {
        mounts.0.insert(SHARED_MEMORY.into(), Mount::Temporary);
    }
    let fillings: BTreeMap<_, _> = fillings
        .iter()
        .filter_map(|(path, text)| Some((real([path]).pop_first()?, *text)))
        .collect();
    for path in real(&confinement.read_only) {
        placeholders.extend(mounts.freeze(&path, fillings.get(&path).copied())?);
    }
    real(&confinement.hidden).iter().for_each(|path| mounts.hide(path));
    // A socket answers on a read-only mount too, and an editor's runs any command.
    real(&sockets()).iter().for_each(|socket| mounts.hide(socket));
    Ok((mounts, placeholders))
}

impl Mounts {
    fn basic() -> Self {
        let mounts = [
            ("/", Mount::ReadOnly),
            ("/dev", Mount::Devices),
            ("/proc", Mount::Processes),
            ("/run", Mount::Empty),
            ("/tmp", Mount::Temporary),
        ];
        let present = mounts.map(|(path, mount)| Some((fs::canonicalize(path).ok()?, mount)));
        Self(present.into_iter().flatten().collect())
    }

    pub fn temporary(&self) -> &Path {
        let own = self.0.iter().find(|(_, mount)| **mount == Mount::Temporary);
        own.map_or(Path::new("/tmp"), |(path, _)| path)
    }

    /// The mount that `path` lies in, and where that starts.
    fn around<'a>(&self, path: &'a Path) -> (&'a Path, Mount) {
        let found = path.ancestors().find_map(|start| Some((start, *self.0.get(start)?)));
        found.unwrap_or((path, Mount::Empty))
    }

    fn at(&self, path: &Path) -> Mount {
        self.around(path).1
    }

    fn is_real(&self, path: &Path) -> bool {
        matches!(self.at(path), Mount::ReadOnly | Mount::Writable | Mount::Pinned | Mount::Frozen)
    }

    fn reveal(&mut self, path: &Path, mount: Mount) {
        // The way to it must not be the command's to write in, or to swap for a link.
        if let (start, Mount::Temporary) = self.around(path)
            && let Some(first) = path.ancestors().find(|first| first.parent() == Some(start))
        {
            self.0.insert(first.to_owned(), Mount::Empty);
        }
        self.0.insert(path.to_owned(), mount);
    }

    fn freeze(
        &mut self,
        path: &Path,
        filling: Option<&'static str>,
    ) -> io::Result<Option<Placeholder>> {
        let (start, Mount::Writable | Mount::Pinned) = self.around(path) else { return Ok(None) };
        let steps: Vec<_> = path.ancestors().take_while(|step| *step != start).collect();
        let is_end = |step: &&&Path| !step.is_dir() || is_placeholder(step);
        let end = steps.iter().rev().find(is_end).map_or(path, |step| step);
        let mut placeholder = None;
        if !end.exists() || is_placeholder(end) {
            placeholder = match Placeholder::hold(end, filling.filter(|_| end == path)) {
                Ok(placeholder) => placeholder,
                Err(error) => match error.kind() {
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => return Ok(None),
                    kind => {
                        return Err(io::Error::new(kind, format!("{}: {error}", end.display())));
                    }
                },
            };
        }
        self.cover(end, if end.is_dir() { Mount::ReadOnly } else { Mount::Frozen });
        Ok(placeholder)
    }

    fn hide(&mut self, path: &Path) {
        let Ok(file) = fs::metadata(path) else { return };
        if file.is_dir() && self.is_real(path) {
            let inside = self.0.range(path.to_owned()..).map(|(inner, _)| inner.clone());
            let inside: Vec<_> = inside.take_while(|inner| inner.starts_with(path)).collect();
            inside.iter().for_each(|inner| _ = self.0.remove(inner));
            self.cover(path, Mount::Empty);
        } else if self.is_real(path) {
            self.cover(path, Mount::Masked);
        }
    }

    fn cover(&mut self, path: &Path, mount: Mount) {
        for folder in path.ancestors().skip(1) {
            if matches!(self.at(folder), Mount::Writable | Mount::Pinned) {
                self.0.entry(folder.to_owned()).or_insert(Mount::Pinned);
            }
        }
        self.0.insert(path.to_owned(), mount);
    }
}

fn real<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    paths.into_iter().filter_map(|path| resolve(Path::new("/"), path).ok()).collect()
}

/// Nix and some version managers put programs under `/run`, with their libraries beside `bin`.
fn tool_folders() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let with_prefix = |folder: PathBuf| {
        let prefix = folder.parent().filter(|_| folder.ends_with("bin")).map(Path::to_owned);
        prefix.into_iter().chain([folder])
    };
    env::split_paths(&path).filter(|folder| folder.is_absolute()).flat_map(with_prefix).collect()
}

/// The Unix sockets that are bound on this machine now.
fn sockets() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path = |line: &[u8]| {
        let start = line.windows(2).position(|pair| pair == b" /")?;
        Some(PathBuf::from(OsStr::from_bytes(&line[start + 1..])))
    };
    let mut sockets: BTreeSet<_> = table.split(|byte| *byte == b'\n').filter_map(path).collect();
    sockets.retain(|path| fs::metadata(path).is_ok_and(|file| file.file_type().is_socket()));
    sockets
}
