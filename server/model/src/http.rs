//! A model behind HTTP and server-sent events.

use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Response};
use sse_stream::SseByteStream;
use url::Url;

use crate::provider::Provider;
use crate::wire::Target;
use crate::{ErrorKind, Model, ModelError, OnDelta, Profile, Reply, Request};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// A local model may read a long prompt for minutes without a word.
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
/// How long to read on after a reply's last event, so that its connection can be used again.
const DRAIN_LIMIT: Duration = Duration::from_millis(100);
const LARGEST_ERROR_BODY: usize = 64 * 1024;

pub(crate) struct HttpModel {
    name: String,
    target: Target,
    provider: &'static Provider,
    url: Url,
    key: Option<String>,
    client: OnceLock<Client>,
}

impl HttpModel {
    pub fn new(
        name: String,
        id: &str,
        profile: Profile,
        provider: &'static Provider,
        url: Url,
        key: Option<String>,
    ) -> Self {
        let is_openai = url.host_str() == Some("api.openai.com");
        let target = Target { id: id.to_owned(), profile, is_openai };
        Self { name, target, provider, url, key, client: OnceLock::new() }
    }

    fn client(&self) -> reqwest::Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let mut builder = Client::builder()
            .user_agent(concat!("tandem/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_LIMIT)
            .read_timeout(SILENCE_LIMIT)
            // A redirect would carry the key to another address.
            .redirect(reqwest::redirect::Policy::none());
        if self.url.scheme() == "http" {
            // Loading the system's certificates takes longer than the rest of the start.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build()?;
        Ok(self.client.get_or_init(|| client))
    }

    async fn send(&self, request: Request<'_>) -> reqwest::Result<Response> {
        let protocol = self.provider.protocol;
        let has_pool = self.client.get().is_some();
        let post = self.client()?.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let post = protocol.authorize(post, self.key.as_deref());
        let post = post.body(protocol.encode(&self.target, request));
        match (post.try_clone(), post.send().await) {
            // Servers close idle connections at any moment. That is no failure worth a notice.
            (Some(again), Err(e)) if has_pool && !e.is_connect() && !e.is_timeout() => {
                again.send().await
            }
            (_, outcome) => outcome,
        }
    }

    async fn attempt(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        let response = self.send(request).await.map_err(|error| {
            let kind = match error.is_connect() || error.is_builder() {
                true => ErrorKind::Unreachable,
                false => ErrorKind::Passing(None),
            };
            let origin = self.url.origin().ascii_serialization();
            ModelError::new(kind, format!("No answer from {origin}: {}", root_cause(&error)))
        })?;
        let content_type = header(response.headers(), "content-type").unwrap_or_default();
        if !response.status().is_success()
            || content_type.contains("/json")
            || content_type.contains("/html")
        {
            return Err(self.refusal(response).await);
        }
        let mut assembler = self.provider.protocol.assembler();
        let mut events = SseByteStream::new(response.bytes_stream());
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| {
                ModelError::broken(format!("The stream broke: {}", root_cause(&error)))
            })?;
            if let Some(data) = event.data.filter(|data| !data.trim().is_empty())
                && assembler.feed(&data, on)?.is_break()
            {
                let _ = tokio::time::timeout(DRAIN_LIMIT, events.count()).await;
                break;
            }
        }
        assembler.finish()
    }

    async fn refusal(&self, mut response: Response) -> ModelError {
        let mut body = Vec::new();
        while body.len() < LARGEST_ERROR_BODY
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status(), response.headers());
        let mut error =
            ModelError::from_body(Some(status.as_u16()), &String::from_utf8_lossy(&body));
        match (header(headers, "x-should-retry"), error.kind) {
            (Some("false"), ErrorKind::Passing(_) | ErrorKind::Overloaded(_)) => {
                error.kind = ErrorKind::Rejected
            }
            (_, ErrorKind::Overloaded(_)) => {
                error.kind = ErrorKind::Overloaded(asked_wait(headers))
            }
            (Some("true"), _) | (_, ErrorKind::Passing(_)) => {
                error.kind = ErrorKind::Passing(asked_wait(headers));
            }
            _ => {}
        }
        if status.is_success() {
            error.message = format!("The server did not stream its answer. {}", error.message);
        } else if status == reqwest::StatusCode::UNAUTHORIZED {
            error.message += &format!(" (check {})", self.provider.key_variable);
        }
        error
    }
}

#[async_trait]
impl Model for HttpModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn profile(&self) -> &Profile {
        &self.target.profile
    }

    fn small(&self) -> Option<String> {
        let is_known = self.target.profile.price.is_some();
        self.provider.small.filter(|small| is_known && *small != self.name).map(str::to_owned)
    }

    async fn reply(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        self.attempt(request, on).await.map_err(|mut error| {
            // Some servers quote the key that they refuse. Short ones are placeholders.
            if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 8) {
                error.message = error.message.replace(key, "[key]");
            }
            error
        })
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

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
