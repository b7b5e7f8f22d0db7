//! Puts an agent together for a front end.

use std::path::PathBuf;
use std::sync::Arc;

use tandem_agent::ports::Editor;
use tandem_agent::ports::language::LanguageServers;
use tandem_agent::{Agent, Event, Limits, Setup};
use tandem_host::settings::{Chosen, SettingsFiles};
use tandem_host::{Given, Places, Processes, Stance};
use tandem_language::{DividedServers, EditorServers, OwnServers, Plugin, TreeSitter};
use tokio::sync::mpsc::UnboundedReceiver;

pub struct Parts {
    pub places: Places,
    /// At least one.
    pub roots: Vec<PathBuf>,
    pub chosen: Chosen,
    pub limits: Limits,
    pub stance: Stance,
    pub processes: Arc<Processes>,
    pub editor: Option<Arc<dyn Editor>>,
    pub plugin: Option<Arc<dyn Plugin>>,
    /// A new conversation's first prompt is at hand.
    pub starts_at_once: bool,
}

pub struct Started {
    pub agent: Agent,
    pub events: UnboundedReceiver<Event>,
    /// The settings cannot be understood, and the agent says why.
    pub is_broken: bool,
}

pub fn start(parts: Parts) -> Result<Started, String> {
    let setup = setup(parts)?;
    let is_broken = setup.loaded.settings.broken.is_some();
    let (agent, events) = Agent::start(setup);
    Ok(Started { agent, events, is_broken })
}

/// For a front end that puts ports of its own in.
pub fn setup(parts: Parts) -> Result<Setup, String> {
    let Parts { places, roots, chosen, limits, stance, processes, editor, plugin, starts_at_once } =
        parts;
    let root = roots.first().cloned().ok_or("There is no project folder.")?;
    let (settings, loaded) = SettingsFiles::load(&places, &root, chosen, stance);
    let settings = Arc::new(settings);
    let own_servers = {
        let (settings, files, places) = (settings.clone(), settings.clone(), places.clone());
        OwnServers::new(root.clone(), move || settings.current(), processes.clone())
            .with_trust(move |folder| files.trusts(&places, folder))
    };
    let servers: Arc<dyn LanguageServers> = match plugin {
        Some(plugin) => Arc::new(DividedServers::new(EditorServers::new(plugin), own_servers)),
        None => Arc::new(own_servers),
    };
    let own = (places.clone(), root.clone(), processes.clone());
    let new_mcp = Arc::new(move || {
        let (places, root, processes) = own.clone();
        Arc::new(tandem_mcp::Client::new(&places, root, processes)) as _
    });
    let (syntax, web) = (Arc::new(TreeSitter::default()), Arc::new(tandem_web::Client::default()));
    let remotes = Arc::new(crate::acp::Commands(processes.clone()));
    let given =
        Given { editor, syntax, language_servers: servers, new_mcp, web, remotes, starts_at_once };
    let ports = tandem_host::ports(&places, &root, settings, processes, given);
    Ok(Setup { ports, roots, loaded, limits })
}
