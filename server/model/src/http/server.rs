//! Sends requests to one address, with its credentials, and keeps those out of every error.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response, StatusCode};
use serde_json::Value;
use url::{Host, Url};

use super::events::chunks;
use super::{read_past, root_cause};
use crate::{ErrorKind, ModelError};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
/// A model on a laptop can read a long prompt for this long without a word.
const LOCAL_SILENCE_LIMIT: Duration = Duration::from_secs(1800);
/// Of one that is not streamed.
const LARGEST_ANSWER: usize = 16 << 20;
const ERROR_BODY_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_ERROR_BODY: usize = 64 * 1024;
/// Error pages can be whole web sites.
const LONGEST_MESSAGE: usize = 600;
/// Shorter keys are placeholders, and would match ordinary words.
const SHORTEST_SECRET: usize = 8;

pub type Headers = Vec<(String, String)>;

#[async_trait]
pub trait Credentials: Send + Sync {
    /// What vouches for a request. The error says what failed, and holds no secret.
    async fn headers(&self, url: &Url, body: &[u8]) -> Result<Headers, String>;

    /// Forgets what the server has refused. False if there is nothing else to get.
    async fn forget(&self) -> bool;

    /// What the person should check when they are refused.
    fn origin(&self) -> String;
}

#[derive(Clone)]
pub struct Server {
    pub base: Url,
    pub headers: Headers,
    pub credentials: Option<Arc<dyn Credentials>>,
    /// A model server on this machine, which is never behind a proxy.
    pub is_own: bool,
    client: OnceLock<Client>,
    /// The header values of the latest request.
    secrets: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn new(base: Url) -> Self {
        let (headers, client, secrets) = Default::default();
        Self { base, headers, credentials: None, is_own: false, client, secrets }
    }

    pub fn is_loopback(&self) -> bool {
        match self.base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    /// A POST if there is a `body`, else a GET, to `path` below the address.
    pub async fn call(&self, path: &str, body: Option<Value>) -> Result<Response, ModelError> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        let outcome = match self.send(url, body.map(|body| body.to_string().into())).await {
            Ok(response) if !response.status().is_success() => Err(self.refusal(response).await),
            outcome => outcome,
        };
        outcome.map_err(|error| self.scrub(error))
    }

    /// Like [`Self::call`], for an answer in JSON.
    pub async fn ask(&self, path: &str, body: Option<Value>) -> Result<Value, ModelError> {
        let answer: Vec<_> =
            chunks(self.call(path, body).await?, LARGEST_ANSWER).try_collect().await?;
        serde_json::from_slice(&answer.concat())
            .map_err(|_| ModelError::rejected(format!("The answer to {path} is not JSON.")))
    }

    pub(super) async fn stream(&self, url: Url, body: Bytes) -> Result<Response, ModelError> {
        let response = self.send(url, Some(body)).await?;
        let content_type = header(response.headers(), "content-type").unwrap_or_default();
        let is_whole = content_type.contains("/json") || content_type.contains("/html");
        if is_whole || !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        Ok(response)
    }

