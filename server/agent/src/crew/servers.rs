//! MCP servers that a definition brings along. Each agent has a client of its own for them, so no
//! one else sees them and their names clash with no one's.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use super::{Definition, mail};
use crate::lock;
use crate::ports::mcp::{Config, Mcp};
use crate::services::Services;
use crate::session::Session;
use crate::skills::fields::Fields;
use crate::skills::{Variables, with_variables};

/// Dropping it stops them.
pub struct Servers {
    pub client: Arc<dyn Mcp>,
    configs: BTreeMap<String, Config>,
    /// The agents at work that have them.
    users: Mutex<HashSet<String>>,
}

/// The entries under `mcpServers` that are more than a name.
pub(super) fn entries(fields: &Fields, variables: &Variables) -> Map<String, Value> {
    let maps = match fields.values.get("mcpServers") {
        Some(Value::Array(items)) => items.iter().collect(),
        other => Vec::from_iter(other),
    };
    let entries = maps.into_iter().filter_map(Value::as_object).flatten();
    entries.map(|(name, entry)| (name.clone(), filled(entry, variables))).collect()
}

fn filled(value: &Value, variables: &Variables) -> Value {
    match value {
        Value::String(text) => with_variables(text, variables).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, variables)).collect(),
        Value::Object(map) => map.iter().map(|(k, v)| (k.clone(), filled(v, variables))).collect(),
        other => other.clone(),
    }
}

/// Keeps those that the role has running, if they are the same.
pub(super) fn start(services: &Services, role: &Definition) -> Result<Arc<Servers>, String> {
    let read = |(name, entry): (&String, &Value)| {
        let config = services.ports.configuration.mcp_server(name, entry, &role.place.file);
        let refuse = |cause| format!("The agent {} cannot have {name}: {cause}.", role.name());
        Ok((name.clone(), config.map_err(refuse)?))
    };
    let configs = role.server_entries.iter().map(read).collect::<Result<_, String>>()?;
    let servers =
        role.own_servers.clone().filter(|own| own.configs == configs).unwrap_or_else(|| {
            Arc::new(Servers {
                client: (services.ports.new_mcp)(),
                configs,
                users: Mutex::default(),
            })
        });
    crate::mcp::run(services, servers.client.as_ref(), &servers.configs);
    Ok(servers)
}

/// Its own, and then those of each conversation that it works for.
pub fn of(session: &Session) -> impl Iterator<Item = Arc<Servers>> {
    session.lineage().filter_map(|session| session.role()?.own_servers.clone())
}

/// Starts again what has stopped since it last worked.
pub fn hold(services: &Services, session: &Session) {
    for servers in of(session) {
        let mut users = lock(&servers.users);
        users.insert(user(session));
        crate::mcp::run(services, servers.client.as_ref(), &servers.configs);
    }
}

pub fn release(services: &Services, session: &Session) {
    for servers in of(session).filter(|_| session.agent().is_some()) {
        let mut users = lock(&servers.users);
        users.remove(&user(session));
        if users.is_empty() {
            crate::mcp::run(services, servers.client.as_ref(), &BTreeMap::new());
        }
    }
}

fn user(session: &Session) -> String {
    session.agent().map_or(mail::LEAD, |member| &member.badge.id).to_owned()
}
