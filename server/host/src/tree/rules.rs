//! Which paths are left out, and which files decide that.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::gitignore::gitconfig_excludes_path;
use ignore::{IncrementalIgnore, WalkBuilder};

use crate::disk::is_temporary;
use crate::git::Repository;

const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
const LARGEST_IGNORE_FILE: u64 = 4 << 20;

/// What counts as ignored, for searches and checkpoints alike.
pub fn walker(root: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).require_git(false);
    let [git, other] =
        IGNORE_FILES.map(|name| root.ancestors().all(|at| is_readable(&at.join(name))));
    builder.git_ignore(git).ignore(other).filter_entry(|entry| {
        let (name, is_folder) =
            (entry.file_name(), entry.file_type().is_some_and(|kind| kind.is_dir()));
        name != ".git" && !is_temporary(name) && (!is_folder || has_readable_rules(entry.path()))
    });
    builder
}

/// The walker's rules for single paths. Each ignore file is read once, when first needed.
pub struct Rules {
    root: PathBuf,
    matchers: Vec<IncrementalIgnore>,
    may_enter: HashMap<PathBuf, bool>,
}

impl Rules {
    pub fn new(root: &Path) -> Self {
        let may_enter = [(PathBuf::new(), true)].into();
        Self { root: root.to_owned(), matchers: walker(root).build_matchers(), may_enter }
    }

    pub fn ignore(&mut self, inside: &Path, is_folder: bool) -> bool {
        !self.may_enter(inside.parent().filter(|_| !is_folder).unwrap_or(inside))
            || self.matchers.iter_mut().any(|rules| rules.matched(inside, is_folder).is_ignore())
    }

    fn may_enter(&mut self, folder: &Path) -> bool {
        if let Some(known) = self.may_enter.get(folder) {
            return *known;
        }
        let may = folder.parent().is_none_or(|above| self.may_enter(above))
            && has_readable_rules(&self.root.join(folder));
        self.may_enter.insert(folder.to_owned(), may);
        may
    }
}

fn has_readable_rules(folder: &Path) -> bool {
    IGNORE_FILES.iter().all(|name| is_readable(&folder.join(name)))
}

/// The walker reads whatever has the name, and a repository can link that to `/dev/zero`.
fn is_readable(ignore_file: &Path) -> bool {
    let is_readable = ignore_file.metadata().ok().is_none_or(|found| match found.is_file() {
        true => found.len() <= LARGEST_IGNORE_FILE,
        false => {
            found.is_dir()
                || ignore_file.canonicalize().is_ok_and(|to| to == Path::new("/dev/null"))
        }
    });
    if !is_readable {
        tracing::warn!("{} is too large, or not a regular file", ignore_file.display());
    }
    is_readable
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
