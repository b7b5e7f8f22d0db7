//! What the computer has: models, a clock and git.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tandem_model::Model;

#[async_trait]
pub trait Machine: Send + Sync {
    /// With no name, the default for the keys at hand. An error says what to set.
    fn model(&self, name: Option<&str>) -> Result<Arc<dyn Model>, String>;

    /// The names of the models that Tandem knows and has a key for.
    fn models(&self) -> Vec<String>;

    /// Models that need no key and could run here, each with what choosing it means. None if a
    /// provider is set up.
    async fn offers(&self) -> Vec<(String, String)>;

    fn home(&self) -> PathBuf;

    /// In the person's time zone.
    fn now(&self) -> jiff::ZonedDateTime;

    fn now_ms(&self) -> u64;

    fn platform(&self) -> String;

    /// Branch, status and recent commits. `None` outside a repository.
    async fn git_snapshot(&self, folder: &Path) -> Option<String>;

    /// What git prints, or its complaint. No program runs that an untrusted repository names.
    async fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String>;
}
