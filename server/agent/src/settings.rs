//! The choices that the agent runs with. `tandem-host` reads them from the settings files.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tandem_model::{Config, Effort};
use tandem_policy::{Mode, Rule};

use crate::PromptSettings;
use crate::hooks::Hook;
use crate::ports::web::SearchConfig;
use crate::skills::Plugin;

/// Holds only what is in force: nothing that waits for trust.
#[derive(Debug, Clone)]
pub struct Settings {
    pub model: Option<String>,
    /// For side jobs, in place of the provider's own small model.
    pub small_model: Option<String>,
    /// Takes over for the rest of a turn when the model stays overloaded.
    pub fallback_model: Option<String>,
    /// The model of every subagent, whatever its call or definition says.
    pub subagent_model: Option<String>,
    pub effort: Option<Effort>,
    /// The most that one conversation may cost.
    pub max_budget_usd: Option<f64>,
    pub has_memory: bool,
    /// Resolved. It holds the repositories' memories, in place of the data folder.
    pub memory_directory: Option<PathBuf>,
    /// With `None`, conversations are kept for ever.
    pub retention_days: Option<NonZeroU32>,
    pub models: Config,
    pub mode: Mode,
    /// `bypassPermissions` is switched off.
    pub forbids_bypass: bool,
    pub rules: Vec<Rule>,
    /// Only the managed settings may allow anything, so "Always allow" is not offered.
    pub has_only_managed_rules: bool,
    /// Resolved. They count as part of the project when a path is judged.
    pub additional_folders: Vec<PathBuf>,
    /// The real paths of the settings files and folders, whether or not they exist.
    pub own_files: Vec<PathBuf>,
    /// Resolved. They count as secrets, though their names do not show it.
    pub secret_files: Vec<PathBuf>,
    /// For commands and hooks.
    pub env: BTreeMap<String, String>,
    pub sandbox: Sandbox,
    pub hooks: Vec<Hook>,
    /// `disableAllHooks`. Managed hooks that outrank it are still in `hooks`.
    pub are_hooks_off: bool,
    pub has_only_managed_hooks: bool,
    pub plugins: Vec<Arc<Plugin>>,
    /// Resolved, and inside the project.
    pub plans_folder: Option<PathBuf>,
    pub prompt: PromptSettings,
    pub save_before_commands: SaveBeforeCommands,
    pub attach_active_file: bool,
    /// After this long, a command with no timeout of its own moves to the background.
    pub command_timeout: Duration,
    pub lsp_servers: BTreeMap<String, ServerConfig>,
    pub mcp_servers: BTreeMap<String, crate::ports::mcp::Config>,
    pub web_search: Option<SearchConfig>,
    pub trust: Trust,
    /// A file has never been understood, and may hold a restriction. Nothing runs until it is.
    pub broken: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: None,
            small_model: None,
            fallback_model: None,
            subagent_model: None,
            effort: None,
            max_budget_usd: None,
            has_memory: true,
            memory_directory: None,
            retention_days: None,
            models: Config::default(),
            mode: Mode::Default,
            forbids_bypass: false,
            rules: Vec::new(),
            has_only_managed_rules: false,
            additional_folders: Vec::new(),
            own_files: Vec::new(),
            secret_files: Vec::new(),
            env: BTreeMap::new(),
            sandbox: Sandbox::default(),
            hooks: Vec::new(),
            are_hooks_off: false,
            has_only_managed_hooks: false,
            plugins: Vec::new(),
            plans_folder: None,
            prompt: PromptSettings::default(),
            save_before_commands: SaveBeforeCommands::Ask,
            attach_active_file: true,
            command_timeout: Duration::from_secs(120),
            lsp_servers: BTreeMap::new(),
            mcp_servers: BTreeMap::new(),
            web_search: None,
            trust: Trust::default(),
            broken: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sandbox {
    pub is_enabled: bool,
    /// Resolved. More folders that sandboxed commands may write to.
    pub writable: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trust {
    /// The person has trusted this folder at some time, or does for this run.
    pub is_granted: bool,
    /// The editor restricts the folder, and is the one to ask.
    pub is_refused_by_editor: bool,
    /// What the folder holds that is not in force until it is trusted, a line for each.
    pub waiting: Vec<String>,
    /// Names the exact content behind `waiting`, so that a yes covers only what was shown.
    pub fingerprint: String,
}

/// What to do, before a command, with buffers that hold the person's unsaved typing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SaveBeforeCommands {
    Ask,
    Always,
    Never,
}

/// A language server for Tandem to start when there is no plugin.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ServerConfig {
    /// The program and its arguments. Empty turns off the well-known server of this name.
    pub command: Vec<String>,
    pub extensions: Vec<String>,
    pub initialization_options: Value,
    pub settings: Value,
}

/// The most that one turn, or in dollars one run, may use.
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
