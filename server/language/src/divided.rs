//! The editor's servers for the editor's folders, and Tandem's own for worktrees and additional
//! directories. The editor does not know those, and would look for their imports in the project.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::language::{Checked, Found, LanguageServers, Query, Roots, Source};

use crate::{EditorServers, OwnServers};

pub struct DividedServers {
    editor: EditorServers,
    own: OwnServers,
    roots: Mutex<Roots>,
}

impl DividedServers {
    pub fn new(editor: EditorServers, own: OwnServers) -> Self {
        Self { editor, own, roots: Mutex::default() }
    }

    fn is_own(&self, path: &Path) -> bool {
        let is_in = |roots: &[PathBuf]| roots.iter().any(|root| path.starts_with(root));
        let roots = lock(&self.roots);
        is_in(&roots.worktrees) || (is_in(&roots.additional) && !is_in(&roots.folders))
    }

    fn side_of(&self, path: &Path) -> &dyn LanguageServers {
        if self.is_own(path) { &self.own } else { &self.editor }
    }
}

#[async_trait]
impl LanguageServers for DividedServers {
    fn may_check(&self, path: &Path) -> bool {
        self.side_of(path).may_check(path)
    }

    fn set_roots(&self, roots: Roots) {
        lock(&self.roots).clone_from(&roots);
        self.own.set_roots(roots);
    }

    fn following(&self) -> Vec<PathBuf> {
        self.own.following()
    }

    fn sync(&self, sources: Vec<Source>, changed_on_disk: Vec<PathBuf>) {
        let (own, editors) = sources.into_iter().partition(|source| self.is_own(&source.path));
        self.own.sync(own, changed_on_disk.clone());
        self.editor.sync(editors, changed_on_disk);
    }

    /// Both are always asked, so that one answer covers the same files as the next.
    async fn check(&self, paths: &[PathBuf]) -> Checked {
        let (own, editors): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| self.is_own(path));
        let (own, mut all) = tokio::join!(self.own.check(&own), self.editor.check(&editors));
        // The person may have opened such a file.
        all.problems.retain(|path, _| !self.is_own(path));
        all.problems.extend(own.problems);
        all.unchecked.extend(own.unchecked);
        all.not_ready.extend(own.not_ready);
        all
    }

    async fn ask(&self, source: &Source, query: Query) -> Result<Found, String> {
        self.side_of(&source.path).ask(source, query).await
    }

    fn close(&self) {
        self.own.close();
    }
}
