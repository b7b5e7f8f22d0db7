//! The editor's side of the buffers. The LSP and ACP front ends make this real.

use async_trait::async_trait;
use tandem_text::ChangeSet;

use crate::workspace::Snapshot;

/// Each call returns only when the buffers hold all that the editor said before its answer.
/// An error is the editor's reason.
#[async_trait]
pub trait Editor: Send + Sync {
    /// `Ok` is the editor's word, not proof.
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String>;

    /// Whether `Ok` may mean that it has skipped a stale edit.
    fn claims_stale_edits(&self) -> bool {
        false
    }

    /// Whether a plugin is there to save and reload.
    fn has_plugin(&self) -> bool;

    async fn save(&self, buffer: &Snapshot) -> Result<(), String>;

    async fn reload(&self, buffer: &Snapshot) -> Result<(), String>;
}
