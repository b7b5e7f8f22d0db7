//! The client, as one session speaks to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ClientCapabilities, SessionId, SessionNotification, SessionUpdate,
};
use agent_client_protocol::{Error, is_incoming_transport_closed};
use tokio::sync::{Notify, SetOnce};

use super::{failure, invalid};

pub type Connection = ConnectionTo<agent_client_protocol::Client>;

pub struct Client {
    pub connection: Connection,
    pub abilities: Arc<ClientCapabilities>,
    pub session: SessionId,
    /// At least one.
    pub folders: Vec<Folder>,
    /// Tells the requests that wait for the client of a cancel.
    pub cancelled: Notify,
    /// Set when the session has cancelled its last turn.
    pub closed: SetOnce<()>,
}

/// The agent resolves links, and the client knows its files only by its own name for the folder.
pub struct Folder {
    pub named: PathBuf,
    pub real: PathBuf,
}

impl Folder {
    pub fn new(named: PathBuf) -> Result<Self, Error> {
        if !named.is_absolute() {
            return Err(invalid(format!("The folder {named:?} must be an absolute path.")));
        }
        Ok(Self { real: tandem_host::resolve(&named, &named).map_err(failure)?, named })
    }
}

impl Client {
    pub fn show(&self, update: SessionUpdate) {
        let notification = SessionNotification::new(self.session.clone(), update);
        let _ = self.connection.send_notification(notification);
    }

    /// Whether that is why a request has failed, and not a refusal.
    pub fn is_gone(&self, error: &Error) -> bool {
        is_incoming_transport_closed(error)
            || self.connection.is_incoming_closed()
            || self.connection.termination().is_some()
    }

    pub fn root(&self) -> &Path {
        &self.folders[0].real
    }

    /// The client's name for a file in the session's folders.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let named =
            |folder: &Folder| Some(folder.named.join(path.strip_prefix(&folder.real).ok()?));
        self.folders.iter().find_map(named)
    }

    /// The client's name for any path, or for the agent's label of one.
    pub fn name(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.root().join(path);
        self.inside(&path).unwrap_or(path)
    }
}
