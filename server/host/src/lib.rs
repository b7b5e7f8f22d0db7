//! The agent's ports made real: the disk, search, processes, the sandbox, git, stored data,
//! settings files and trust.
//!
//! Knows nothing of LSP or terminals.

mod briefly;
mod disk;
mod git;
mod hooks;
mod machine;
pub mod models;
pub mod pdf;
pub mod pipes;
mod places;
pub mod platform;
pub mod plugins;
#[cfg_attr(windows, path = "sandbox/absent.rs")]
mod sandbox;
mod search;
pub mod settings;
mod shell;
mod store;
pub mod stored;
mod surroundings;
mod tracker;
mod tree;
mod trust;
mod yielding;

use std::io;
use std::path::Path;
use std::sync::Arc;

use tandem_agent::ports::language::{LanguageServers, Syntax};
use tandem_agent::ports::mcp::NewClient;
use tandem_agent::ports::remote::Remotes;
use tandem_agent::ports::web::Web;
use tandem_agent::ports::{Editor, Ports};

pub use disk::resolve;
pub use places::Places;
#[cfg(target_os = "linux")]
pub use sandbox::masks::confine;
pub use search::TreeSearch;
use settings::SettingsFiles;
pub use shell::Processes;
pub use store::FileStore;
pub use tracker::TreeTracker;
pub use trust::Stance;

/// What other crates make or know.
pub struct Given {
    pub editor: Option<Arc<dyn Editor>>,
    pub syntax: Arc<dyn Syntax>,
    pub language_servers: Arc<dyn LanguageServers>,
    pub new_mcp: NewClient,
    pub web: Arc<dyn Web>,
    pub remotes: Arc<dyn Remotes>,
    /// A new conversation's first prompt is at hand.
    pub starts_at_once: bool,
}

/// The ports for the project at `root`. End `processes` before the program exits.
pub fn ports(
    places: &Places,
    root: &Path,
    settings: Arc<SettingsFiles>,
    processes: Arc<Processes>,
    Given { editor, syntax, language_servers, new_mcp, web, remotes, starts_at_once }: Given,
) -> Ports {
    let real_root = resolve(root, root).unwrap_or_else(|_| root.to_owned());
    let early_snapshot =
        starts_at_once.then(|| git::EarlySnapshot::start(&real_root, processes.clone())).into();
    let sandbox = Arc::new(sandbox::Sandbox::new(&real_root, settings.clone()));
    let used = sandbox.clone();
    processes.at_end(move || used.clear());
    let models = models::Models::new(models::catalog(places), root, processes.clone());
    let tracker = TreeTracker::default();
    Ports {
        disk: Arc::new(disk::RealDisk::new(places.journal())),
        pdf: Arc::new(pdf::Reader::new(processes.clone())),
        search: Arc::new(tracker.search()),
        hooks: Arc::new(hooks::RealHooks {
            processes: processes.clone(),
            settings: settings.clone(),
        }),
        shell: Arc::new(shell::Bash {
            processes,
            settings: settings.clone(),
            sandbox: sandbox.clone(),
        }),
        configuration: settings.clone(),
        surroundings: Arc::new(surroundings::RealSurroundings {
            settings: settings.clone(),
            sandbox,
        }),
        store: Arc::new(store::FileStore::new(places, root)),
        machine: Arc::new(machine::ThisMachine { models, settings, early_snapshot }),
        tracker: Arc::new(tracker),
        editor,
        syntax,
        language_servers,
        mcp: new_mcp(),
        new_mcp,
        web,
        remotes,
    }
}

/// Runs file work off the async threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
