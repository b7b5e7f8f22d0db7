//! From `initialize` to a running server.

use std::path::PathBuf;
use std::sync::Arc;

use tandem_agent::Limits;
use tandem_host::settings::Chosen;
use tandem_host::{Places, Processes};
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::{InitializeParams, WorkspaceFolders};

use super::capabilities::Abilities;
use super::chat::{self, Chat};
use super::convert;
use super::editor::LspEditor;
use super::handlers::Queue;
use super::server::Server;
use crate::platform::is_alive;
use crate::wiring::{self, Parts, Started};

pub struct Connection {
    pub client: Client,
    pub queue: Queue,
    pub places: Places,
    pub processes: Arc<Processes>,
}

pub fn start(connection: &Connection, params: InitializeParams) -> Result<Server, String> {
    let Connection { client, queue, places, processes } = connection;
    let abilities = Abilities::of(&params)?;
    let editor = Arc::new(LspEditor { client: client.clone(), queue: queue.clone(), abilities });
    let Started { agent, events, .. } = wiring::start(Parts {
        places: places.clone(),
        roots: roots(&params)?,
        chosen: Chosen {
            source: "initializationOptions",
            values: params.initialization_options.unwrap_or_default(),
        },
        limits: Limits::default(),
        stance: abilities.stance,
        processes: processes.clone(),
        plugin: abilities.has_plugin.then(|| editor.clone() as _),
        starts_at_once: false,
        editor: Some(editor),
    })?;
    Ok(Server {
        client: client.clone(),
        abilities,
        places: places.clone(),
        chat: Chat::new(places.view_path(&agent.workspace().root(), chat::NAME)),
        agent,
        events,
        closing: None,
        // An id that is not there from the start belongs to another machine or container.
        editor_process: params
            .process_id
            .and_then(|id| id.try_into().ok())
            .filter(|id| is_alive(*id)),
        is_listening: false,
        is_working: false,
        focus: None,
        last_file: None,
        unopened: Vec::new(),
        prompts: Default::default(),
        marks: Default::default(),
        hand_edits: Default::default(),
        messages: Default::default(),
        progress: None,
        turns: 0,
    })
}

fn roots(params: &InitializeParams) -> Result<Vec<PathBuf>, String> {
    #[expect(deprecated, reason = "editors with one folder still send only this")]
    let only_root = params.root_uri.iter();
    let roots: Vec<_> = match &params.workspace_folders_initialize_params.workspace_folders {
        Some(WorkspaceFolders::WorkspaceFolderList(folders)) if !folders.is_empty() => {
            folders.iter().filter_map(|folder| convert::path(&folder.uri)).collect()
        }
        _ => only_root.filter_map(convert::path).collect(),
    };
    match roots.is_empty() {
        true => Ok(vec![std::env::current_dir().map_err(|e| format!("No project folder: {e}"))?]),
        false => Ok(roots),
    }
}
