//! The models that need no key and could run here, for a person who has configured none.

use std::time::Duration;

use tandem_model::Config;

use super::providers::Provider;
use super::{Models, local, ollama};

const PROBE_LIMIT: Duration = Duration::from_secs(3);
const MOST_INSTALLED: usize = 3;

/// At Hugging Face, at Ollama, and what the person should know. See `docs/models.md` for why these.
const RECOMMENDED: [(&str, &str, &str); 2] = [
    ("ggml-org/Qwen3.6-35B-A3B-GGUF", "qwen3.6:35b", "downloads about 23 GB, for 32 GB of memory"),
    ("unsloth/Qwen3.5-9B-GGUF", "qwen3.5:9b", "downloads about 7 GB, for 16 GB of memory"),
];

impl Models {
    /// Each model's name, with what choosing it means. Downloads nothing.
    pub async fn offers(&self, config: &Config) -> Vec<(String, String)> {
        let installed = self.ollamas_models(config).await;
        let mut offers = Vec::new();
        for id in installed.iter().flatten().take(MOST_INSTALLED) {
            offers.push((format!("ollama/{id}"), "already installed".to_owned()));
        }
        let has_llama = local::is_installed(config);
        for (at_hub, at_ollama, cost) in RECOMMENDED {
            let name = match &installed {
                Some(ids) if ids.iter().any(|id| id == at_ollama) => continue,
                Some(_) => format!("ollama/{at_ollama}"),
                None if has_llama => format!("{}/{at_hub}", local::NAME),
                None => continue,
            };
            offers.push((name, cost.to_owned()));
        }
        offers
    }

    async fn ollamas_models(&self, config: &Config) -> Option<Vec<String>> {
        let (_, server) =
            Provider::named(config, "ollama")?.reach("", false, &self.processes).ok()?;
        tokio::time::timeout(PROBE_LIMIT, ollama::installed(&server)).await.ok()?.ok()
    }
}
