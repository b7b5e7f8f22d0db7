//! A plugin's files. Paths are relative to its folder, and nothing may lead out of it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use ignore::WalkBuilder;
use tandem_text::Stored;

use super::at;
use crate::disk;
use crate::platform::{FileFacts, symlink};

/// Without `./`.
pub fn inside(path: &Path) -> Result<PathBuf, String> {
    let names = path.components().filter(|name| *name != Component::CurDir);
    match names.clone().all(|name| matches!(name, Component::Normal(_))) {
        true => Ok(names.collect()),
        false => Err(format!("{} leads out of the plugin.", path.display())),
    }
}

/// Files and links, in the order of their names, and without git's own.
pub fn all(folder: &Path, follows_links: bool) -> Result<Vec<PathBuf>, String> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).follow_links(follows_links).sort_by_file_name(Ord::cmp);
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build() {
        let entry = entry.map_err(|error| error.to_string())?;
        if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) {
            files.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
        }
    }
    Ok(files)
}

/// What a link leads to elsewhere in the `source` is copied in its place, since the plugins of one
/// repository share files so. Both it and `from` are real paths.
pub fn copy(from: &Path, to: &Path, source: &Path) -> Result<(), String> {
    let (files, mut links) = (all(from, false)?, Vec::new());
    let real_in_source = |path: &Path| {
        let real = path.canonicalize().ok()?;
        real.strip_prefix(source).ok()?.iter().all(|name| name != ".git").then_some(real)
    };
    fs::create_dir(to).map_err(at(to))?;
    for file in &files {
        let (path, target) = (from.join(file), to.join(file));
        let Ok(destination) = fs::read_link(&path) else {
            with_folder(&target, || fs::copy(&path, &target)).map_err(at(file))?;
            continue;
        };
        match real_in_source(&path).filter(|real| !real.starts_with(from)) {
            Some(shared) if shared.is_dir() => {
                for below in all(&shared, true)? {
                    let (link, target) = (file.join(&below), target.join(&below));
                    let real = real_in_source(&shared.join(below)).ok_or_else(|| astray(&link))?;
                    with_folder(&target, || fs::copy(real, &target)).map_err(at(&link))?;
                }
            }
            Some(shared) => with_folder(&target, || fs::copy(shared, &target)).map_err(at(file))?,
            None => {
                with_folder(&target, || symlink(destination, &target)).map_err(at(file))?;
                links.push(file);
            }
        }
    }
    let top = to.canonicalize().map_err(at(to))?;
    let stays = |link: &Path| to.join(link).canonicalize().is_ok_and(|real| real.starts_with(&top));
    links.into_iter().find(|link| !stays(link)).map_or(Ok(()), |link| Err(astray(link)))
}

fn with_folder<T>(file: &Path, make: impl FnOnce() -> io::Result<T>) -> io::Result<()> {
    file.parent().map(fs::create_dir_all).transpose()?;
    make().map(drop)
}

fn astray(link: &Path) -> String {
    format!("the link {} leads to nothing in the plugin.", link.display())
}

/// Of each file's content and whether it can be run, and of each link's destination.
pub fn hashes(folder: &Path) -> Result<BTreeMap<PathBuf, String>, String> {
    let mut hashes = BTreeMap::new();
    for file in all(folder, false)? {
        let (path, mut hasher) = (folder.join(&file), blake3::Hasher::new());
        match fs::read_link(&path) {
            Ok(destination) => hasher.update(destination.as_os_str().as_encoded_bytes()),
            Err(_) => {
                let opened = fs::File::open(&path).map_err(at(&file))?;
                let can_run = opened.metadata().map_err(at(&file))?.mode() & 0o100 != 0;
                hasher.update(&[can_run.into()]).update_reader(opened).map_err(at(&file))?
            }
        };
        hashes.insert(file, hasher.finalize().to_string());
    }
    Ok(hashes)
}

pub fn revision(folder: &Path) -> Result<String, String> {
    let mut hasher = blake3::Hasher::new();
    for (file, hash) in hashes(folder)? {
        hasher.update(file.as_os_str().as_encoded_bytes()).update(b"\0").update(hash.as_bytes());
    }
    Ok(hasher.finalize().to_string())
}

/// `None` if there is no such file.
pub fn text(folder: &Path, file: &Path) -> Result<Option<String>, String> {
    let Some(bytes) = disk::read(&folder.join(file)).map_err(at(file))? else { return Ok(None) };
    Ok(Some(Stored::decode(bytes).map_err(at(file))?.text().to_owned()))
}
