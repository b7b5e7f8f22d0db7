use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::Machine;
use tandem_model::Model;

use crate::git::EarlySnapshot;
use crate::models::Models;
use crate::settings::SettingsFiles;

pub struct ThisMachine {
    pub models: Models,
    pub settings: Arc<SettingsFiles>,
    pub early_snapshot: Mutex<Option<EarlySnapshot>>,
}

#[async_trait]
impl Machine for ThisMachine {
    fn model(&self, name: Option<&str>) -> Result<Arc<dyn Model>, String> {
        let settings = self.settings.current();
        let name = Models::resolve(&settings.models, name, settings.model.as_deref())?;
        self.models.connect(&settings.models, &name)
    }

    fn models(&self) -> Vec<String> {
        let config = &self.settings.current().models;
        let aliases = Models::aliases(config, None).into_iter().map(|(alias, _)| alias);
        Models::listed(config).into_iter().chain(aliases).collect()
    }

    async fn offers(&self) -> Vec<(String, String)> {
        let config = &self.settings.current().models;
        if Models::listed(config).is_empty() {
            self.models.offers(config).await
        } else {
            Vec::new()
        }
    }

    fn home(&self) -> PathBuf {
        crate::resolve(Path::new("/"), Path::new("~")).unwrap_or_default()
    }

    fn now_ms(&self) -> u64 {
        jiff::Timestamp::now().as_millisecond().unsigned_abs()
    }

    fn platform(&self) -> String {
        format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
    }

    fn now(&self) -> jiff::ZonedDateTime {
        jiff::ZonedDateTime::now()
    }

    async fn git_snapshot(&self, folder: &Path) -> Option<String> {
        let early = lock(&self.early_snapshot).take();
        if let Some(early) = early
            && let Some(snapshot) = early.of(folder).await
        {
            return Some(snapshot);
        }
        crate::git::snapshot(folder).await
    }

    async fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let trust = &self.settings.current().trust;
        crate::git::run(folder, arguments, trust.is_granted && trust.waiting.is_empty()).await
    }
}
