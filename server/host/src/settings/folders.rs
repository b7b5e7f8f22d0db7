//! The settings that name folders.

use std::path::{Path, PathBuf};

use tandem_agent::Settings;
use tandem_policy::is_protected;

use super::intake::{By, Intake};
use crate::resolve;

impl Intake<'_, '_> {
    pub fn folders(&mut self, all: &mut Settings) {
        let (layer, anchor) = (&self.parsed.layer, &self.origin.source.anchor);
        let (key, paths) =
            ("permissions.additionalDirectories", &layer.permissions.additional_directories);
        all.additional_folders.extend(self.trusted_folders(key, self.root, paths));
        let (key, paths) = ("sandbox.filesystem.allowWrite", &layer.sandbox.filesystem.allow_write);
        all.sandbox.writable.extend(self.trusted_folders(key, anchor, paths));
        self.plans_folder(all);
        self.memory_directory(all);
    }

    /// Trust is for where they lead, which a link can change.
    fn trusted_folders(&mut self, key: &str, base: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
        let folders = paths.iter().filter_map(|path| resolve(base, path).ok());
        folders.filter(|path| self.admit(self.entry(format!("{key} {}", path.display())))).collect()
    }

    fn plans_folder(&mut self, all: &mut Settings) {
        let Some(path) = &self.parsed.layer.plans_directory else { return };
        let is_guarded = |folder: &Path| {
            all.own_files.iter().any(|own| folder.starts_with(own))
                || folder.strip_prefix(self.root).is_ok_and(is_protected)
        };
        match resolve(self.root, path).ok().filter(|folder| folder.starts_with(self.root)) {
            None => self.warn("plansDirectory", "it is ignored, as it leads out of the project"),
            Some(folder) if is_guarded(&folder) => {
                self.warn("plansDirectory", "it is ignored, as that folder is protected");
            }
            folder => all.plans_folder = folder,
        }
    }

    fn memory_directory(&mut self, all: &mut Settings) {
        let Some(path) = &self.parsed.layer.memory_directory else { return };
        let (key, is_anchored) = ("memoryDirectory", path.is_absolute() || path.starts_with("~"));
        match resolve(Path::new("/"), path).ok().filter(|_| is_anchored) {
            None => self.warn(key, "it is ignored, as it must be a path that starts with / or ~/"),
            folder => self.set(&mut all.memory_directory, key, &folder, |_| By::OwnFile),
        }
    }
}
