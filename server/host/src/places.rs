//! Where Tandem keeps things, and files that only their owner can read.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};

pub(crate) use crate::platform::create_private_folder;
use crate::platform::{self, private_file};

pub(crate) const PLUGIN_INDEX: &str = "plugins/installed.json";

#[derive(Debug, Clone)]
pub struct Places {
    pub home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    /// The managed settings lie under it. Nothing in the environment can move it.
    pub system: PathBuf,
}

impl Places {
    /// The same on every system, since the protected paths are known by these names.
    pub fn find() -> io::Result<Self> {
        let base = Xdg::new().map_err(io::Error::other)?;
        let data = crate::resolve(Path::new("/"), &base.data_dir().join("tandem"))?;
        let (home, config) = (base.home_dir().to_owned(), base.config_dir().join("tandem"));
        Ok(Self { home, config, data, system: platform::SYSTEM.into() })
    }

    pub(crate) fn projects(&self) -> PathBuf {
        self.data.join("projects")
    }

    pub(crate) fn project(&self, root: &Path) -> PathBuf {
        self.projects().join(name_for(root))
    }

    /// Resolved, since a person may link it to a folder that they sync.
    pub(crate) fn memory(&self, directory: Option<&Path>, owner: &Path) -> PathBuf {
        let folder = directory.unwrap_or(&self.data.join("memory")).join(name_for(owner));
        crate::resolve(&self.data, &folder).unwrap_or(folder)
    }

    /// The index of the installed plugins. Their files lie beside it.
    pub(crate) fn plugins(&self) -> PathBuf {
        self.data.join(PLUGIN_INDEX)
    }

    pub(crate) fn journal(&self) -> PathBuf {
        self.data.join("journal")
    }

    /// The limits and prices of models, as last refreshed.
    pub fn catalog(&self) -> PathBuf {
        self.data.join("models.txt")
    }

    /// What the person trusts in this project. All such files share a folder, which is protected.
    pub(crate) fn ledger(&self, root: &Path) -> PathBuf {
        self.data.join("trust").join(name_for(root))
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.data)
    }

    pub fn view_path(&self, root: &Path, name: &str) -> PathBuf {
        self.project(root).join("views").join(name)
    }

    /// Writes a file for an editor to show, and returns its path.
    pub fn view(&self, root: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.view_path(root, name);
        replace_private(&path, text.as_bytes()).map_err(crate::stored::at(&path))?;
        Ok(path)
    }

    /// A name for a view that no other Tandem uses while the returned file stays open. One that is
    /// alone gets `name` itself, and so finds what the last one left there.
    pub fn reserve_view(&self, root: &Path, name: &str) -> io::Result<(String, File)> {
        for name in
            std::iter::once(name.to_owned()).chain((2..).map(|n| format!("editor-{n}/{name}")))
        {
            if let Some(lock) = self.try_reserve_view(root, &name)? {
                return Ok((name, lock));
            }
        }
        Err(io::ErrorKind::ResourceBusy.into())
    }

    /// `None` if another Tandem has it.
    pub fn try_reserve_view(&self, root: &Path, name: &str) -> io::Result<Option<File>> {
        let folder = self.view_path(root, name).with_file_name("");
        create_private_folder(&folder).map_err(crate::stored::at(&folder))?;
        let lock = platform::open_to_lock(&folder)?;
        Ok((!matches!(lock.try_lock(), Err(TryLockError::WouldBlock))).then_some(lock))
    }
}

/// Such that a person can find it, and that no two projects share it.
fn name_for(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
    let hash = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    format!("{name}-{}", &hash[..12])
}

/// An empty file, in folders that are made as needed.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    path.parent().map(create_private_folder).transpose()?;
    private_file().write(true).create(true).truncate(true).open(path)
}

/// A reader finds the old bytes or the new, never a part.
pub(crate) fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    Ok(new.persist(path)?)
}
