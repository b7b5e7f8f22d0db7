//! Which paths are left out, and which files decide that.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::gitignore::gitconfig_excludes_path;
use ignore::{IncrementalIgnore, WalkBuilder};

const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
const EXCLUDE_FILE: &str = ".git/info/exclude";

/// What counts as ignored, for searches and checkpoints alike.
pub fn walker(root: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).require_git(false);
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

/// The files with rules for `root` that lie in none of its watched folders.
pub fn unwatched_files<'a>(
    root: &Path,
    repositories: impl Iterator<Item = &'a PathBuf>,
) -> Vec<PathBuf> {
    let above = root.ancestors().skip(1).flat_map(|folder| {
        IGNORE_FILES.iter().chain([&EXCLUDE_FILE]).map(move |name| folder.join(name))
    });
    let inside = repositories.map(|repository| root.join(repository).join(EXCLUDE_FILE));
    above.chain(inside).chain(gitconfig_excludes_path()).collect()
}

/// The sibling that Tandem writes and then renames over the file it edits.
pub fn is_temporary(name: &OsStr) -> bool {
    (name.as_encoded_bytes().strip_prefix(b".tandem-"))
        .is_some_and(|rest| rest.len() == 6 && rest.iter().all(u8::is_ascii_alphanumeric))
}
