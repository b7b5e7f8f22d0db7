//! How much each skill has been used lately, in this project.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use crate::services::Services;
use crate::{Level, format};

const HALF_LIFE_MS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    skills: BTreeMap<String, Uses>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Uses {
    score: f64,
    at_ms: u64,
}

impl Usage {
    /// It only orders a list, so a file that cannot be used counts as an empty one.
    pub async fn read(services: &Services) -> Self {
        Self::stored(services).await.unwrap_or_default()
    }

    async fn stored(services: &Services) -> io::Result<Self> {
        let bytes = services.ports.disk.read(&services.ports.store.skill_usage_file()).await;
        let bytes = bytes.ok().flatten().unwrap_or_default();
        format::check(&bytes).map(|()| serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub fn score(&self, name: &str, now_ms: u64) -> f64 {
        let halvings = |uses: &Uses| now_ms.saturating_sub(uses.at_ms) as f64 / HALF_LIFE_MS;
        self.skills.get(name).map_or(0.0, |uses| uses.score * 0.5_f64.powf(halvings(uses)))
    }
}

pub async fn note(services: &Services, name: &str) {
    let (file, at_ms) = (services.ports.store.skill_usage_file(), services.ports.machine.now_ms());
    let mut usage = match Usage::stored(services).await {
        Ok(usage) => usage,
        Err(error) => {
            let text = format!("The use of {name} is not counted. {}: {error}", file.display());
            return services.events.notice(Level::Warning, text);
        }
    };
    let score = usage.score(name, at_ms) + 1.0;
    usage.skills.insert(name.to_owned(), Uses { score, at_ms });
    if let Ok(bytes) = format::marked(&usage) {
        let _ = services.ports.disk.write(&file, bytes).await;
    }
}
