//! What is known of the shell at one point of a command line.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

const MOST_FOLDERS: usize = 6;
const MOST_VARIABLES: usize = 32;
const LONGEST_VALUE: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    /// Every folder that it may be in.
    pub folders: Vec<PathBuf>,
    /// It may be in yet another.
    pub is_lost: bool,
    /// Something has changed how words expand, such as `shopt` or `IFS`.
    pub is_unusual: bool,
    /// Descriptors were juggled, so `/dev/stdout` may be any file.
    pub is_rewired: bool,
    /// Those that the command has set, with their values where known. Others are the environment's.
    pub variables: BTreeMap<String, Option<Rc<str>>>,
}

impl State {
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.variables.remove(name);
        if self.variables.len() < MOST_VARIABLES {
            self.variables.insert(
                name.into(),
                value.filter(|value| value.len() <= LONGEST_VALUE).map(Rc::from),
            );
        }
    }

    /// Keeps only what holds whichever of the two ways the command went.
    pub fn join(&mut self, other: &Self) {
        self.is_lost |= other.is_lost;
        self.is_unusual |= other.is_unusual;
        self.is_rewired |= other.is_rewired;
        self.folders.extend(other.folders.iter().cloned());
        // The shallowest are kept, so that a loop which keeps descending settles.
        self.folders.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
        self.folders.dedup();
        self.is_lost |= self.folders.len() > MOST_FOLDERS;
        self.folders.truncate(MOST_FOLDERS);
        self.variables.retain(|name, value| {
            let theirs = other.variables.get(name);
            if theirs != Some(value) {
                *value = None;
            }
            theirs.is_some()
        });
    }
}

/// Works out `.` and `..` by the text alone.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() || tidy.has_root() => {
                tidy.pop();
            }
            _ => tidy.push(component),
        }
    }
    tidy
}
