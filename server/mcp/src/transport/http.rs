//! What the remote transports share: the address, the headers and the token.

use std::path::Path;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig,
};
use rmcp::transport::{AuthClient, StreamableHttpClientTransport};
use tandem_agent::ports::mcp::Remote;
use url::Url;

use crate::failure::Failure;
use crate::oauth;

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const MOST_REDIRECTS: usize = 3;

pub struct Endpoint {
    pub url: Url,
    pub client: Client,
    /// `None` until the person has signed in.
    pub signed_in: Option<AuthClient<Client>>,
    headers: HeaderMap,
}

/// A WebSocket's address is given in its HTTP form, with which it opens.
pub fn address(remote: &Remote) -> Result<Url, Failure> {
    let text = &remote.url;
    let text = text.strip_prefix("ws").map_or(text.clone(), |rest| format!("http{rest}"));
    match Url::parse(&text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(Failure::Refused("its url must begin with http, https, ws or wss".to_owned())),
        Err(error) => Err(Failure::Refused(format!("its url is not valid: {error}"))),
    }
}

impl Endpoint {
    pub async fn new(remote: &Remote, tokens_folder: &Path) -> Result<Self, Failure> {
        let (url, mut headers) = (address(remote)?, HeaderMap::new());
        for (name, value) in &remote.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let invalid = || Failure::Refused(format!("its header {name} is not valid"));
            headers.extend([header.ok_or_else(invalid)?]);
        }
        let (origin, is_socket) = (url.origin(), remote.url.starts_with("ws"));
        let mut builder = Client::builder()
            .user_agent(concat!("tandem/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_LIMIT)
            // The headers must not reach another server.
            .redirect(Policy::custom(move |attempt| {
                match attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS
                {
                    true => attempt.follow(),
                    false => attempt.stop(),
                }
            }));
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if is_socket {
            builder = builder.http1_only();
        }
        // Loading the system's certificates would hold up the agent's thread.
        let built = tokio::task::spawn_blocking(|| builder.build()).await.map_err(Failure::lost)?;
        let mut endpoint =
            Self { client: built.map_err(Failure::lost)?, signed_in: None, url, headers };
        if !endpoint.has_own_key() {
            let manager =
                oauth::restore(&endpoint.url, tokens_folder).await.map_err(Failure::lost)?;
            endpoint.signed_in = manager.map(|one| AuthClient::new(endpoint.client.clone(), one));
        }
        Ok(endpoint)
    }

    pub fn has_own_key(&self) -> bool {
        self.headers.contains_key(AUTHORIZATION)
    }

    /// After a 404 for its session this makes a new one, and sends the refused request once more.
    pub fn streamable<C: StreamableHttpClient>(
        &self,
        client: C,
    ) -> StreamableHttpClientTransport<C> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        config.custom_headers = self.headers.iter().map(|(n, v)| (n.clone(), v.clone())).collect();
        StreamableHttpClientTransport::with_client(client, config)
    }

    /// Adds the headers and the token. A token that is refused is refreshed once.
    pub async fn send(
        &self,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        let attempt = async || {
            let mut request = request(&self.client).headers(self.headers.clone());
            if let Some(signed_in) = &self.signed_in {
                request =
                    request.bearer_auth(signed_in.get_access_token().await.map_err(Failure::lost)?);
            }
            request.send().await.map_err(Failure::lost)
        };
        let mut response = attempt().await?;
        if let (StatusCode::UNAUTHORIZED, Some(signed_in)) = (response.status(), &self.signed_in) {
            signed_in.auth_manager.lock().await.refresh_token().await.map_err(Failure::lost)?;
            response = attempt().await?;
        }
        let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|h| h.to_str().ok());
        match (response.status().as_u16(), challenge) {
            (401, _) | (403, Some(_)) => Err(Failure::SignIn(challenge.map(str::to_owned))),
            _ => Ok(response),
        }
    }
}

pub fn unexpected(response: &Response) -> Failure {
    Failure::answered(&format!("HTTP {}", response.status()))
}
