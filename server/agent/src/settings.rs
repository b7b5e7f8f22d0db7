//! The choices that the agent runs with. `tandem-host` reads them from the settings files.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tandem_policy::Mode;

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub model: Option<String>,
    pub mode: Mode,
    pub save_before_commands: SaveBeforeCommands,
    pub attach_active_file: bool,
    /// After this long, a command with no timeout of its own moves to the background.
    pub command_timeout: Duration,
    pub lsp_servers: BTreeMap<String, ServerConfig>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: None,
            mode: Mode::Default,
            save_before_commands: SaveBeforeCommands::Ask,
            attach_active_file: true,
            command_timeout: Duration::from_secs(120),
            lsp_servers: BTreeMap::new(),
        }
    }
}

/// What to do, before a command, with buffers that hold the person's unsaved typing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SaveBeforeCommands {
    Ask,
    Always,
    Never,
}

/// A language server for Tandem to start when there is no plugin.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ServerConfig {
    /// The program and its arguments. Empty turns off the well-known server of this name.
    pub command: Vec<String>,
    pub extensions: Vec<String>,
    pub initialization_options: Value,
    pub settings: Value,
}

/// The most that one turn may use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub replies: u32,
    pub budget_usd: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { replies: 1000, budget_usd: None }
    }
}