    /// Some servers quote the key that they refuse.
    pub fn scrub(&self, mut error: ModelError) -> ModelError {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        for secret in secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET) {
            error.message = error.message.replace(secret, "[key]");
        }
        error.message.truncate(error.message.floor_char_boundary(LONGEST_MESSAGE));
        error
    }

    async fn send(&self, url: Url, body: Option<Bytes>) -> Result<Response, ModelError> {
        let has_pool = self.client.get().is_some();
        let client = self.client().map_err(|error| self.no_answer(&error))?;
        let request = match body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => client.get(url),
        };
        let request = request.build().map_err(|error| self.no_answer(&error))?;
        let outcome = match client.execute(self.vouched(&request).await?).await {
            // Servers close idle connections at any moment. That is no failure worth a notice.
            Err(error) if has_pool && !error.is_connect() && !error.is_timeout() => {
                client.execute(self.vouched(&request).await?).await
            }
            outcome => outcome,
        };
        let response = outcome.map_err(|error| self.no_answer(&error))?;
        if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            && let Some(credentials) = &self.credentials
            && credentials.forget().await
        {
            let again = client.execute(self.vouched(&request).await?).await;
            return again.map_err(|error| self.no_answer(&error));
        }
        Ok(response)
    }

    async fn vouched(&self, request: &reqwest::Request) -> Result<reqwest::Request, ModelError> {
        let body = request.body().and_then(|body| body.as_bytes()).unwrap_or_default();
        let mut headers = self.headers.clone();
        if let Some(credentials) = &self.credentials {
            headers.extend(
                credentials.headers(request.url(), body).await.map_err(ModelError::rejected)?,
            );
        }
        let mut request = request.try_clone().expect("the body is bytes, not a stream");
        let mut secrets = Vec::new();
        for (name, value) in headers {
            let (Ok(key), Ok(mut wire)) =
                (HeaderName::try_from(&name), HeaderValue::try_from(&value))
            else {
                let cause = format!("The header {name} holds a character that HTTP cannot carry.");
                return Err(ModelError::rejected(cause));
            };
            wire.set_sensitive(true);
            request.headers_mut().insert(key, wire);
            if name != "anthropic-version" {
                secrets.push(value.trim_start_matches("Bearer ").to_owned());
            }
        }
        *self.secrets.lock().unwrap_or_else(PoisonError::into_inner) = secrets;
        Ok(request)
    }

    fn client(&self) -> reqwest::Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let mut builder = Client::builder()
            .user_agent(concat!("tandem/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_LIMIT)
            .read_timeout(self.silence_limit())
            // A redirect would carry the key to another address.
            .redirect(reqwest::redirect::Policy::none());
        if self.is_own {
            builder = builder.no_proxy();
        }
        if self.base.scheme() == "http" && self.is_loopback() {
            // Loading the system's certificates takes longer than the rest of the start.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build()?;
        Ok(self.client.get_or_init(|| client))
    }

    fn silence_limit(&self) -> Duration {
        if self.is_loopback() { LOCAL_SILENCE_LIMIT } else { SILENCE_LIMIT }
    }

    fn no_answer(&self, error: &reqwest::Error) -> ModelError {
        let (kind, cause) = if error.is_connect() || error.is_builder() {
            (ErrorKind::Unreachable, root_cause(error))
        } else if error.is_timeout() {
            let minutes = self.silence_limit().as_secs() / 60;
            (ErrorKind::Unreachable, format!("it said nothing for {minutes} minutes"))
        } else {
            (ErrorKind::Passing(None), root_cause(error))
        };
        let origin = self.base.origin().ascii_serialization();
        ModelError::new(kind, format!("No answer from {origin}: {cause}"))
    }

    async fn refusal(&self, mut response: Response) -> ModelError {
        let mut body = Vec::new();
        let read = read_past(&mut response, LARGEST_ERROR_BODY, &mut body);
        let _ = tokio::time::timeout(ERROR_BODY_LIMIT, read).await;
        let (status, headers) = (response.status(), response.headers());
        let mut error =
            ModelError::from_body(Some(status.as_u16()), &String::from_utf8_lossy(&body));
        error.kind = match (header(headers, "x-should-retry"), error.kind) {
            (Some("false"), ErrorKind::Passing(_) | ErrorKind::Overloaded(_)) => {
                ErrorKind::Rejected
            }
            (_, ErrorKind::Overloaded(wait)) => ErrorKind::Overloaded(asked_wait(headers).or(wait)),
            (Some("true"), _) | (_, ErrorKind::Passing(_)) => {
                ErrorKind::Passing(asked_wait(headers))
            }
            (_, kind) => kind,
        };
        if status.is_success() {
            error.message = format!("The server did not stream its answer. {}", error.message);
        } else if status.is_redirection() {
            error.message = format!("The server redirects, and a key never follows. {error}");
        } else if let (StatusCode::UNAUTHORIZED, Some(credentials)) = (status, &self.credentials) {
            error.message += &format!(" (check {})", credentials.origin());
        }
        error
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or(number("retry-after"))?;
    Duration::try_from_secs_f64(seconds).ok()
}
