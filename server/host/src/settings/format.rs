//! What a settings file may hold. The JSON Schema is generated from this.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tandem_agent::hooks::{HookEvent, HookGroup};
use tandem_agent::ports::web::SearchConfig;
use tandem_agent::{PromptLanguage, PromptProfile, SaveBeforeCommands, ServerConfig};
use tandem_model::{Effort, ModelConfig, ProviderConfig};
use tandem_policy::Mode;

/// The keys that count in Claude Code's files.
pub const SHARED_KEYS: [&str; 12] = [
    "disabledMcpjsonServers",
    "permissions",
    "env",
    "hooks",
    "disableAllHooks",
    "sandbox",
    "plansDirectory",
    "language",
    "outputStyle",
    "claudeMdExcludes",
    "allowManagedPermissionRulesOnly",
    "allowManagedHooksOnly",
];

/// An object whose keys are all optional. Unknown ones are kept for a warning.
macro_rules! section {
    ($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        #[schemars(deny_unknown_fields)]
        $(#[$attribute])*
        pub struct $name {
            $($fields)*
            #[serde(flatten)]
            #[schemars(skip)]
            unknown: BTreeMap<String, Value>,
        }
    };
}

section! {
    /// Tandem's settings, as JSON with comments.
    #[schemars(title = "Tandem settings")]
    pub struct Layer {
        #[serde(rename = "$schema")]
        _schema: Option<String>,
        /// PROVIDER/ID, or an alias.
        pub model: Option<String>,
        /// For side jobs, in place of the provider's own small model.
        pub small_model: Option<String>,
        /// Takes over for the rest of a turn when the model stays overloaded.
        pub fallback_model: Option<String>,
        /// The model of every subagent, whatever its call or definition says.
        pub subagent_model: Option<String>,
        /// How hard the model thinks.
        pub effort: Option<Effort>,
        /// No request is sent once a conversation has cost this many dollars.
        pub max_budget_usd: Option<f64>,
        /// Keep and recall notes across conversations.
        pub memory: Option<bool>,
        /// Where the repositories' memories are kept. Only in the user's or the managed settings.
        pub memory_directory: Option<PathBuf>,
        /// Delete conversations not used for this many days. Only in the user's or the managed settings.
        pub retention_days: Option<NonZeroU32>,
        /// Providers of your own, and changes to the built-in ones, by name.
        pub providers: BTreeMap<String, ProviderConfig>,
        /// Limits and prices that outrank the catalogue's, by PROVIDER/ID.
        pub models: BTreeMap<String, ModelConfig>,
        /// Short names for models.
        pub model_aliases: BTreeMap<String, String>,
        /// The program that serves local/ models, and its arguments.
        pub llama_server: Option<Vec<String>>,
        /// Only in the user's or the managed settings.
        pub web_search: Option<SearchConfig>,
        pub permissions: Permissions,
        // Read one by one, so that a bad hook costs only itself.
        #[schemars(with = "BTreeMap<HookEvent, Vec<HookGroup>>")]
        pub hooks: serde_json::Map<String, Value>,
        /// Only the managed settings can switch off their own hooks.
        pub disable_all_hooks: Option<bool>,
        pub sandbox: Sandbox,
        /// Variables for commands and hooks.
        #[schemars(with = "BTreeMap<String, String>")]
        pub env: BTreeMap<String, Value>,
        /// Where plans are kept. It must lie inside the project.
        pub plans_directory: Option<PathBuf>,
        /// The language of replies, such as "Japanese".
        pub language: Option<String>,
        /// The language of Tandem's own prompts and tool descriptions.
        pub prompt_language: Option<PromptLanguage>,
        /// How replies are written. /output-style lists the names.
        pub output_style: Option<String>,
        /// The size of the system prompt and the tool list. auto is lean up to a window of 32,768 tokens.
        pub profile: Option<PromptProfile>,
        /// In place of Tandem's system prompt.
        pub system_prompt: Option<String>,
        pub system_prompt_file: Option<PathBuf>,
        /// Added to the system prompt.
        pub append_system_prompt: Option<String>,
        pub append_system_prompt_file: Option<PathBuf>,
        /// Globs for the absolute paths of a project's instruction files that are not to be loaded.
        pub claude_md_excludes: Vec<String>,
        pub save_before_commands: Option<SaveBeforeCommands>,
        /// Send the current file's name and selection with each prompt.
        pub attach_active_file: Option<bool>,
        /// When a command with no timeout of its own moves to the background.
        pub command_timeout_ms: Option<u64>,
        pub lsp_servers: BTreeMap<String, ServerConfig>,
        // Read one by one, like hooks.
        #[schemars(with = "BTreeMap<String, super::mcp::ServerEntry>")]
        pub mcp_servers: serde_json::Map<String, Value>,
        /// Servers of .mcp.json that are not to start.
        pub disabled_mcpjson_servers: Vec<String>,
        /// In the managed settings: no other allow rule counts.
        pub allow_managed_permission_rules_only: Option<bool>,
        /// In the managed settings: no other hook runs.
        pub allow_managed_hooks_only: Option<bool>,
    }
}

section! {
    pub struct Permissions {
        /// Rules for what runs unasked, such as "Bash(npm test *)".
        #[schemars(with = "Vec<String>")]
        pub allow: Vec<Value>,
        /// Rules for what always asks. They beat allow rules.
        pub ask: Vec<String>,
        /// Rules for what never runs, such as "Read(secrets/**)". They beat all others.
        pub deny: Vec<String>,
        pub default_mode: Option<Mode>,
        /// Folders that count as part of the project.
        pub additional_directories: Vec<PathBuf>,
        pub disable_bypass_permissions_mode: Option<Disable>,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Disable {
    Disable,
}

section! {
    pub struct Sandbox {
        /// Run every command in the sandbox, unasked.
        pub enabled: Option<bool>,
        /// False beside `enabled` makes sandboxed commands ask, as the ask rule "Bash" does.
        pub auto_allow_bash_if_sandboxed: Option<bool>,
        /// False denies leaving the sandbox, where otherwise you are asked.
        pub allow_unsandboxed_commands: Option<bool>,
        pub filesystem: Filesystem,
    }
}

section! {
    pub struct Filesystem {
        /// More folders that sandboxed commands may write to.
        pub allow_write: Vec<PathBuf>,
        /// Paths that count as Read deny rules.
        pub deny_read: Vec<String>,
        /// Paths that count as Edit deny rules.
        pub deny_write: Vec<String>,
    }
}

impl Layer {
    pub fn unknown_keys(&self) -> impl Iterator<Item = String> {
        let sections = [
            ("", &self.unknown),
            ("permissions.", &self.permissions.unknown),
            ("sandbox.", &self.sandbox.unknown),
            ("sandbox.filesystem.", &self.sandbox.filesystem.unknown),
        ];
        (sections.into_iter())
            .flat_map(|(section, keys)| keys.keys().map(move |key| format!("{section}{key}")))
    }
}

pub fn schema() -> Value {
    schemars::schema_for!(Layer).to_value()
}
