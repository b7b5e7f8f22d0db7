//! Language servers that Tandem starts itself, when no plugin relays the editor's.

mod catalog;
mod connection;
mod documents;
mod handshake;
mod launch;
mod pull;
mod questions;
mod reports;
mod server;
mod supervisor;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use tandem_agent::ServerConfig;
use tandem_agent::ports::language::{Checked, Found, LanguageServers, Query, Source};
use tandem_host::Processes;
use tandem_text::Unit;

use crate::{TIME_LIMIT, protocol};
use launch::Launcher;
use server::Server;

/// Dropping it ends the servers.
pub struct OwnServers {
    servers: Vec<Arc<Server>>,
    launcher: Launcher,
    is_trusted: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl OwnServers {
    /// Starts nothing.
    pub fn new(
        root: PathBuf,
        configured: BTreeMap<String, ServerConfig>,
        is_trusted: Arc<dyn Fn() -> bool + Send + Sync>,
        processes: Arc<Processes>,
    ) -> Self {
        let servers = catalog::entries(configured).into_iter().map(Server::new).collect();
        let environment = std::env::vars_os().collect();
        let launcher = Launcher { root, environment, processes, time_limit: TIME_LIMIT };
        Self { servers, launcher, is_trusted }
    }

    /// Finds and runs servers with these variables, in place of Tandem's own.
    pub fn with_environment(mut self, environment: BTreeMap<OsString, OsString>) -> Self {
        self.launcher.environment = environment;
        self
    }

    /// In place of half a minute. A server counts as hung after twice as long.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.launcher.time_limit = limit;
        self
    }

    fn installed(&self, path: &Path) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.iter().filter(move |server| {
            let entry = &server.entry;
            entry.handles(path)
                && (entry.is_configured || self.launcher.find(&entry.config.command[0]).is_some())
        })
    }

    /// The servers to use for a file, or else why there are none.
    fn serving(&self, path: &Path) -> Result<Vec<&Arc<Server>>, Option<String>> {
        let (mut chosen, mut reason) = (Vec::<&Arc<Server>>::new(), None);
        for server in self.installed(path) {
            let entry = &server.entry;
            if entry.is_well_known && chosen.iter().any(|other| other.entry.is_well_known) {
                continue;
            }
            let obstacle = match entry.is_configured || (self.is_trusted)() {
                true => server.given_up(),
                false => Some(format!(
                    "{} is installed, but this folder is not trusted: /trust or --trust",
                    entry.name
                )),
            };
            match obstacle {
                Some(obstacle) => _ = reason.get_or_insert(obstacle),
                None => chosen.push(server),
            }
        }
        if chosen.is_empty() { Err(reason) } else { Ok(chosen) }
    }

    fn serves(&self, server: &Arc<Server>, path: &Path) -> bool {
        server.entry.handles(path)
            && self.serving(path).is_ok_and(|all| all.iter().any(|one| Arc::ptr_eq(one, server)))
    }

    /// The servers of `items`, each with its share. Also stops those that have lost their trust.
    fn share_out<T: Clone>(
        &self,
        items: &[T],
        path: fn(&T) -> &Path,
    ) -> Vec<(&Arc<Server>, Vec<T>)> {
        if !(self.is_trusted)() {
            let untrusted = self.servers.iter().filter(|server| !server.entry.is_configured);
            untrusted.for_each(|server| server.stop());
        }
        let share =
            |server| items.iter().filter(|item| self.serves(server, path(item))).cloned().collect();
        self.servers.iter().map(|server| (server, share(server))).collect()
    }
}

#[async_trait]
impl LanguageServers for OwnServers {
    /// True also of a server that is not trusted or has failed, so that `check` can say so.
    fn may_check(&self, path: &Path) -> bool {
        self.installed(path).next().is_some()
    }

    fn following(&self) -> Vec<PathBuf> {
        let paths: BTreeSet<_> =
            self.servers.iter().flat_map(|server| server.following()).collect();
        paths.into_iter().collect()
    }

    fn sync(&self, sources: Vec<Source>, changed_on_disk: Vec<PathBuf>) {
        for (server, sources) in self.share_out(&sources, |source| &source.path) {
            if !sources.is_empty() {
                server.start(&self.launcher);
            }
            server.sync(sources, &changed_on_disk);
        }
    }

    async fn check(&self, paths: &[PathBuf]) -> Checked {
        let mut all = Checked::default();
        let unserved = |path: &PathBuf| Some((path.clone(), self.serving(path).err()?));
        all.unchecked.extend(paths.iter().filter_map(unserved));
        let shares = self.share_out(paths, PathBuf::as_path);
        let checks = shares.iter().map(|(server, paths)| server.check(paths, &self.launcher));
        let mut reports = BTreeMap::<_, Vec<_>>::new();
        for ((server, _), checked) in shares.iter().zip(join_all(checks).await) {
            all.unchecked.extend(checked.unchecked);
            all.not_ready.extend(checked.not_ready);
            for (path, problems) in checked.problems {
                // One that has lost the file to another is no longer given its text.
                if self.serves(server, &path) {
                    reports.entry(path).or_default().push(problems);
                }
            }
        }
        all.not_ready.retain(|path| !all.unchecked.contains_key(path));
        all.not_ready.sort();
        all.not_ready.dedup();
        for (path, reports) in reports {
            // With one server's report missing, its problems would seem to have been fixed.
            let is_whole = self.serving(&path).is_ok_and(|servers| servers.len() <= reports.len());
            if is_whole && !all.unchecked.contains_key(&path) && !all.not_ready.contains(&path) {
                let mut problems = reports.concat();
                problems.sort();
                all.problems.insert(path, problems);
            }
        }
        all
    }

    async fn ask(&self, source: &Source, query: Query) -> Result<Found, String> {
        let servers = self.serving(&source.path).map_err(|reason| {
            reason.unwrap_or("No language server is installed for this file. Use Grep.".into())
        })?;
        let ask = |server| questions::ask(server, &self.launcher, source, &query);
        let (mut results, mut failure) = (Vec::new(), None);
        for answer in join_all(servers.into_iter().map(ask)).await {
            match answer {
                Ok(result) => results.extend(result.map(|result| (result, Unit::Utf16))),
                Err(advice) => failure = Some(advice),
            }
        }
        match failure
            .filter(|_| results.iter().all(|(result, _)| protocol::list(result).is_empty()))
        {
            Some(advice) => Err(advice),
            None => protocol::found(&query, &results),
        }
    }
}

impl Drop for OwnServers {
    fn drop(&mut self) {
        self.servers.iter().for_each(|server| server.stop());
    }
}
