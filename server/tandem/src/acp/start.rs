//! From `session/new`, `session/load` or `session/resume` to a running session.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::Error;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{ClientCapabilities, McpServer, SessionId};
use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tandem_agent::ports::Editor;
use tandem_agent::workspace::Snapshot;
use tandem_agent::{Agent, Limits, Setup};
use tandem_host::settings::Chosen;
use tandem_host::{Places, Processes, Stance};
use tandem_text::ChangeSet;
use tokio::sync::mpsc::UnboundedReceiver;

use super::client::{Client, Connection, Folder};
use super::files::ClientFiles;
use super::session::{Order, Session};
use super::{failure, index, invalid, refuse, unknown};
use crate::wiring::{self, Parts};

pub struct Opening {
    pub connection: Connection,
    pub abilities: Arc<ClientCapabilities>,
    pub places: Places,
    pub id: SessionId,
    pub past: Past,
    pub folders: Vec<PathBuf>,
    pub servers: Vec<McpServer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Past {
    None,
    /// It is replayed.
    Shown,
    /// The client still has it.
    Known,
}

pub async fn run(opening: Opening, responder: Responder, orders: UnboundedReceiver<Order>) {
    let (processes, past) = (Arc::new(Processes::default()), opening.past);
    match open(opening, processes.clone()) {
        Ok((mut session, files)) => {
            session.introduce(past, responder);
            files.connect();
            session.run(orders).await;
        }
        Err(error) => {
            // First, so that the router knows that there is no such session.
            drop(orders);
            refuse(responder, error);
        }
    }
    processes.end_all().await;
}

fn open(opening: Opening, processes: Arc<Processes>) -> Result<(Session, Arc<ClientFiles>), Error> {
    let Opening { connection, abilities, places, id, past, folders, servers } = opening;
    let folders = folders.into_iter().map(Folder::new).collect::<Result<Vec<_>, _>>()?;
    if let Some(Folder { named, .. }) = folders.iter().find(|folder| !folder.real.is_dir()) {
        return Err(invalid(format!("There is no folder {named:?}.")));
    }
    let roots = folders.iter().map(|folder| folder.real.clone()).collect();
    let values = json!({"mcpServers": Map::from_iter(servers.into_iter().filter_map(entry))});
    let mut setup = setup(&places, roots, values, processes)?;
    let conversation = match past {
        Past::None => None,
        _ => Some(index::find(&places, &*setup.ports.store, &id)?.ok_or_else(|| unknown(&id))?),
    };

    let client = Arc::new(Client {
        connection,
        abilities,
        session: id,
        folders,
        cancelled: Default::default(),
        closed: Default::default(),
    });
    let files = Arc::new(ClientFiles::new(client.clone(), places.clone(), &setup.ports));
    (setup.ports.disk, setup.ports.search) = (files.clone(), files.clone());
    let ports = setup.ports.clone();
    let (agent, events) = Agent::start(setup);
    if let Some(conversation) = conversation {
        agent.resume(Some(&conversation)).map_err(failure)?;
    }
    Ok((Session::new(client, places, ports, agent, events), files))
}

pub fn setup(
    places: &Places,
    roots: Vec<PathBuf>,
    values: Value,
    processes: Arc<Processes>,
) -> Result<Setup, Error> {
    let parts = Parts {
        places: places.clone(),
        roots,
        chosen: Chosen { source: "the ACP client", values },
        limits: Limits::default(),
        stance: Stance::Neutral,
        processes,
        editor: Some(Arc::new(NoBuffers)),
        plugin: None,
        starts_at_once: false,
    };
    wiring::setup(parts).map_err(failure)
}

/// As it would stand under `mcpServers` in the settings.
fn entry(server: McpServer) -> Option<(String, Value)> {
    let (name, kind, url, headers) = match server {
        McpServer::Stdio(local) => {
            let env = Map::from_iter(local.env.into_iter().map(|v| (v.name, v.value.into())));
            let entry = json!({"command": local.command, "args": local.args, "env": env});
            return Some((local.name, entry));
        }
        McpServer::Http(remote) => (remote.name, "http", remote.url, remote.headers),
        McpServer::Sse(remote) => (remote.name, "sse", remote.url, remote.headers),
        _ => return None,
    };
    let headers = Map::from_iter(headers.into_iter().map(|h| (h.name, h.value.into())));
    Some((name, json!({"type": kind, "url": url, "headers": headers})))
}

/// Having an editor makes the agent ask the person what a headless run would only report, such as
/// whether to trust the folder. ACP tells of no open buffers, so nothing is ever sent to this one.
struct NoBuffers;

const NO_BUFFERS: &str = "ACP has no buffers";

#[async_trait]
impl Editor for NoBuffers {
    async fn apply(&self, _: &Snapshot, _: &ChangeSet) -> Result<(), String> {
        Err(NO_BUFFERS.into())
    }

    fn has_plugin(&self) -> bool {
        false
    }

    async fn save(&self, _: &Snapshot) -> Result<(), String> {
        Err(NO_BUFFERS.into())
    }

    async fn reload(&self, _: &Snapshot) -> Result<(), String> {
        Err(NO_BUFFERS.into())
    }
}
