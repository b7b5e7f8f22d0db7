//! How much each skill has been used lately, in this project.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::services::Services;

const HALF_LIFE_MS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Usage(BTreeMap<String, Uses>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Uses {
    score: f64,
    at_ms: u64,
}

impl Usage {
    /// It only orders a list, so a damaged file counts as an empty one.
    pub async fn read(services: &Services) -> Self {
        let bytes = services.ports.disk.read(&services.ports.store.skill_usage_file()).await;
        serde_json::from_slice(&bytes.ok().flatten().unwrap_or_default()).unwrap_or_default()
    }

    pub fn score(&self, name: &str, now_ms: u64) -> f64 {
        let halvings = |uses: &Uses| now_ms.saturating_sub(uses.at_ms) as f64 / HALF_LIFE_MS;
        self.0.get(name).map_or(0.0, |uses| uses.score * 0.5_f64.powf(halvings(uses)))
    }
}

pub async fn note(services: &Services, name: &str) {
    let (mut usage, at_ms) = (Usage::read(services).await, services.ports.machine.now_ms());
    let score = usage.score(name, at_ms) + 1.0;
    usage.0.insert(name.to_owned(), Uses { score, at_ms });
    if let Ok(bytes) = serde_json::to_vec(&usage) {
        let _ = services.ports.disk.write(&services.ports.store.skill_usage_file(), bytes).await;
    }
}
