//! The agent's ports made real: the disk, search, processes, git, stored data and settings files.
//!
//! Knows nothing of LSP or terminals.

mod disk;
mod git;
mod machine;
pub mod models;
mod places;
mod search;
pub mod settings;
mod shell;
mod store;
mod tracker;

use std::io;
use std::path::Path;
use std::sync::Arc;

use tandem_agent::ports::language::{LanguageServers, Syntax};
use tandem_agent::ports::{Editor, Ports};

pub use disk::resolve;
pub use places::Places;
pub use shell::Processes;
pub use tracker::TreeTracker;

/// The ports for the project at `root`. End `processes` before the program exits.
pub fn ports(
    places: &Places,
    root: &Path,
    processes: Arc<Processes>,
    editor: Option<Arc<dyn Editor>>,
    syntax: Arc<dyn Syntax>,
    language_servers: Arc<dyn LanguageServers>,
) -> Ports {
    let models = models::Models::new(models::catalog(places), root, processes.clone());
    Ports {
        disk: Arc::new(disk::RealDisk::new(places.journal())),
        search: Arc::new(search::TreeSearch),
        shell: Arc::new(shell::Bash(processes)),
        store: Arc::new(store::FileStore::new(places, root)),
        machine: Arc::new(machine::ThisMachine { models }),
        tracker: Arc::new(TreeTracker::default()),
        editor,
        syntax,
        language_servers,
    }
}

/// Runs file work off the async threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
