//! The stored copy of the marks, which all Tandems in a project share. A closed file's marks are
//! loaded, changed and stored while it is held, so none are overwritten.

use std::path::Path;

use super::{Marked, Review};
use crate::services::Services;
use crate::{Level, lock};

impl Review {
    pub fn store(&self, services: &Services) {
        for (path, marked) in &mut lock(&self.state).files {
            store(services, path, marked);
        }
    }

    /// Takes in what other Tandems, or earlier ones, have marked and decided.
    pub(super) fn load(&self, services: &Services, only: Option<&Path>) {
        let mut state = lock(&self.state);
        let warn = |error| {
            let warning = format!("Some unreviewed changes are not shown. {error}");
            services.events.notice(Level::Warning, warning);
        };
        let stored = services.ports.store.reviews(only).into_iter().flat_map(|r| r.map_err(warn));
        // Unsaved text may hold edits that no other Tandem has seen.
        let is_unsaved = |path: &Path| services.workspace.buffers.is_modified(path);
        for review in stored.filter(|review| review.marks.fit(&review.text)) {
            match state.files.get_mut(&review.path) {
                Some(ours) if !ours.is_stored || ours.stored_at >= review.stored_at => {}
                Some(ours) if !ours.marks.is_empty() && is_unsaved(&review.path) => {
                    ours.stored_at = review.stored_at;
                    ours.elsewhere = Some(review);
                }
                _ => state.files.entry(review.path.clone()).or_default().load(review),
            }
        }
        let is_meant = |path: &Path| only.is_none_or(|only| only == path);
        for (path, ours) in state.files.iter_mut().filter(|(path, _)| is_meant(path)) {
            if ours.is_stored && !ours.marks.is_empty() && !services.ports.store.has_review(path) {
                match is_unsaved(path) {
                    true => ours.is_stored = false,
                    false => (ours.marks, ours.unconfirmed) = Default::default(),
                }
            }
        }
    }
}

/// If it fails, the next call tries again.
pub(super) fn store(services: &Services, path: &Path, marked: &mut Marked) {
    if marked.is_stored {
        return;
    }
    marked.stored_at = services.ports.machine.now_ms().max(marked.stored_at.saturating_add(1));
    let stored = services.ports.store.store_review(path, marked.stored(path).as_ref());
    if let (Err(error), false) = (&stored, marked.is_warned_of) {
        let label = services.workspace.label(path);
        let warning = format!("The marks in {label} will not outlast a restart: {error}");
        services.events.notice(Level::Warning, warning);
    }
    (marked.is_stored, marked.is_warned_of) = (stored.is_ok(), stored.is_err());
}
