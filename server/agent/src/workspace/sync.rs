//! Keeps buffers and the disk in step around commands, without overwriting either.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::TryFutureExt;
use tandem_text::Stored;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::document::Document;
use super::{Snapshot, Standing, Workspace, WriteError};
use crate::Level;
use crate::ports::Editor;

/// Long enough for a slow formatter.
const ANSWER_LIMIT: Duration = Duration::from_secs(15);
/// After a cancel the turn ends at once, even if the editor is busy.
const ANSWER_LIMIT_AFTER_CANCEL: Duration = Duration::from_millis(300);
/// For the buffer to show what the editor says that it has done.
const CONFIRM_LIMIT: Duration = Duration::from_secs(1);

pub struct SaveError {
    pub message: String,
    /// It failed because the person typed, so another try may work.
    pub buffer_moved: bool,
}

impl Workspace {
    pub(crate) fn can_save(&self) -> bool {
        self.plugin().is_some()
    }

    /// The modified buffers.
    pub(crate) async fn unsaved(&self) -> Vec<(Snapshot, Standing)> {
        let mut unsaved = self.standings(self.buffers.modified()).await;
        unsaved.retain(|(_, standing)| standing.is_unsaved());
        unsaved
    }

    pub(crate) async fn save(&self, buffers: &[Snapshot]) -> Result<(), SaveError> {
        let Some(plugin) = self.plugin() else { return Ok(()) };
        for buffer in buffers {
            let _saving = self.buffers.with(&buffer.id, |document| document.saving.clone());
            let saved = answered(plugin.save(buffer)).and_then(|()| self.confirm_save(buffer));
            saved.await.map_err(|reason| SaveError {
                message: format!("{} could not be saved: {reason}", self.label(&buffer.path)),
                buffer_moved: self
                    .buffers
                    .get(&buffer.id)
                    .is_none_or(|now| !now.is_same_revision(buffer)),
            })?;
        }
        Ok(())
    }

    /// The editor's word is not proof. It may have formatted the text, so any sign of a save does.
    async fn confirm_save(&self, buffer: &Snapshot) -> Result<(), String> {
        let holds = |test: &dyn Fn(&Document) -> bool| {
            self.buffers.with(&buffer.id, |document| test(document)) != Some(false)
        };
        let has_moved = || holds(&|d| !(d.is_modified() && d.now.is_same_revision(buffer)));
        let is_written = |stored: Option<Stored>| {
            stored.as_ref().is_some_and(|stored| stored.loads_as(&buffer.text))
                || holds(&|document| document.has_disk_moved(stored.as_ref()))
        };
        if has_moved() || self.stored(&buffer.path).await.ok().is_none_or(is_written) {
            return Ok(());
        }
        let moved = timeout(CONFIRM_LIMIT, self.buffers.until(|| has_moved().then_some(()))).await;
        moved.map_err(|_| "the editor says that it was, but the file is unchanged".to_owned())
    }

    /// What the editor says of a buffer no longer adds up. An edit would land in the wrong place.
    /// False if it was lost already.
    pub fn lose(&self, id: &str, path: PathBuf) -> bool {
        self.buffers.lose(id, path)
    }

    /// Says nothing of a buffer that has been closed or opened since.
    pub fn report_lost(&self, path: &Path, cause: &str) {
        if self.buffers.is_lost(path) {
            let label = self.label(path);
            self.warn(format!(
                "Tandem has lost track of the buffer of {label}: {cause}. Until it is closed or \
                 opened again, the agent reads the saved file and cannot edit it."
            ));
        }
    }

    /// Saves the buffers whose only unsaved changes are the agent's.
    pub(crate) async fn save_own_edits(&self, cancel: &CancellationToken) {
        let save_all = async {
            for (buffer, standing) in self.unsaved().await {
                if standing == Standing::Edited
                    && let Err(error) = self.save(&[buffer]).await
                    && !error.buffer_moved
                {
                    self.warn(error.message);
                }
            }
        };
        let give_up = async {
            cancel.cancelled().await;
            tokio::time::sleep(ANSWER_LIMIT_AFTER_CANCEL).await;
        };
        tokio::select! {
            () = save_all => {}
            () = give_up => {}
        }
    }

    /// After a command: reloads the clean buffers whose files changed, and reports the others.
    pub(crate) async fn follow_disk(&self) {
        for (buffer, standing) in self.standings(self.buffers.all()).await {
            let label = self.label(&buffer.path);
            if standing == Standing::Stale
                && self.stored(&buffer.path).await.is_ok_and(|s| s.is_some())
            {
                // A failure has been told to the person, and matters to the model only if it edits.
                let _ = self.refresh(&buffer).await;
            } else if standing == Standing::Conflict && self.is_first_report(&buffer, standing) {
                self.warn(format!(
                    "{label} changed on disk while its buffer has unsaved changes. Neither was \
                     overwritten: the two now differ."
                ));
            }
        }
    }

    /// Makes a stale buffer show its file, or asks the person to.
    pub(super) async fn refresh(&self, buffer: &Snapshot) -> Result<(), WriteError> {
        if let Some(plugin) = self.plugin() {
            let reloaded = answered(plugin.reload(buffer)).await;
            let moved = || self.buffers.get(&buffer.id).filter(|now| !now.is_same_revision(buffer));
            let patience = if reloaded.is_ok() { CONFIRM_LIMIT } else { Duration::ZERO };
            if timeout(patience, self.buffers.until(moved)).await.is_ok() {
                return Ok(());
            }
        }
        if self.is_first_report(buffer, Standing::Stale) {
            let label = self.label(&buffer.path);
            let advice =
                format!("{label} changed on disk. Reload it, so that the agent can edit it.");
            self.events.notice(Level::Warning, advice);
        }
        Err(WriteError::Refused(
            "it changed on disk, and the editor still shows the old text. The person has been asked \
             to reload it"
                .into(),
        ))
    }

    async fn standings(&self, buffers: Vec<Snapshot>) -> Vec<(Snapshot, Standing)> {
        let mut standings = Vec::new();
        for buffer in buffers {
            let stored = self.stored(&buffer.path).await.ok().flatten();
            standings.extend(self.buffers.with(&buffer.id, |document| {
                (document.now.clone(), document.compare(stored.as_ref()))
            }));
        }
        standings
    }

    fn is_first_report(&self, buffer: &Snapshot, standing: Standing) -> bool {
        let before = self.buffers.with(&buffer.id, |document| document.reported.replace(standing));
        before.flatten() != Some(standing)
    }

    /// Tells both the person and the model.
    fn warn(&self, text: String) {
        self.events.notice(Level::Warning, &text);
        self.tell(text);
    }

    fn plugin(&self) -> Option<&dyn Editor> {
        self.editor.as_deref().filter(|editor| editor.has_plugin())
    }
}

async fn answered(request: impl Future<Output = Result<(), String>>) -> Result<(), String> {
    timeout(ANSWER_LIMIT, request).await.unwrap_or_else(|_| Err("the editor did not answer".into()))
}
