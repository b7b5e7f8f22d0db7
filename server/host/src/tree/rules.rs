//! Which paths are left out, and which files decide that.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::gitignore::gitconfig_excludes_path;
use ignore::{IncrementalIgnore, WalkBuilder};

use crate::disk::TEMPORARY_NAME;
use crate::git::Repository;

const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

/// What counts as ignored, for searches and checkpoints alike.
pub fn walker(root: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).require_git(false);
    builder.filter_entry(|entry| entry.file_name() != ".git" && !is_temporary(entry.file_name()));
    builder
}

/// The walker's rules for single paths. Each ignore file is read once, when first needed.
pub struct Rules(Vec<IncrementalIgnore>);

impl Rules {
    pub fn new(root: &Path) -> Self {
        Self(walker(root).build_matchers())
    }

    pub fn ignore(&mut self, inside: &Path, is_folder: bool) -> bool {
        self.0.iter_mut().any(|rules| rules.matched(inside, is_folder).is_ignore())
    }
}

/// Whether a change to this name can change what is ignored in its folder.
pub fn holds_rules(name: &OsStr) -> bool {
    name == ".git" || IGNORE_FILES.iter().any(|file| name == *file)
}

/// The files with rules for `root` that lie in none of its watched folders. `links` are the ignore
/// files in it that lead elsewhere.
pub fn unwatched_files(
    root: &Path,
    repositories: &BTreeSet<PathBuf>,
    links: &BTreeSet<PathBuf>,
) -> Vec<PathBuf> {
    let above = || root.ancestors().skip(1);
    let tops = above().map(Path::to_owned).chain(repositories.iter().map(|top| root.join(top)));
    let excludes = tops.filter_map(|top| Some(Repository::at(&top)?.common.join("info/exclude")));
    let ignores = above().flat_map(|folder| IGNORE_FILES.map(|name| folder.join(name)));
    let links = links.iter().map(|link| root.join(link));
    excludes.chain(ignores).chain(links).chain(gitconfig_excludes_path()).collect()
}

/// The sibling that Tandem writes and then renames over the file it edits.
pub fn is_temporary(name: &OsStr) -> bool {
    let (name, (start, end)) = (name.as_encoded_bytes(), TEMPORARY_NAME);
    name.starts_with(start.as_bytes()) && name.ends_with(end.as_bytes())
}
