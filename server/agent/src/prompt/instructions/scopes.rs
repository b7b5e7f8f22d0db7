//! The globs of each instruction file as it was last read, so that one that does not apply to a new
//! file is not read and compiled again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::lock;
use crate::prompt::globs::Globs;
use crate::services::Services;

/// `None` for a file that has none.
pub type Scope = Option<Arc<Globs>>;

#[derive(Default)]
pub struct Scopes(Mutex<HashMap<PathBuf, (u64, Scope)>>);

impl Scopes {
    /// To be taken before the file is read. A buffer has none.
    pub fn stamp(services: &Services, path: &Path) -> Option<u64> {
        let real = services.workspace.resolve(path).ok()?;
        services.ports.disk.stamp(&real).filter(|_| services.workspace.buffers.at(&real).is_none())
    }

    pub fn get(&self, path: &Path, stamp: Option<u64>) -> Option<Scope> {
        let (then, globs) = lock(&self.0).get(path)?.clone();
        (Some(then) == stamp).then_some(globs)
    }

    pub fn put(&self, path: &Path, stamp: Option<u64>, globs: Scope) {
        lock(&self.0).extend(stamp.map(|stamp| (path.to_owned(), (stamp, globs))));
    }
}
