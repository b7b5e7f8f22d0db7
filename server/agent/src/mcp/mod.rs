//! What the agent does with MCP servers. The protocol itself is behind [`crate::ports::mcp`].

pub mod aliases;
pub mod command;
mod elicitation;
mod form;
pub mod hook;
pub mod news;
pub mod prompts;
pub mod resources;
mod results;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Level;
use crate::crew::servers;
use crate::ports::mcp::{Config, Mcp, PREFIX, Server, Tool};
use crate::services::Services;
use crate::turn::Turn;
pub use elicitation::Asker;
pub use results::Shown;

/// Brings the running servers in line with the settings.
pub fn configure(services: &Services) {
    run(services, services.ports.mcp.as_ref(), &services.settings().mcp_servers);
}

pub fn run(services: &Services, client: &dyn Mcp, servers: &BTreeMap<String, Config>) {
    let events = services.events.clone();
    let warn = Arc::new(move |text| events.notice(Level::Warning, text));
    client.configure(servers, warn);
}

/// Those of the turn's agent and of the agents above it, and then the shared one.
fn clients(turn: &Turn) -> Vec<Arc<dyn Mcp>> {
    let own = servers::of(&turn.session).map(|own| own.client.clone());
    own.chain([turn.services.ports.mcp.clone()]).collect()
}

/// The nearest that has the server which a full name, or a prefix, points to.
pub fn client(turn: &Turn, name: &str) -> Arc<dyn Mcp> {
    let found = clients(turn).into_iter().find(|client| owner_in(client.as_ref(), name).is_some());
    found.unwrap_or_else(|| turn.services.ports.mcp.clone())
}

/// Waits until none of the turn's servers is pending.
pub async fn settled(turn: &Turn) {
    for client in clients(turn) {
        client.settled().await;
    }
}

/// With an agent's own servers, which hide others of their names.
pub fn offered_to(turn: &Turn) -> Vec<Server> {
    let mut servers = Vec::<Server>::new();
    for server in clients(turn).iter().flat_map(|client| client.servers()) {
        if servers.iter().all(|nearer| nearer.prefix != server.prefix) {
            servers.push(server);
        }
    }
    allowed(&turn.services, servers)
}

/// The shared ones.
pub fn offered(services: &Services) -> Vec<Server> {
    allowed(services, services.ports.mcp.servers())
}

/// Those that no rule denies as a whole.
fn allowed(services: &Services, mut servers: Vec<Server>) -> Vec<Server> {
    if !servers.is_empty() {
        let policy = services.policy();
        servers.retain(|server| policy.offers(&server.prefix));
    }
    servers
}

/// The server that a tool's or prompt's full name points to.
fn owner(services: &Services, name: &str) -> Option<Server> {
    owner_in(services.ports.mcp.as_ref(), name)
}

fn owner_in(client: &dyn Mcp, name: &str) -> Option<Server> {
    let servers = name.starts_with(PREFIX).then(|| client.servers())?;
    servers.into_iter().find(|server| name.starts_with(&server.prefix))
}

/// Looks in the owner's lists. If it is not there yet, waits for the server and looks again.
async fn find<T>(
    services: &Services,
    client: &dyn Mcp,
    name: &str,
    look: impl Fn(&Server) -> Option<T>,
) -> Result<(Server, Option<T>), String> {
    let server = owner_in(client, name).ok_or_else(|| {
        let all: Vec<_> = offered(services).into_iter().map(|server| server.prefix).collect();
        match all.is_empty() {
            true => format!("There is no {name}: no MCP server is set up."),
            false => format!("There is no {name}. MCP names begin with: {}.", all.join(", ")),
        }
    })?;
    let server = match look(&server) {
        Some(_) => server,
        None => client.refresh(&server.name).await?,
    };
    let found = look(&server);
    Ok((server, found))
}

fn tool_of(server: &Server, name: &str) -> Option<Tool> {
    server.offer.tools.iter().find(|tool| tool.spec.name == name).cloned()
}

pub async fn tool(turn: &Turn, name: &str) -> Result<(Server, Tool), String> {
    match find(&turn.services, client(turn, name).as_ref(), name, |server| tool_of(server, name))
        .await?
    {
        (server, Some(tool)) => Ok((server, tool)),
        (server, None) => {
            Err(format!("The MCP server {} has no tool {name}. Use ToolSearch.", server.name))
        }
    }
}

/// The server's word, which is good for running calls side by side and for nothing else.
pub fn claims_read_only(services: &Services, name: &str) -> bool {
    owner(services, name).and_then(|server| tool_of(&server, name)).is_some_and(|t| t.is_read_only)
}
