//! The texts that one server holds, and the notifications that keep it up to date.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tandem_agent::ports::language::Source;

use super::catalog::language_id;
use super::connection::Connection;
use super::reports::Reports;
use crate::extension;
use crate::protocol::uri;

const MOST_OPEN: usize = 40;
const CREATED: u8 = 1;
const CHANGED: u8 = 2;
const DELETED: u8 = 3;

/// Outlives the server's process, so that the next one can be given the same texts.
#[derive(Default)]
pub struct Documents {
    /// The most recently used first.
    open: Vec<Source>,
    /// The files that the server has been told exist.
    announced: HashSet<PathBuf>,
    /// Those of them that it may have looked for in vain before.
    pub maybe_new: Vec<PathBuf>,
}

/// A server that is ready for notifications.
pub struct Listener<'a> {
    pub connection: &'a Connection,
    pub reports: &'a mut Reports,
    /// clangd looks again at the files that include a header only when it is made to.
    pub is_clangd: bool,
}

impl Documents {
    pub fn paths(&self) -> impl DoubleEndedIterator<Item = &PathBuf> {
        self.open.iter().map(|source| &source.path)
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.position(path).is_some()
    }

    pub fn touch(&mut self, path: &Path) {
        if let Some(at) = self.position(path) {
            self.open[..=at].rotate_right(1);
        }
    }

    pub fn open_all(&self, listener: &mut Listener) {
        self.open.iter().for_each(|source| listener.open(source));
    }

    pub fn sync(&mut self, sources: Vec<Source>, on_disk: &[PathBuf], listener: Option<Listener>) {
        let old = self.open.clone();
        // A source that is given need not be on disk, unless it is empty: so is a deleted one.
        let is_given =
            |path: &Path| sources.iter().any(|new| new.path == path && !new.text.is_empty());
        let is_deleted = |path: &&PathBuf| !is_given(path.as_path()) && !path.exists();
        let held =
            |path: &&PathBuf| self.holds(path) || sources.iter().any(|new| new.path == **path);
        let deleted: Vec<_> = on_disk.iter().filter(held).filter(is_deleted).collect();
        for source in sources {
            match self.position(&source.path) {
                // Being given the same text again is not a use.
                Some(at) if self.open[at] == source => continue,
                Some(at) => _ = self.open.remove(at),
                None => {}
            }
            self.open.insert(0, source);
        }
        self.open.retain(|source| !deleted.contains(&&source.path));
        self.open.truncate(MOST_OPEN);
        if let Some(mut listener) = listener {
            self.announce(on_disk, &mut listener);
            self.send_changes(&old, on_disk, &mut listener);
        }
    }

    fn announce(&mut self, paths: &[PathBuf], listener: &mut Listener) {
        let mut changes = Vec::new();
        for path in paths {
            let kinds: &[u8] = if !path.exists() {
                self.announced.remove(path);
                &[DELETED]
            } else if self.announced.insert(path.clone()) {
                self.maybe_new.push(path.clone());
                // It may be either.
                &[CREATED, CHANGED]
            } else {
                &[CHANGED]
            };
            changes.extend(kinds.iter().map(|kind| json!({"uri": uri(path), "type": kind})));
        }
        if !changes.is_empty() {
            listener.reports.unsettle();
            listener
                .connection
                .notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
        }
    }

    fn send_changes(&self, old: &[Source], on_disk: &[PathBuf], listener: &mut Listener) {
        old.iter().filter(|old| !self.holds(&old.path)).for_each(|old| listener.close(&old.path));
        let changed: Vec<_> = self.open.iter().filter(|source| !old.contains(source)).collect();
        let mut paths = changed.iter().map(|source| &source.path).chain(on_disk);
        let rebuild = listener.is_clangd && paths.any(|path| is_header(path));
        // Changed headers go first, or the files that include them are built on their old text.
        let mut sources: Vec<_> = self.open.iter().collect();
        sources.sort_by_key(|source| !(is_header(&source.path) && changed.contains(source)));
        for source in sources {
            if !old.iter().any(|old| old.path == source.path) {
                listener.open(source);
            } else if rebuild || changed.contains(&source) {
                listener.change(source, rebuild);
            }
        }
        for path in on_disk.iter().filter(|path| self.holds(path)) {
            listener.connection.notify("textDocument/didSave", identify(path));
        }
    }

    fn position(&self, path: &Path) -> Option<usize> {
        self.open.iter().position(|source| source.path == path)
    }
}

impl Listener<'_> {
    fn open(&mut self, Source { path, text }: &Source) {
        let version = self.reports.expect(path, self.is_clangd && !is_header(path));
        let document = json!({
            "uri": uri(path), "languageId": language_id(path), "version": version, "text": **text,
        });
        self.connection.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn change(&mut self, Source { path, text }: &Source, rebuild: bool) {
        let mut params = identify(path);
        params["textDocument"]["version"] =
            self.reports.expect(path, self.is_clangd && !rebuild).into();
        params["contentChanges"] = json!([{"text": **text}]);
        if self.is_clangd {
            params["wantDiagnostics"] = true.into();
            params["forceRebuild"] = rebuild.into();
        }
        self.connection.notify("textDocument/didChange", params);
    }

    fn close(&mut self, path: &Path) {
        self.reports.forget(path);
        self.connection.notify("textDocument/didClose", identify(path));
    }
}

fn is_header(path: &Path) -> bool {
    matches!(extension(path), "h" | "hh" | "hpp" | "hxx" | "inc")
}

pub fn identify(path: &Path) -> Value {
    json!({"textDocument": {"uri": uri(path)}})
}
