//! Lists and searches files in process. Where the tracker has learned a tree, that names the files,
//! and their sketches rule out most of those that cannot match. Anywhere else the folder is walked.

mod files;
mod grep;
mod index;
mod names;
mod need;
mod sketch;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::{FileMatches, Pattern, Scope, Search};
use tandem_text::Rope;
use tokio_util::sync::CancellationToken;

use crate::blocking;
use crate::tree::Trees;
use files::Files;
use names::Names;

/// The default one knows no tree.
#[derive(Default)]
pub struct TreeSearch {
    trees: Arc<Trees>,
    names: Arc<Names>,
}

impl TreeSearch {
    pub(crate) fn new(trees: Arc<Trees>) -> Self {
        Self { trees, ..Self::default() }
    }

    async fn with_files<T: Send + 'static>(
        &self,
        scope: Scope,
        work: impl FnOnce(&Files) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let files = Files { scope, trees: self.trees.clone(), stop: CancellationToken::new() };
        let _stop_on_drop = files.stop.clone().drop_guard();
        blocking(move || work(&files)).await
    }
}

#[async_trait]
impl Search for TreeSearch {
    async fn files(&self, scope: Scope) -> io::Result<Vec<PathBuf>> {
        self.with_files(scope, |files| {
            let found = Mutex::new(Vec::new());
            files.visit(None, || {
                |path: &Path, _: Option<&Rope>| {
                    if files.is_shown(path) {
                        lock(&found).push(path.to_owned());
                    }
                }
            })?;
            let mut found = std::mem::take(&mut *lock(&found));
            found.sort();
            Ok(found)
        })
        .await
    }

    async fn names(&self, root: &Path) -> Arc<str> {
        let (names, trees, root) = (self.names.clone(), self.trees.clone(), root.to_owned());
        blocking(move || Ok(names.under(&root, &trees))).await.unwrap_or_default()
    }

    async fn grep(
        &self,
        scope: Scope,
        pattern: Pattern,
    ) -> io::Result<Vec<(PathBuf, FileMatches)>> {
        self.with_files(scope, move |files| grep::grep(files, &pattern)).await
    }
}
