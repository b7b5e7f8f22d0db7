//! What the agent does with MCP servers. The protocol itself is behind [`crate::ports::mcp`].

pub mod command;
mod elicitation;
mod form;
pub mod hook;
pub mod news;
pub mod prompts;
pub mod resources;
mod results;

use std::sync::Arc;

use crate::Level;
use crate::ports::mcp::{PREFIX, Server, Tool};
use crate::services::Services;
pub use elicitation::Asker;
pub use results::Shown;

/// Brings the running servers in line with the settings.
pub fn configure(services: &Services) {
    let events = services.events.clone();
    let warn = Arc::new(move |text| events.notice(Level::Warning, text));
    services.ports.mcp.configure(&services.settings().mcp_servers, warn);
}

/// Those that no rule denies as a whole.
pub fn offered(services: &Services) -> Vec<Server> {
    let mut servers = services.ports.mcp.servers();
    if !servers.is_empty() {
        let policy = services.policy();
        servers.retain(|server| policy.offers(&server.prefix));
    }
    servers
}

/// The server that a tool's or prompt's full name points to.
fn owner(services: &Services, name: &str) -> Option<Server> {
    let servers = name.starts_with(PREFIX).then(|| services.ports.mcp.servers())?;
    servers.into_iter().find(|server| name.starts_with(&server.prefix))
}

/// Looks in the owner's lists. If it is not there yet, waits for the server and looks again.
async fn find<T>(
    services: &Services,
    name: &str,
    look: impl Fn(&Server) -> Option<T>,
) -> Result<(Server, Option<T>), String> {
    let server = owner(services, name).ok_or_else(|| {
        let all: Vec<_> = offered(services).into_iter().map(|server| server.prefix).collect();
        match all.is_empty() {
            true => format!("There is no {name}: no MCP server is set up."),
            false => format!("There is no {name}. MCP names begin with: {}.", all.join(", ")),
        }
    })?;
    let server = match look(&server) {
        Some(_) => server,
        None => services.ports.mcp.refresh(&server.name).await?,
    };
    let found = look(&server);
    Ok((server, found))
}

fn tool_of(server: &Server, name: &str) -> Option<Tool> {
    server.offer.tools.iter().find(|tool| tool.spec.name == name).cloned()
}

pub async fn tool(services: &Services, name: &str) -> Result<(Server, Tool), String> {
    match find(services, name, |server| tool_of(server, name)).await? {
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
