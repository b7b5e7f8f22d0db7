//! Which servers there are, started or not: each of the catalogue, for each folder and worktree.
//! A server looks for imports under its own root, so it would judge another's files wrongly.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use tandem_agent::Settings;
use tandem_agent::ports::language::Roots;

use super::catalog;
use super::server::Server;

/// With servers running at once. Each may take gigabytes, and a team may have dozens of worktrees.
const MOST_WORKTREES: usize = 4;

pub struct Roster {
    project: PathBuf,
    others: Roots,
    made_for: Weak<Settings>,
    servers: Vec<Arc<Server>>,
}

impl Roster {
    pub fn new(project: PathBuf) -> Self {
        Self { project, others: Roots::default(), made_for: Weak::new(), servers: Vec::new() }
    }

    pub fn all(&self) -> &[Arc<Server>] {
        &self.servers
    }

    /// Those of the innermost root that holds the file. The project's have all that is under no other.
    pub fn around(&self, path: &Path) -> Vec<Arc<Server>> {
        let root = self.root_of(path);
        self.servers.iter().filter(|server| server.root == *root).cloned().collect()
    }

    /// Whether it lies beyond the project and its worktrees, and so beyond their trust.
    pub fn is_foreign(&self, server: &Server) -> bool {
        self.others.folders.contains(&server.root)
    }

    pub fn has_room(&self, root: &PathBuf) -> Result<(), String> {
        let worktrees = &self.others.worktrees;
        let running =
            self.servers.iter().filter(|it| worktrees.contains(&it.root) && it.is_running());
        let taken: BTreeSet<_> = running.map(|server| &server.root).collect();
        let has_room =
            !worktrees.contains(root) || taken.contains(root) || taken.len() < MOST_WORKTREES;
        let full = || format!("language servers run in {MOST_WORKTREES} other worktrees already");
        has_room.then_some(()).ok_or_else(full)
    }

    pub fn set_roots(&mut self, mut roots: Roots, settings: &Arc<Settings>) {
        roots.folders.append(&mut roots.additional);
        roots.folders.retain(|folder| !folder.starts_with(&self.project));
        if self.others != roots {
            self.others = roots;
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
        for root in BTreeSet::from_iter(self.roots().cloned()) {
            for entry in catalog::entries(settings.lsp_servers.clone()) {
                let same = old.iter().position(|it| it.entry == entry && it.root == root);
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
        self.roots().filter(|root| path.starts_with(root)).max().unwrap_or(&self.project)
    }

    fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.others.folders.iter().chain(&self.others.worktrees).chain([&self.project])
    }
}
