//! Puts an agent together for a front end.

use std::path::PathBuf;
use std::sync::Arc;

use tandem_agent::ports::Editor;
use tandem_agent::ports::language::LanguageServers;
use tandem_agent::{Agent, Event, Limits, Setup};
use tandem_host::settings::{self, Chosen};
use tandem_host::{Places, Processes};
use tandem_language::{EditorServers, OwnServers, Plugin, TreeSitter};
use tokio::sync::mpsc::UnboundedReceiver;

pub struct Parts {
    pub places: Places,
    /// At least one.
    pub roots: Vec<PathBuf>,
    pub chosen: Chosen,
    pub limits: Limits,
    /// Trust the folder for this run, whatever is stored.
    pub trust: bool,
    pub processes: Arc<Processes>,
    pub editor: Option<Arc<dyn Editor>>,
    pub plugin: Option<Arc<dyn Plugin>>,
}

pub struct Started {
    pub agent: Agent,
    pub events: UnboundedReceiver<Event>,
    /// About the settings.
    pub warnings: Vec<String>,
}

pub fn start(parts: Parts) -> Result<Started, String> {
    let Parts { places, roots, chosen, limits, trust, processes, editor, plugin } = parts;
    let root = roots.first().cloned().ok_or("There is no project folder.")?;
    let mark = places.trust_mark(&root);
    let is_trusted = Arc::new(move || trust || mark.exists());
    let settings::Loaded { settings, warnings } =
        settings::load(&places, &root, chosen, is_trusted())?;
    let servers: Arc<dyn LanguageServers> = match plugin {
        Some(plugin) => Arc::new(EditorServers::new(plugin)),
        None => Arc::new(OwnServers::new(
            root.clone(),
            settings.lsp_servers.clone(),
            is_trusted,
            processes.clone(),
        )),
    };
    let ports =
        tandem_host::ports(&places, &root, processes, editor, Arc::new(TreeSitter), servers);
    let (agent, events) = Agent::start(Setup { ports, roots, settings, limits });
    Ok(Started { agent, events, warnings })
}
