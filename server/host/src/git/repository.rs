//! Finds the repositories that git would use, and the files that configure them.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::config::{Config, locate};
use crate::{disk, resolve};

/// How the index stores the mode of a submodule.
const SUBMODULE_MODE: [u8; 4] = 0o160000_u32.to_be_bytes();

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    /// The top of the work tree, or the bare repository itself.
    pub top: PathBuf,
    pub own: PathBuf,
    /// Differs from `own` in a linked worktree.
    pub common: PathBuf,
}

impl Repository {
    /// From the nearest up to the first that git surely accepts. It passes over damaged ones.
    pub fn around(folder: &Path) -> Vec<Self> {
        let mut found = Vec::new();
        let candidates = folder.ancestors().flat_map(|top| [Self::at(top), Self::bare(top)]);
        for repository in candidates.flatten() {
            let is_sound = repository.is_sound();
            found.push(repository);
            if is_sound {
                break;
            }
        }
        found
    }

    pub fn at(top: &Path) -> Option<Self> {
        let marker = top.join(".git");
        let own = match fs::metadata(&marker).ok()?.is_dir() {
            true => resolve(top, &marker).ok()?,
            false => follow(&marker, b"gitdir: ")?,
        };
        Some(Self::new(top, own))
    }

    fn bare(top: &Path) -> Option<Self> {
        let has = |name| top.join(name).symlink_metadata().is_ok();
        (has("HEAD") && (has("objects") || has("commondir"))).then(|| Self::new(top, top.into()))
    }

    fn new(top: &Path, own: PathBuf) -> Self {
        let common = follow(&own.join("commondir"), b"").unwrap_or_else(|| own.clone());
        Self { top: top.to_owned(), own, common }
    }

    fn is_sound(&self) -> bool {
        let head = self.own.join("HEAD");
        let text = disk::read(&head).ok().flatten().unwrap_or_default();
        let is_commit = text.get(..40).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit));
        (is_commit || text.starts_with(b"ref: refs/"))
            && !head.is_symlink()
            && ["objects/.", "refs/."].iter().all(|name| self.common.join(name).is_dir())
    }

    /// Whether this is a linked worktree that its repository knows of. A `.git` file can name any.
    pub fn is_linked(&self) -> bool {
        self.own.parent() == Some(&self.common.join("worktrees"))
            && follow(&self.own.join("gitdir"), b"") == Some(self.top.join(".git"))
    }

    pub fn config(&self) -> Config {
        let mut config = Config::default();
        config.add_file(&self.common.join("config"));
        if config.all("extensions.worktreeconfig").next().is_some() {
            config.add_file(&self.own.join("config.worktree"));
        }
        config
    }

    pub fn hook_folders(&self, config: &Config) -> Vec<PathBuf> {
        let named = config.all("core.hookspath").filter_map(|path| locate(&self.top, path));
        named.chain([self.common.join("hooks")]).collect()
    }

    /// The repositories that `.gitmodules` names.
    pub fn declared_submodules(&self) -> Vec<Self> {
        let mut modules = Config::default();
        modules.add_file(&self.top.join(".gitmodules"));
        let paths = modules.values.iter().filter(|(key, _)| key.ends_with(".path"));
        paths.filter_map(|(_, path)| self.submodule(Path::new(path))).collect()
    }

    /// The repositories that `git status` enters, declared or not. May start git.
    pub fn indexed_submodules(&self) -> io::Result<Vec<Self>> {
        let mut names = fs::read_dir(&self.own)?.flatten().map(|entry| entry.file_name());
        let is_split = names.any(|name| name.as_encoded_bytes().starts_with(b"sharedindex."));
        let has_mode = |index: Vec<u8>| memchr::memmem::find(&index, &SUBMODULE_MODE).is_some();
        let index = disk::read(&self.own.join("index"));
        if !is_split && index.is_ok_and(|index| !index.is_some_and(has_mode)) {
            return Ok(Vec::new());
        }
        super::pipe(&self.top, &["ls-files", "--stage", "-z"], b"", |output| {
            let mut found = Vec::new();
            for entry in BufRead::split(output, 0) {
                let entry = entry?;
                let path = entry.splitn(2, |byte| *byte == b'\t').nth(1);
                let path = path.filter(|_| entry.starts_with(b"160000"));
                found.extend(path.and_then(|path| self.submodule(&path.to_path_lossy())));
            }
            Ok(found)
        })
    }

    fn submodule(&self, path: &Path) -> Option<Self> {
        Self::at(&resolve(&self.top, &self.top.join(path)).ok()?)
    }
}

/// `repositories`, with their submodules at every depth.
pub fn with_submodules(
    mut repositories: Vec<Repository>,
    mut submodules: impl FnMut(&Repository) -> Vec<Repository>,
) -> BTreeSet<Repository> {
    let mut all = BTreeSet::new();
    while let Some(repository) = repositories.pop() {
        if all.insert(repository.clone()) {
            repositories.extend(submodules(&repository));
        }
    }
    all
}

/// The path that a one-line file holds.
fn follow(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let text = disk::read(file).ok()??;
    let end = text.iter().rposition(|byte| !b"\r\n".contains(byte))?;
    let path = text[..=end].strip_prefix(prefix)?.split(|byte| *byte == 0).next()?;
    resolve(Path::new("/"), &file.parent()?.join(path.to_path_lossy())).ok()
}
