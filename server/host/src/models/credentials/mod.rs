//! Proves to a provider who is calling. Nothing is read, run or built before the first request.

mod aws;
mod azure;
mod command;
mod google;

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use reqwest::Url;
use tandem_model::{Credentials, Headers};
use tokio::sync::Mutex;

use crate::Processes;

const RENEW_AHEAD: Duration = Duration::from_secs(300);

pub enum Source {
    Key {
        origin: String,
        key: String,
    },
    /// A shell command that prints a key.
    Command(String),
    Aws {
        region: String,
    },
    Azure,
    Google,
}

pub struct Signer {
    source: Source,
    /// Carries a key.
    header: String,
    processes: Arc<Processes>,
    /// Requests wait for each other here, so that a command runs once for them all.
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    key: Option<String>,
    aws: Option<aws::Keys>,
    azure: Option<azure::Token>,
    google: Option<google::Account>,
}

impl Source {
    pub fn key(origin: &str, key: String) -> Result<Self, String> {
        Ok(Self::Key { key: checked(origin, key)?, origin: origin.to_owned() })
    }
}

impl Signer {
    pub fn new(source: Source, header: &str, processes: Arc<Processes>) -> Self {
        Self { source, header: header.to_lowercase(), processes, held: Mutex::default() }
    }

    fn carrying(&self, key: &str) -> Headers {
        tandem_model::note_key(key);
        let scheme = if self.header == "authorization" { "Bearer " } else { "" };
        vec![(self.header.clone(), format!("{scheme}{key}"))]
    }
}

#[async_trait]
impl Credentials for Signer {
    async fn headers(&self, url: &Url, body: &[u8]) -> Result<Headers, String> {
        let held = &mut *self.held.lock().await;
        let failed = |error: Failure| format!("Cannot use {}: {}", self.origin(), causes(&*error));
        match &self.source {
            Source::Key { key, .. } => Ok(self.carrying(key)),
            Source::Command(command) => {
                let key = match held.key.take() {
                    Some(key) => key,
                    None => checked(
                        "What the key command prints",
                        command::run(command, &self.processes).await.map_err(failed)?,
                    )?,
                };
                Ok(self.carrying(held.key.insert(key)))
            }
            Source::Aws { region } => {
                aws::sign(&mut held.aws, region, url, body).await.map_err(failed)
            }
            Source::Azure => {
                let token = azure::token(&mut held.azure, &self.processes).await.map_err(failed)?;
                Ok(self.carrying(token))
            }
            Source::Google => google::headers(&mut held.google).await.map_err(failed),
        }
    }

    async fn forget(&self) -> bool {
        *self.held.lock().await = Held::default();
        !matches!(self.source, Source::Key { .. })
    }

    fn origin(&self) -> String {
        match &self.source {
            Source::Key { origin, .. } => origin.clone(),
            // The rest of the line may hold a secret.
            Source::Command(command) => {
                let program = command.split_whitespace().find(|word| !word.contains('='));
                format!("the key command `{} …`", program.unwrap_or_default())
            }
            Source::Aws { .. } => "your AWS credentials or AWS_BEARER_TOKEN_BEDROCK".to_owned(),
            Source::Azure => "your Azure credentials (az login) or AZURE_OPENAI_API_KEY".to_owned(),
            Source::Google => {
                "your Google credentials (gcloud auth application-default login)".to_owned()
            }
        }
    }
}

type Failure = Box<dyn Error + Send + Sync>;

fn lasts(expiry: SystemTime) -> bool {
    expiry > SystemTime::now() + RENEW_AHEAD
}

fn checked(origin: &str, key: String) -> Result<String, String> {
    match key.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(key),
        false => Err(format!("{origin} holds a space or another character that no key has.")),
    }
}

/// Some errors already quote their cause.
fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(error.source(), |error| (*error).source());
    chain.map(ToString::to_string).fold(error.to_string(), |said, cause| {
        if said.contains(cause.trim()) { said } else { format!("{said}: {cause}") }
    })
}
