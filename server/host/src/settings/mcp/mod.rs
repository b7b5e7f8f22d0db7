//! Which MCP servers count.

mod change;
mod entry;

use std::collections::BTreeSet;

use tandem_agent::Settings;
use tandem_agent::ports::mcp::Transport;

use super::intake::Intake;
use super::origin::real;
pub use entry::{Server, ServerEntry};

pub const KEY: &str = "mcpServers";
pub const FILE: &str = ".mcp.json";

impl Intake<'_, '_> {
    /// An entry replaces a lower one of its name as a whole.
    pub fn mcp_servers(
        &mut self,
        all: &mut Settings,
        disabled: &[&String],
        persons: &BTreeSet<String>,
    ) {
        for server in &self.parsed.mcp_servers {
            if self.origin.is_mcp_file() && disabled.contains(&&server.name) {
                continue;
            }
            let Some(config) = &server.config else {
                // The person's hooks may rest on a server of theirs.
                let entry = self.entry(heading(&server.name) + "switched off");
                let is_free = !self.origin.is_projects() || !persons.contains(&server.name);
                if is_free || self.gate.admit(entry) {
                    all.mcp_servers.remove(&server.name);
                }
                continue;
            };
            let (scripts, is_exposed) = match &config.transport {
                Transport::Stdio { command, args, .. } => (
                    self.gate.scripts(self.root, command, args),
                    self.gate.is_exposed(command, args),
                ),
                _ => (Vec::new(), false),
            };
            let entry = self.entry(server.shown.clone()).covering(server.definition.as_bytes());
            let needs_trust = self.origin.is_projects()
                || is_exposed
                || scripts.iter().any(|s| self.is_brought_along(s));
            if !needs_trust || self.gate.admit(entry.running(&scripts)) {
                all.mcp_servers.insert(server.name.clone(), config.clone());
                all.own_files.extend(scripts.iter().map(|script| real(script)));
            }
        }
    }
}

/// How what waits for trust begins.
fn heading(name: &str) -> String {
    format!("MCP server {name}: ")
}
