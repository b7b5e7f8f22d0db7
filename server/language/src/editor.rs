//! The editor's own language servers, reached through its plugin.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::language::{Checked, Found, LanguageServers, Query, Source};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use crate::TIME_LIMIT;
use crate::plugin::{DiagnosticsParams, DiagnosticsReport, LanguageRequestParams, Plugin};
use crate::protocol;

/// How long "nothing checks such a file" is believed. The person may start a server at any time.
const UNCHECKED_FOR: Duration = Duration::from_secs(30);
/// For an answer that the plugin gives at its own limit to arrive.
const SLACK: Duration = Duration::from_secs(1);

pub struct EditorServers {
    plugin: Arc<dyn Plugin>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By kind of file.
    unchecked_at: HashMap<OsString, Instant>,
    warmed: HashSet<PathBuf>,
    warming: JoinSet<()>,
}

impl EditorServers {
    pub fn new(plugin: Arc<dyn Plugin>) -> Self {
        Self { plugin, state: Mutex::default() }
    }

    fn remember(&self, checked: &Checked, paths: &[PathBuf]) {
        let mut state = lock(&self.state);
        let (unchecked, handled): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| checked.unchecked.contains_key(*path));
        let now = Instant::now();
        state.unchecked_at.extend(unchecked.iter().map(|path| (kind(path).to_owned(), now)));
        for path in handled {
            state.unchecked_at.remove(kind(path));
        }
    }
}

#[async_trait]
impl LanguageServers for EditorServers {
    fn may_check(&self, path: &Path) -> bool {
        lock(&self.state).unchecked_at.get(kind(path)).is_none_or(|at| at.elapsed() > UNCHECKED_FOR)
    }

    /// None: the editor gives its servers the text.
    fn following(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Has the plugin load the files that are new to it, so that their servers start.
    fn sync(&self, sources: Vec<Source>, _changed_on_disk: Vec<PathBuf>) {
        let mut paths: Vec<_> = sources.into_iter().map(|source| source.path).collect();
        paths.retain(|path| self.may_check(path) && path.is_file());
        let mut state = lock(&self.state);
        paths.retain(|path| state.warmed.insert(path.clone()));
        while state.warming.try_join_next().is_some() {}
        if !paths.is_empty() {
            let (plugin, params) = (self.plugin.clone(), params(&paths, Duration::ZERO));
            state
                .warming
                .spawn(async move { _ = timeout(TIME_LIMIT, plugin.diagnostics(params)).await });
        }
    }

    async fn check(&self, paths: &[PathBuf]) -> Checked {
        let answer = self.plugin.diagnostics(params(paths, TIME_LIMIT - SLACK));
        match timeout(TIME_LIMIT, answer).await {
            Ok(Ok(answer)) => {
                let checked = checked(paths, &answer);
                self.remember(&checked, paths);
                checked
            }
            Ok(Err(error)) => {
                let reason = Some(format!("the editor gave no diagnostics: {error}"));
                let unchecked = paths.iter().map(|path| (path.clone(), reason.clone())).collect();
                Checked { unchecked, ..Checked::default() }
            }
            Err(_) => Checked { not_ready: paths.to_vec(), ..Checked::default() },
        }
    }

    async fn ask(&self, source: &Source, query: Query) -> Result<Found, String> {
        let (method, params) = protocol::request(source, &query);
        let uri = protocol::uri(&source.path);
        let params = LanguageRequestParams { uri, method: method.to_owned(), params };
        let answers = timeout(TIME_LIMIT, self.plugin.language_request(params))
            .await
            .map_err(|_| "The editor's language server did not answer in time. Use Grep.")??;
        let results = answers.into_iter().map(|answer| (answer.result, answer.encoding.into()));
        protocol::found(&query, &results.collect::<Vec<_>>())
    }
}

fn kind(path: &Path) -> &OsStr {
    path.extension().or(path.file_name()).unwrap_or_default()
}

fn params(paths: &[PathBuf], limit: Duration) -> DiagnosticsParams {
    let uris = paths.iter().map(|path| protocol::uri(path)).collect();
    DiagnosticsParams { uris, limit_ms: limit.as_millis().try_into().unwrap_or(u64::MAX) }
}

fn checked(paths: &[PathBuf], answer: &DiagnosticsReport) -> Checked {
    let listed = |uris: &[String]| -> HashSet<_> {
        uris.iter().filter_map(|uri| protocol::path(uri)).collect()
    };
    let (unchecked, not_ready) = (listed(&answer.unchecked), listed(&answer.not_ready));
    let mut checked = Checked::default();
    for (uri, diagnostics) in &answer.diagnostics {
        let is_current = |path: &PathBuf| !unchecked.contains(path) && !not_ready.contains(path);
        if let Some(path) = protocol::path(uri).filter(is_current) {
            checked.problems.insert(path, protocol::problems(diagnostics, "editor"));
        }
    }
    for path in paths {
        if unchecked.contains(path) {
            checked.unchecked.insert(path.clone(), None);
        } else if !checked.problems.contains_key(path) {
            checked.not_ready.push(path.clone());
        }
    }
    checked
}
