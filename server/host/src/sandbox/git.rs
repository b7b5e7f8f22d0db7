//! Lets a confined command commit, but not choose what git runs outside the sandbox later.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use tandem_policy::Confinement;

use crate::git::{Repository, with_submodules};

/// For the paths where git would choke on a folder: a content that changes nothing.
pub type Fillings = BTreeMap<PathBuf, &'static str>;

pub fn protect(confinement: &mut Confinement) -> Fillings {
    let Confinement { writable, readable, read_only, .. } = confinement;
    let around = |folders: &[PathBuf]| -> Vec<_> {
        folders.iter().flat_map(|folder| Repository::around(folder)).collect()
    };
    let (read, written) = (around(readable), around(writable));
    for repository in read.iter().chain(&written) {
        readable.extend([repository.top.clone(), repository.common.clone()]);
    }

    let mut fillings = Fillings::new();
    for repository in with_submodules(written, Repository::declared_submodules) {
        let Repository { top, own, common } = &repository;
        if writable.contains(top) && repository.is_linked() {
            writable.push(common.clone());
        }
        let config = repository.config();
        read_only.extend(repository.hook_folders(&config));
        read_only.extend(Some(top.join(".git")).filter(|marker| marker.is_file()));
        fillings.extend(config.files.iter().map(|file| (file.clone(), "")));
        let worktrees = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        for folder in worktrees.map(|entry| entry.path()).chain([own.clone(), common.clone()]) {
            // It says where the configuration and the hooks are.
            fillings.insert(folder.join("commondir"), "./\n");
            if config.all("extensions.worktreeconfig").next().is_some() {
                fillings.insert(folder.join("config.worktree"), "");
            }
        }
    }
    read_only.extend(fillings.keys().cloned());
    fillings
}
