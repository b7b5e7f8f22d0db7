//! From a model's name, the settings and the environment to something that answers.

mod aliases;
mod catalog;
mod credentials;
mod first_run;
mod local;
mod ollama;
mod providers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use tandem_agent::lock;
use tandem_model::catalog::Catalog;
use tandem_model::wire::Protocol;
use tandem_model::{Config, HttpModel, Model, Profile};

pub use catalog::{catalog, refresh};

use crate::Processes;
use local::Local;
use ollama::Ollama;
use providers::Provider;

const HOW_TO_CHOOSE: &str = "No model is configured. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, \
    GEMINI_API_KEY, OPENROUTER_API_KEY or DEEPSEEK_API_KEY. To need no key, start Ollama or install \
    llama.cpp, and accept the model that Tandem then offers or name one: TANDEM_MODEL=ollama/ID or \
    local/OWNER/REPO. For another server, set OPENAI_BASE_URL and TANDEM_MODEL=chat/ID.";

pub struct Models {
    catalog: Catalog,
    root: PathBuf,
    processes: Arc<Processes>,
    /// By name, so that a model keeps its connections and credentials between jobs.
    connected: Mutex<HashMap<String, (Config, Held)>>,
}

enum Held {
    Always(Arc<dyn Model>),
    /// A local model gives its memory back when no one uses it.
    WhileUsed(Weak<dyn Model>),
}

impl Models {
    pub fn new(catalog: Catalog, root: &Path, processes: Arc<Processes>) -> Self {
        Self { catalog, root: root.to_owned(), processes, connected: Mutex::default() }
    }

    /// The `PROVIDER/ID` that `name` stands for, or with no name the default for the keys at hand.
    /// `main` is the model of the settings, whose provider an alias stays with.
    pub fn resolve(
        config: &Config,
        name: Option<&str>,
        main: Option<&str>,
    ) -> Result<String, String> {
        match name {
            Some(name) => aliases::resolve(config, name, main),
            None => Self::listed(config).into_iter().next().ok_or(HOW_TO_CHOOSE.to_owned()),
        }
    }

    /// Nothing is sent or started yet. An error says what to set.
    pub fn connect(&self, config: &Config, name: &str) -> Result<Arc<dyn Model>, String> {
        let mut connected = lock(&self.connected);
        let known = connected.get(name).filter(|(then, _)| then == config);
        if let Some(model) = known.and_then(|(_, held)| held.model()) {
            return Ok(model);
        }
        let (provider, id) = name.split_once('/').unwrap_or_default();
        let overrides = config.models.get(name).cloned().unwrap_or_default();
        if provider == local::NAME {
            let launch = local::Launch::new(id, &self.root, config, self.processes.clone())?;
            let model: Arc<dyn Model> = Arc::new(Local::new(name, launch, overrides));
            let held = Held::WhileUsed(Arc::downgrade(&model));
            connected.insert(name.to_owned(), (config.clone(), held));
            return Ok(model);
        }
        let provider = Provider::named(config, provider).ok_or_else(|| unknown(config, name))?;
        let known = self.catalog.profile(name);
        let (mut target, server) = provider.reach(id, known.is_some(), &self.processes)?;
        target.profile = overrides.apply(known.unwrap_or(Profile::CAUTIOUS));
        let small = known.and(provider.small(id)).filter(|small| small != name);
        let model = HttpModel { target, server, small };
        let model: Arc<dyn Model> = match model.target.protocol {
            Protocol::Ollama => Arc::new(Ollama::new(model, overrides)),
            _ => Arc::new(model),
        };
        connected.insert(name.to_owned(), (config.clone(), Held::Always(model.clone())));
        Ok(model)
    }

    /// The leading models of each provider that is set up, the default first.
    pub fn listed(config: &Config) -> Vec<String> {
        Provider::all(config).filter(Provider::is_set_up).flat_map(|it| it.models()).collect()
    }

    /// Where the person sets this model's address. `None` if Tandem serves the model itself.
    pub fn address_source(config: &Config, name: &str) -> Option<String> {
        Some(Provider::named(config, name.split_once('/')?.0)?.address_source())
    }

    /// The aliases that stand for a model, each with that model.
    pub fn aliases(config: &Config, main: Option<&str>) -> Vec<(String, String)> {
        aliases::all(config, main)
    }
}

impl Held {
    fn model(&self) -> Option<Arc<dyn Model>> {
        match self {
            Self::Always(model) => Some(model.clone()),
            Self::WhileUsed(model) => model.upgrade(),
        }
    }
}

fn unknown(config: &Config, name: &str) -> String {
    let providers: Vec<_> = Provider::all(config).map(|it| it.name).chain([local::NAME]).collect();
    format!(
        "{name} is not a model name. Write an alias such as sonnet, or PROVIDER/ID with one of these \
         providers: {}.",
        providers.join(", ")
    )
}

/// A blank variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
