//! Decides what one source may say. Each kind of setting adds its own step to [`Intake`].

use std::path::{Path, PathBuf};

use tandem_policy::Rank;

use super::origin::Origin;
use super::parsed::Parsed;
use crate::trust::{Entry, Gate};

/// Who may set a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    Anyone,
    /// A project only once it is trusted.
    Trusted,
    /// No project.
    Person,
    /// The user's or the managed file. An editor's options may come from a project's files.
    OwnFile,
    Managed,
}

/// One source, on its way in.
pub(super) struct Intake<'a, 'g> {
    pub origin: &'a Origin,
    pub parsed: &'a Parsed,
    pub root: &'a Path,
    pub gate: &'a mut Gate<'g>,
    pub warnings: &'a mut Vec<(Option<PathBuf>, String)>,
}

impl Intake<'_, '_> {
    pub fn set<T: Clone, S: From<T>>(
        &mut self,
        slot: &mut S,
        key: &str,
        value: &Option<T>,
        by: impl FnOnce(&T) -> By,
    ) {
        let Some(value) = value else { return };
        let written = self.parsed.document.value(key);
        match by(value) {
            By::Managed if self.origin.source.rank != Rank::Managed => {
                self.warn(key, "it counts only in the managed settings");
            }
            By::OwnFile if !matches!(self.origin.source.rank, Rank::User | Rank::Managed) => {
                self.warn(key, "it counts only in the user's or the managed settings");
            }
            By::Person if self.origin.is_projects() => {
                self.warn(key, &format!("{written} is ignored, as a project cannot choose it"));
            }
            By::Trusted if !self.admit(self.entry(format!("{key} {written}"))) => {}
            _ => *slot = value.clone().into(),
        }
    }

    pub fn entry(&self, what: String) -> Entry {
        Entry::new(self.origin.file().unwrap_or(self.root), what)
    }

    pub fn admit(&mut self, entry: Entry) -> bool {
        !self.origin.is_projects() || self.gate.admit(entry)
    }

    pub fn warn(&mut self, key: &str, cause: &str) {
        let text = self.parsed.document.problem(key, cause);
        self.warnings.push((self.origin.source.file.clone(), text));
    }
}
