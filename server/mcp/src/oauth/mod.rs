//! Signing in to a remote server. The SDK does discovery, PKCE and refreshes.

mod browser;
mod tokens;

use std::path::Path;
use std::time::Duration;

use rmcp::transport::auth::OAuthClientConfig;
use rmcp::transport::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession,
};
use tandem_agent::ports::mcp::{Remote, Transport, Warn};
use url::Url;

use crate::transport::address;
use browser::Callback;
use tokens::TokenFile;

const SIGN_IN_LIMIT: Duration = Duration::from_secs(300);

type Error = Box<dyn std::error::Error + Send + Sync>;

/// `None` if the person has not signed in to this address.
pub async fn restore(url: &Url, folder: &Path) -> Result<Option<AuthorizationManager>, AuthError> {
    let Some((file, client_id)) = TokenFile::open(folder, url)? else { return Ok(None) };
    let mut client = OAuthClientConfig::new(client_id, url.as_str());
    client.client_secret = file.client_secret.clone();
    let mut manager = manager(url).await?;
    manager.set_credential_store(file);
    if !manager.initialize_from_store().await? {
        return Ok(None);
    }
    manager.configure_client(client)?;
    Ok(Some(manager))
}

pub async fn sign_in(
    transport: &Transport,
    folder: &Path,
    challenge: Option<String>,
    show: Warn,
) -> Result<(), String> {
    let (Transport::Http(remote) | Transport::Sse(remote) | Transport::WebSocket(remote)) =
        transport
    else {
        return Err("it is a local program, which takes its keys from its env.".to_owned());
    };
    match tokio::time::timeout(SIGN_IN_LIMIT, authorize(remote, folder, challenge, show)).await {
        Ok(done) => done.map_err(|error| error.to_string()),
        Err(_) => Err("the browser did not come back within 5 minutes.".to_owned()),
    }
}

async fn authorize(
    remote: &Remote,
    folder: &Path,
    challenge: Option<String>,
    show: Warn,
) -> Result<(), Error> {
    let (url, oauth) = (address(remote)?, &remote.oauth);
    // The person is not sent to a browser for tokens that could not be stored.
    TokenFile::open(folder, &url)?;
    let mut manager = manager(&url).await?;
    let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await?;
    manager.set_metadata(found.metadata);
    let scopes = match &oauth.scopes {
        Some(scopes) => scopes.split_whitespace().map(str::to_owned).collect(),
        None => manager.select_scopes(None, &[]),
    };
    let callback = Callback::listen(oauth.callback_port).await?;
    // Registering is not left to the session, which would not tell the secret that refreshes need.
    let (client_id, client_secret) = match &oauth.client_id {
        Some(id) => (id.clone(), oauth.client_secret.clone()),
        None => {
            let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
            let client = manager.register_client("Tandem", &callback.address, &scopes).await;
            let client = client.map_err(|e| format!("{e}. Its entry may need oauth.clientId."))?;
            (client.client_id, client.client_secret)
        }
    };
    manager.set_credential_store(TokenFile::new(folder, &url, client_secret.clone()));
    let mut request = AuthorizationRequest::new(&callback.address).with_scopes(scopes);
    (request.client_id, request.client_secret) = (Some(client_id), client_secret);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;

    let page = Url::parse(session.get_authorization_url())?;
    browser::open(&page)?;
    show(page.to_string());
    let visit = callback.visit_after(&page).await?;
    let outcome = match visit.refusal() {
        Some(refusal) => Err(refusal.into()),
        None => {
            session.handle_callback_url(visit.url.as_str()).await.map(drop).map_err(Error::from)
        }
    };
    visit.answer(outcome.is_ok()).await;
    outcome
}

/// A company's own server and its single sign-on are often at private addresses.
async fn manager(url: &Url) -> Result<AuthorizationManager, AuthError> {
    AuthorizationManager::new_allowing_private_addresses(url.clone()).await
}
