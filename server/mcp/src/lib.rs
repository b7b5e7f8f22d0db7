//! The MCP client: the agent's [`Mcp`] port made real, on the official SDK.
//!
//! A `server` keeps one `connection` alive over a `transport`. The SDK's types stay in this crate.

mod connection;
mod content;
mod failure;
mod handler;
mod listing;
mod names;
mod oauth;
mod request;
mod secrets;
mod server;
mod transport;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::mcp::{Caller, Config, Mcp, Reply, Request, Server, Warn};
use tandem_host::{Places, Processes};
use tokio::sync::Semaphore;
use tokio_util::sync::DropGuard;
use tokio_util::task::TaskTracker;

use failure::Failure;
use server::Handle;

const LOCAL_AT_ONCE: usize = 3;
const REMOTE_AT_ONCE: usize = 20;
const CLOSE_LIMIT: Duration = Duration::from_millis(250);

pub struct Client {
    shared: Arc<Shared>,
    /// Dropping the guard stops the server.
    servers: Mutex<BTreeMap<String, (Arc<Handle>, DropGuard)>>,
    tasks: TaskTracker,
}

struct Shared {
    /// Where local servers start.
    root: PathBuf,
    tokens_folder: PathBuf,
    processes: Arc<Processes>,
    /// Held while connecting.
    local_slots: Semaphore,
    remote_slots: Semaphore,
}

impl Client {
    pub fn new(places: &Places, root: PathBuf, processes: Arc<Processes>) -> Self {
        let shared = Shared {
            root,
            tokens_folder: places.data.join("mcp"),
            processes,
            local_slots: Semaphore::new(LOCAL_AT_ONCE),
            remote_slots: Semaphore::new(REMOTE_AT_ONCE),
        };
        Self { shared: Arc::new(shared), servers: Mutex::default(), tasks: TaskTracker::new() }
    }

    fn handles(&self) -> Vec<Arc<Handle>> {
        lock(&self.servers).values().map(|(handle, _)| handle.clone()).collect()
    }

    fn handle(&self, name: &str) -> Result<Arc<Handle>, String> {
        let handle = lock(&self.servers).get(name).map(|(handle, _)| handle.clone());
        handle.ok_or_else(|| format!("There is no MCP server called {name}."))
    }
}

#[async_trait]
impl Mcp for Client {
    fn configure(&self, wanted: &BTreeMap<String, Config>, warn: Warn) {
        if self.tasks.is_closed() {
            return;
        }
        let mut servers = lock(&self.servers);
        let mut old = std::mem::take(&mut *servers);
        let prefixes = names::prefixes(&wanted.keys().map(String::as_str).collect::<Vec<_>>());
        for ((name, config), prefix) in wanted.iter().zip(prefixes) {
            let kept = old.remove(name).filter(|(h, _)| h.config == *config && h.prefix == prefix);
            let server = kept.unwrap_or_else(|| {
                let handle = Handle::new(name, prefix, config, self.shared.clone(), warn.clone());
                self.tasks.spawn(server::supervise(handle.clone()));
                let guard = handle.stop.clone().drop_guard();
                (handle, guard)
            });
            servers.insert(name.clone(), server);
        }
    }

    fn servers(&self) -> Vec<Server> {
        self.handles().iter().map(|handle| handle.view()).collect()
    }

    async fn settled(&self) {
        for handle in self.handles() {
            let _ = handle.settled().await;
        }
    }

    async fn refresh(&self, server: &str) -> Result<Server, String> {
        let handle = self.handle(server)?;
        handle.refresh().await.map(|()| handle.view())
    }

    async fn reconnect(&self, server: &str) -> Result<Server, String> {
        let handle = self.handle(server)?;
        handle.restart(|_| true);
        handle.settled().await.map(|_| handle.view())
    }

    async fn sign_in(&self, server: &str, show: Warn) -> Result<Server, String> {
        let handle = self.handle(server)?;
        // The refusal says where to sign in, and for what.
        let _ = handle.settled().await;
        let (transport, folder) = (&handle.config.transport, &self.shared.tokens_folder);
        let signed_in = oauth::sign_in(transport, folder, handle.challenge(), show).await;
        let tell = |cause| handle.tell(&Failure::Refused(cause));
        signed_in.map_err(|cause| format!("Cannot sign in to {server}: {}", tell(cause)))?;
        self.reconnect(server).await
    }

    async fn request(
        &self,
        server: &str,
        request: Request<'_>,
        caller: &dyn Caller,
    ) -> Result<Reply, String> {
        request::send(&*self.handle(server)?, request, caller).await
    }

    async fn close(&self) {
        self.tasks.close();
        lock(&self.servers).clear();
        if !self.tasks.is_empty() {
            let _ = tokio::time::timeout(CLOSE_LIMIT, self.tasks.wait()).await;
        }
    }
}
