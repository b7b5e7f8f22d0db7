//! One server's tokens, in a file that only its owner can read. Every Tandem shares it.

use std::io;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use rmcp::transport::{AuthError, CredentialRefreshGuard, CredentialStore, StoredCredentials};
use serde::{Deserialize, Serialize};
use tandem_host::platform::open_to_lock;
use tandem_host::stored;
use tandem_model::note_key;
use url::Url;

pub struct TokenFile {
    /// One for each address, so that no other server can be given these tokens.
    folder: PathBuf,
    pub client_secret: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    client_secret: Option<String>,
    credentials: StoredCredentials,
}

impl Stored {
    fn note_keys(&self) {
        let tokens = serde_json::to_value(&self.credentials.token_response).unwrap_or_default();
        let keys = ["access_token", "refresh_token"].map(|name| tokens[name].as_str());
        keys.into_iter().chain([self.client_secret.as_deref()]).flatten().for_each(note_key);
    }
}

impl TokenFile {
    pub fn new(all: &Path, url: &Url, client_secret: Option<String>) -> Self {
        let hash = blake3::hash(url.as_str().as_bytes()).to_hex();
        let name = format!("{}-{}", url.host_str().unwrap_or_default(), &hash[..32]);
        Self { folder: all.join(name), client_secret }
    }

    /// With the client's id.
    pub fn open(all: &Path, url: &Url) -> Result<Option<(Self, String)>, AuthError> {
        let file = Self::new(all, url, None);
        let Some(Stored { client_secret, credentials }) = file.read()? else { return Ok(None) };
        Ok(Some((Self { client_secret, ..file }, credentials.client_id)))
    }

    fn path(&self) -> PathBuf {
        self.folder.join("credentials.json")
    }

    /// A damaged file counts as none, which a sign-in mends.
    fn read(&self) -> Result<Option<Stored>, AuthError> {
        let bytes = stored::read(&self.path()).map_err(|error| self.failed(error))?;
        Ok(serde_json::from_slice(&bytes).ok().inspect(Stored::note_keys))
    }

    fn failed(&self, error: io::Error) -> AuthError {
        AuthError::CredentialStoreError(format!("{}: {error}", self.path().display()))
    }
}

#[async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read()?.map(|stored| stored.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let new = Stored { client_secret: self.client_secret.clone(), credentials };
        new.note_keys();
        stored::replace(&self.path(), &new).map_err(|error| self.failed(error))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        stored::remove(&self.path()).map_err(|error| self.failed(error))
    }

    /// A refresh token may work only once, so two editors must not both spend it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let folder = open_to_lock(&self.folder).map_err(|error| self.failed(error))?;
        let locked = tokio::task::spawn_blocking(move || folder.lock().map(|()| folder)).await;
        let locked = locked.map_err(io::Error::other).flatten();
        Ok(Some(CredentialRefreshGuard::new(locked.map_err(|error| self.failed(error))?)))
    }
}
