//! A model served by Ollama, which is asked what the model can do, and to fetch it if need be.

use async_trait::async_trait;
use futures::StreamExt;
use serde_json::{Value, json};
use tandem_model::wire::parse_event;
use tandem_model::{
    Effort, Efforts, ErrorKind, HttpModel, Model, ModelConfig, ModelError, OnDelta, OnProgress,
    Price, Profile, Reply, Request, Server,
};
use tokio::sync::OnceCell;

use super::gigabytes;

/// Ollama's own default can be 4,096. A model's whole window can take more memory than its weights.
const USUAL_WINDOW: u64 = 32_768;
/// In bytes. A day of progress reports.
const LARGEST_PULL_LOG: usize = 256 << 20;

pub struct Ollama {
    unprepared: HttpModel,
    overrides: ModelConfig,
    prepared: OnceCell<HttpModel>,
}

impl Ollama {
    pub fn new(mut unprepared: HttpModel, overrides: ModelConfig) -> Self {
        // Ollama's hosted models are paid for by subscription.
        let price = (!unprepared.target.id.ends_with("cloud")).then_some(Price::FREE);
        let guess = Profile { price, ..Profile::CAUTIOUS.with_window(USUAL_WINDOW) };
        unprepared.target.profile = overrides.apply(guess);
        Self { unprepared, overrides, prepared: OnceCell::new() }
    }

    async fn prepared(&self, on_progress: OnProgress<'_>) -> Result<&HttpModel, ModelError> {
        let prepare = async || {
            let HttpModel { target, server, .. } = &self.unprepared;
            let shown = match show(server, &target.id).await {
                Err(error)
                    if error.message.starts_with("HTTP 404") && error.message.contains("model") =>
                {
                    pull(server, &target.id, on_progress).await?;
                    show(server, &target.id).await?
                }
                Err(error) if error.kind == ErrorKind::Unreachable => {
                    return Err(ModelError {
                        message: format!("{error}. Is Ollama running?"),
                        ..error
                    });
                }
                // An imitation may have the chat address alone.
                Err(error) if error.message.starts_with("HTTP 404") => Value::Null,
                shown => shown?,
            };
            let mut model = self.unprepared.clone();
            model.target.profile = self.profile_from(&shown);
            Ok(model)
        };
        self.prepared.get_or_try_init(prepare).await
    }

    fn profile_from(&self, shown: &Value) -> Profile {
        let (facts, parameters) = (&shown["model_info"], shown["parameters"].as_str());
        let architecture = facts["general.architecture"].as_str().unwrap_or_default();
        let trained = facts[format!("{architecture}.context_length")].as_u64().unwrap_or(u64::MAX);
        let in_modelfile = (parameters.into_iter().flat_map(str::lines))
            .find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
        let window = self.overrides.context_window.or(in_modelfile).unwrap_or(USUAL_WINDOW);
        let reasons = can(shown, "thinking").unwrap_or(false);
        let profile = Profile {
            calls_tools: can(shown, "tools").unwrap_or(true),
            sees_images: can(shown, "vision").unwrap_or(true),
            reasons,
            efforts: match architecture {
                _ if !reasons => Efforts::default(),
                "gptoss" | "gpt-oss" => Efforts::USUAL,
                _ => Efforts::from_iter([Effort::None, Effort::Medium]),
            },
            price: self.unprepared.target.profile.price,
            ..Profile::CAUTIOUS
        };
        self.overrides.apply(profile).with_window(window.min(trained))
    }
}

#[async_trait]
impl Model for Ollama {
    fn name(&self) -> &str {
        self.unprepared.name()
    }

    fn profile(&self) -> &Profile {
        self.prepared.get().unwrap_or(&self.unprepared).profile()
    }

    async fn prepare(&self, on_progress: OnProgress<'_>) -> Result<(), ModelError> {
        self.prepared(on_progress).await.map(drop)
    }

    async fn reply(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        self.prepared(&mut drop).await?.reply(request, on).await
    }
}

/// The models on the server that call tools, the newest first. An error means no Ollama is there.
pub async fn installed(server: &Server) -> Result<Vec<String>, ModelError> {
    let tags = server.ask("/api/tags", None).await?;
    let models = tags["models"].as_array().ok_or(ModelError::rejected("This is not Ollama."))?;
    let own = models.iter().filter(|model| model["remote_host"].is_null());
    let capable = own
        .filter_map(|model| model["name"].as_str())
        .map(async |id| can(&show(server, id).await.ok()?, "tools")?.then(|| id.to_owned()));
    let capable: Vec<_> = capable.collect();
    Ok(futures::future::join_all(capable).await.into_iter().flatten().collect())
}

async fn show(server: &Server, id: &str) -> Result<Value, ModelError> {
    server.ask("/api/show", Some(json!({"model": id}))).await
}

/// `None` if the server is too old to say.
fn can(shown: &Value, capability: &str) -> Option<bool> {
    Some(shown["capabilities"].as_array()?.iter().any(|has| has == capability))
}

async fn pull(server: &Server, id: &str, on_progress: OnProgress<'_>) -> Result<(), ModelError> {
    let failed =
        |error| ModelError::rejected(format!("Ollama has no {id}, and cannot fetch it: {error}"));
    let response = server.call("/api/pull", Some(json!({"model": id}))).await.map_err(failed)?;
    let (mut lines, mut last) = (tandem_model::lines(response, LARGEST_PULL_LOG), String::new());
    while let Some(line) = lines.next().await {
        let event =
            line.and_then(|line| parse_event(&line)).map_err(|it| failed(server.scrub(it)))?;
        let (done, total) = (event["completed"].as_u64().unwrap_or(0), event["total"].as_u64());
        let progress = match total.filter(|total| *total > 0) {
            Some(total) => {
                format!(
                    "Downloading {id}: {}% of {}",
                    done.saturating_mul(100) / total,
                    gigabytes(total)
                )
            }
            None => format!("Downloading {id}"),
        };
        if std::mem::replace(&mut last, progress.clone()) != progress {
            on_progress(progress);
        }
    }
    Ok(())
}
