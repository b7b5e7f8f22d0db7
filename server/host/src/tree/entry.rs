//! A name in a folder, and how it differs between two looks.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::PathBuf;

use super::stamp::{Stamp, Time};
use crate::platform::FileFacts;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub stamp: Stamp,
    pub is_folder: bool,
    /// Why its bytes, or the files in it, are not followed.
    pub gap: Option<Gap>,
    /// Its stamp was too new to vouch for its bytes.
    pub was_fresh: bool,
    pub has_other_names: bool,
}

impl Entry {
    pub fn new(metadata: &Metadata, is_ignored: bool, now: Time) -> Self {
        let gap = if is_ignored {
            Some(Gap::Ignored)
        } else if metadata.is_symlink() {
            Some(Gap::Link)
        } else {
            (!metadata.is_file() && !metadata.is_dir()).then_some(Gap::Special)
        };
        let (stamp, is_folder) = (Stamp::of(metadata), metadata.is_dir());
        let is_file = gap.is_none() && !is_folder;
        let (was_fresh, has_other_names) =
            (is_file && stamp.is_fresh(now), is_file && metadata.has_other_names());
        Self { stamp, is_folder, gap, was_fresh, has_other_names }
    }

    pub fn is_followed_folder(&self) -> bool {
        self.is_folder && self.gap.is_none()
    }
}

/// Why a change cannot be undone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Ignored,
    Link,
    Special,
    Unreadable,
    TooLarge,
    NoCopy,
    NotInGit,
    NotStored,
    MovedIn,
    TooManyFiles,
    TooDeep,
    NotTracked,
}

impl Gap {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Link => "a link",
            Self::Special => "not a regular file",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "too large",
            Self::NoCopy => "no copy was kept",
            Self::NotInGit => "git no longer has it",
            Self::NotStored => "could not be stored",
            Self::MovedIn => "moved or linked from elsewhere",
            Self::TooManyFiles => "too many files",
            Self::TooDeep => "folders nested too deeply",
            Self::NotTracked => "not tracked beforehand",
        }
    }
}

/// A path that may have changed; only its bytes can tell. A followed folder counts as absent here,
/// since its files stand for it.
#[derive(Debug, Clone, Copy)]
pub struct Touch {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    /// The kernel saw a write, whatever the stamps say.
    pub was_written: bool,
    pub by_tandem: bool,
}

impl Touch {
    /// Takes in what happened to the same path afterwards.
    pub fn extend(&mut self, later: Self) {
        let is_as_left = self.after.map(|old| old.stamp) == later.after.map(|new| new.stamp);
        self.by_tandem = later.by_tandem || (self.by_tandem && is_as_left && !later.was_written);
        self.was_written |= later.was_written;
        self.after = later.after;
    }

    pub fn shows_change(&self) -> bool {
        let stamp = |entry: Option<Entry>| entry.map(|entry| entry.stamp);
        self.was_written || stamp(self.before) != stamp(self.after)
    }
}

/// By path inside the root.
pub type Touched = BTreeMap<PathBuf, Touch>;

pub fn note(touched: &mut Touched, path: PathBuf, touch: Touch) {
    touched.entry(path).and_modify(|earlier| earlier.extend(touch)).or_insert(touch);
}
