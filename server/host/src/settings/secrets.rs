//! The places that are secret by what they hold or by what links to them, whatever their names.

use std::fs;
use std::path::{Path, PathBuf};

use tandem_agent::Settings;
use tandem_policy::{Policy, is_credential};

use super::origin::real;
use crate::git::Repository;

pub fn unnamed(root: &Path, settings: &Settings, repositories: &[Repository]) -> Vec<PathBuf> {
    let (roots, rules) = (vec![root.to_owned()], settings.rules.clone());
    let screen = Policy { roots, rules, ..Policy::default() }.screen();
    let links = fs::read_dir(root).into_iter().flatten().flatten();
    let links = links.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let is_hidden = |link: &PathBuf| match link.is_dir() {
        true => screen.denies(&link.join("_")),
        false => screen.hides(link),
    };
    let has_credential = |repository: &&Repository| {
        repository.config().values.iter().any(|(key, value)| is_credential(key, value))
    };
    let configs = repositories.iter().filter(has_credential).map(|r| r.common.join("config"));
    links.map(|link| link.path()).filter(is_hidden).chain(configs).map(|path| real(&path)).collect()
}
