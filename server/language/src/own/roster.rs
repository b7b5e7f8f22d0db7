//! Which servers there are, started or not: each of the catalogue, for the project and for each
//! worktree. The project's would resolve a worktree's imports to the project's own files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use tandem_agent::Settings;

use super::catalog;
use super::server::Server;

/// With servers running at once. Each may take gigabytes, and a team may have dozens of worktrees.
const MOST_WORKTREES: usize = 4;

pub struct Roster {
    project: PathBuf,
    worktrees: Vec<PathBuf>,
    made_for: Weak<Settings>,
    servers: Vec<Arc<Server>>,
}

impl Roster {
    pub fn new(project: PathBuf) -> Self {
        Self { project, worktrees: Vec::new(), made_for: Weak::new(), servers: Vec::new() }
    }

    pub fn all(&self) -> &[Arc<Server>] {
        &self.servers
    }

    /// Those whose root holds the file. The project's have all that is in no worktree.
    pub fn around(&self, path: &Path) -> Vec<Arc<Server>> {
        let root = self.root_of(path);
        self.servers.iter().filter(|server| server.root == *root).cloned().collect()
    }

    /// Whether servers may run for this file.
    pub fn has_room(&self, path: &Path) -> Result<(), String> {
        let root = self.root_of(path);
        let running = self.servers.iter().filter(|it| it.root != self.project && it.is_running());
        let taken: BTreeSet<_> = running.map(|server| &server.root).collect();
        let has_room =
            *root == self.project || taken.contains(root) || taken.len() < MOST_WORKTREES;
        let full = || format!("language servers run in {MOST_WORKTREES} other worktrees already");
        has_room.then_some(()).ok_or_else(full)
    }

    pub fn set_worktrees(&mut self, worktrees: Vec<PathBuf>, settings: &Arc<Settings>) {
        if self.worktrees != worktrees {
            self.worktrees = worktrees;
            self.remake(settings);
        }
    }

    pub fn follow(&mut self, settings: &Arc<Settings>) {
        if self.made_for.as_ptr() != Arc::as_ptr(settings) {
            self.remake(settings);
        }
    }

    /// One whose entry and root have not changed goes on running.
    fn remake(&mut self, settings: &Arc<Settings>) {
        let mut old = std::mem::take(&mut self.servers);
        for root in [&self.project].into_iter().chain(&self.worktrees) {
            for entry in catalog::entries(settings.lsp_servers.clone()) {
                let same = old.iter().position(|it| it.entry == entry && it.root == *root);
                self.servers.push(match same {
                    Some(at) => old.remove(at),
                    None => Server::new(entry, root.clone()),
                });
            }
        }
        self.made_for = Arc::downgrade(settings);
        old.iter().for_each(|server| server.stop());
    }

    fn root_of(&self, path: &Path) -> &PathBuf {
        self.worktrees.iter().find(|root| path.starts_with(root)).unwrap_or(&self.project)
    }
}
