//! A model served by a llama-server of Tandem's own, which runs for as long as the model is used.

mod launch;
mod weights;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use serde_json::Value;
use tandem_model::wire::{Dialect, Protocol, Target};
use tandem_model::{
    Effort, Efforts, HttpModel, Model, ModelConfig, ModelError, OnDelta, OnProgress, Price,
    Profile, Reply, Request,
};
use tokio::sync::Mutex;

use launch::Running;
pub use launch::{Launch, is_installed};

pub const NAME: &str = "local";

pub struct Local {
    name: String,
    launch: Launch,
    overrides: ModelConfig,
    guess: Profile,
    measured: OnceLock<Profile>,
    /// Held while the server starts, so that only one does.
    running: Mutex<Option<(Running, Arc<HttpModel>)>>,
}

impl Local {
    pub fn new(name: &str, launch: Launch, overrides: ModelConfig) -> Self {
        let guess = overrides.apply(Profile { price: Some(Price::FREE), ..Profile::CAUTIOUS });
        let (measured, running) = Default::default();
        Self { name: name.to_owned(), launch, overrides, guess, measured, running }
    }

    /// Starts the server, again if it has died.
    async fn served(&self, on_progress: OnProgress<'_>) -> Result<Arc<HttpModel>, ModelError> {
        let mut running = self.running.lock().await;
        if let Some((_, model)) = running.as_ref().filter(|(process, _)| process.is_alive()) {
            return Ok(model.clone());
        }
        *running = None;
        let (process, server) =
            self.launch.start(self.overrides.context_window, on_progress).await?;
        let properties = server.ask("/props", None).await?;
        let target = Target {
            name: self.name.clone(),
            id: NAME.to_owned(),
            protocol: Protocol::Chat,
            dialect: Dialect::LlamaCpp,
            profile: *self.measured.get_or_init(|| self.profile_from(&properties)),
        };
        let model = Arc::new(HttpModel { target, server, small: None });
        *running = Some((process, model.clone()));
        Ok(model)
    }

    fn profile_from(&self, properties: &Value) -> Profile {
        let profile = Profile {
            calls_tools: properties["chat_template_caps"]["supports_tools"] != false,
            sees_images: properties["modalities"]["vision"] == true,
            // A template ignores a level that it does not know.
            efforts: Efforts::USUAL.iter().chain([Effort::None]).collect(),
            ..self.guess
        };
        let window = properties["default_generation_settings"]["n_ctx"].as_u64();
        self.overrides.apply(profile).with_window(window.unwrap_or(profile.context_window))
    }
}

#[async_trait]
impl Model for Local {
    fn name(&self) -> &str {
        &self.name
    }

    fn profile(&self) -> &Profile {
        self.measured.get().unwrap_or(&self.guess)
    }

    async fn prepare(&self, on_progress: OnProgress<'_>) -> Result<(), ModelError> {
        self.served(on_progress).await.map(drop)
    }

    async fn reply(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        self.served(&mut drop).await?.reply(request, on).await
    }
}
