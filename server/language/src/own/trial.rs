//! Starts the servers for a file, only to see whether they do.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::timeout;

use super::OwnServers;
use super::server::{Server, State};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trial {
    Started(String),
    /// The cause, which names the server.
    Failed(String),
    Silent(String),
    Untrusted(String),
    /// None of these is installed. `extension` is the usual one of their language.
    Missing {
        extension: String,
        names: Vec<String>,
    },
}

impl OwnServers {
    /// Empty if no server is known for such a file.
    pub async fn try_for(&self, path: &Path, limit: Duration) -> Vec<Trial> {
        if let Ok(servers) = self.serving(path) {
            return join_all(servers.iter().map(|server| self.try_one(server, limit))).await;
        }
        if let Some(server) = self.installed(path).next() {
            return vec![Trial::Untrusted(server.entry.name.clone())];
        }
        let mut known = self.servers();
        known.retain(|server| server.entry.handles(path));
        let extension = known.first().and_then(|it| it.entry.config.extensions.first().cloned());
        let names = known.iter().map(|server| server.entry.name.clone()).collect();
        Vec::from_iter(extension.map(|extension| Trial::Missing { extension, names }))
    }

    async fn try_one(&self, server: &Arc<Server>, limit: Duration) -> Trial {
        let name = &server.entry.name;
        let outcome = |state: &State| match state.session {
            Some(_) => Some(Trial::Started(name.clone())),
            None => state.failure.clone().map(Trial::Failed),
        };
        server.start(&self.launcher);
        timeout(limit, server.until(outcome)).await.unwrap_or_else(|_| Trial::Silent(name.clone()))
    }
}
