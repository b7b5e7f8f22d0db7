//! The editor's own language servers, reached through its plugin.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use tandem_agent::lock;
use tandem_agent::ports::language::{Checked, Found, LanguageServers, Query, Source};
use tandem_text::Unit;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use crate::TIME_LIMIT;
use crate::protocol::{self, list};

/// How long "nothing checks such a file" is believed. The person may start a server at any time.
const UNCHECKED_FOR: Duration = Duration::from_secs(30);
/// For an answer that the plugin gives at its own limit to arrive.
const SLACK: Duration = Duration::from_secs(1);

/// The requests `tandem/diagnostics` and `tandem/languageRequest` of `docs/protocol.md`.
#[async_trait]
pub trait Plugin: Send + Sync {
    async fn diagnostics(&self, params: Value) -> Result<Value, String>;
    async fn language_request(&self, params: Value) -> Result<Value, String>;
}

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
        let params =
            json!({"uri": protocol::uri(&source.path), "method": method, "params": params});
        let answers = timeout(TIME_LIMIT, self.plugin.language_request(params))
            .await
            .map_err(|_| "The editor's language server did not answer in time. Use Grep.")??;
        let result = |answer: &Value| {
            let unit = match answer["encoding"].as_str() {
                Some("utf-8") => Unit::Utf8,
                Some("utf-32") => Unit::Utf32,
                _ => Unit::Utf16,
            };
            (answer["result"].clone(), unit)
        };
        protocol::found(&query, &list(&answers).iter().map(result).collect::<Vec<_>>())
    }
}

fn kind(path: &Path) -> &OsStr {
    path.extension().or(path.file_name()).unwrap_or_default()
}

fn params(paths: &[PathBuf], limit: Duration) -> Value {
    let uris: Vec<_> = paths.iter().map(|path| protocol::uri(path)).collect();
    json!({"uris": uris, "limitMs": limit.as_millis()})
}

fn checked(paths: &[PathBuf], answer: &Value) -> Checked {
    let listed = |name: &str| -> HashSet<_> {
        list(&answer[name]).iter().filter_map(|uri| protocol::path(uri.as_str()?)).collect()
    };
    let (unchecked, not_ready) = (listed("unchecked"), listed("notReady"));
    let mut checked = Checked::default();
    for (uri, diagnostics) in answer["diagnostics"].as_object().into_iter().flatten() {
        let is_current = |path: &PathBuf| !unchecked.contains(path) && !not_ready.contains(path);
        if let Some(path) = protocol::path(uri).filter(is_current) {
            checked.problems.insert(path, protocol::problems(list(diagnostics), "editor"));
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
