//! What the agent needs from the world. `tandem-host` and the front ends make these real.

pub mod configuration;
mod disk;
mod editor;
pub mod hooks;
pub mod language;
mod machine;
pub mod mcp;
pub mod pdf;
pub mod remote;
mod search;
mod shell;
mod store;
pub mod tracker;
pub mod web;

use std::sync::Arc;

use tandem_policy::Surroundings;

pub use disk::{CLAIM_PATIENCE, CLAIM_PAUSE, CLAIMED, Claim, Disk};
pub use editor::Editor;
pub use machine::Machine;
pub use search::{FileMatches, FoundLine, Overlay, Pattern, Scope, Search};
pub use shell::{Exit, ExitStatus, Job, Shell};
pub use store::{Listed, Log, MemoryFile, Store};

#[derive(Clone)]
pub struct Ports {
    pub disk: Arc<dyn Disk>,
    pub pdf: Arc<dyn pdf::Pdf>,
    pub search: Arc<dyn Search>,
    pub shell: Arc<dyn Shell>,
    pub store: Arc<dyn Store>,
    pub machine: Arc<dyn Machine>,
    pub configuration: Arc<dyn configuration::Configuration>,
    pub hooks: Arc<dyn hooks::HookRunner>,
    pub surroundings: Arc<dyn Surroundings>,
    pub tracker: Arc<dyn tracker::Tracker>,
    pub syntax: Arc<dyn language::Syntax>,
    pub language_servers: Arc<dyn language::LanguageServers>,
    pub mcp: Arc<dyn mcp::Mcp>,
    /// Makes a client with no servers, for those of one agent.
    pub new_mcp: mcp::NewClient,
    pub web: Arc<dyn web::Web>,
    pub remotes: Arc<dyn remote::Remotes>,
    /// `None` when running headless, where no buffer is ever open.
    pub editor: Option<Arc<dyn Editor>>,
}
