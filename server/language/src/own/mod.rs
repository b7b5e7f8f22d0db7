//! Language servers that Tandem starts itself, where no plugin relays the editor's.

mod catalog;
mod connection;
mod documents;
mod handshake;
mod launch;
mod pull;
mod questions;
mod reports;
mod roster;
mod server;
mod supervisor;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use tandem_agent::ports::language::{Checked, Found, LanguageServers, Query, Roots, Source};
use tandem_agent::{Settings, lock};
use tandem_host::Processes;
use tandem_text::Unit;

use crate::{TIME_LIMIT, protocol};
use launch::Launcher;
use roster::Roster;
use server::Server;
pub use trial::Trial;

/// Dropping it ends the servers.
pub struct OwnServers {
    launcher: Launcher,
    settings: Box<dyn Fn() -> Arc<Settings> + Send + Sync>,
    trusts: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    roster: Mutex<Roster>,
}

impl OwnServers {
    /// Starts nothing. The servers follow `settings` as those change.
    pub fn new(
        root: PathBuf,
        settings: impl Fn() -> Arc<Settings> + Send + Sync + 'static,
        processes: Arc<Processes>,
    ) -> Self {
        let environment = std::env::vars_os().collect();
        let roster = Mutex::new(Roster::new(root.clone()));
        let launcher = Launcher { root, environment, processes, time_limit: TIME_LIMIT };
        Self { launcher, settings: Box::new(settings), trusts: Box::new(|_| false), roster }
    }

    /// Says which folders beside the project servers may run in. By default none.
    pub fn with_trust(mut self, trusts: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        self.trusts = Box::new(trusts);
        self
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

    fn roster(&self) -> MutexGuard<'_, Roster> {
        let (settings, mut roster) = ((self.settings)(), lock(&self.roster));
        roster.follow(&settings);
        roster
    }

    fn servers(&self) -> Vec<Arc<Server>> {
        self.roster().all().to_vec()
    }

    /// Why it may not run.
    fn distrust(&self, server: &Server) -> Option<String> {
        let (name, is_foreign) = (&server.entry.name, self.roster().is_foreign(server));
        if is_foreign {
            let root = server.root.display();
            let reason = || format!("{root} is not trusted: `tandem run /trust` there, or --trust");
            return (!(self.trusts)(&server.root)).then(reason);
        }
        let is_trusted = server.entry.is_configured || (self.settings)().trust.is_granted;
        let reason =
            || format!("{name} is installed, but this folder is not trusted: /trust or --trust");
        (!is_trusted).then(reason)
    }

    fn installed(&self, path: &Path) -> impl Iterator<Item = Arc<Server>> {
        let around = self.roster().around(path);
        around.into_iter().filter(move |server| {
            let entry = &server.entry;
            entry.handles(path)
                && (entry.is_configured || self.launcher.find(&entry.config.command[0]).is_some())
        })
    }

    /// The servers to use for a file, or else why there are none.
    fn serving(&self, path: &Path) -> Result<Vec<Arc<Server>>, Option<String>> {
        let (mut chosen, mut reason) = (Vec::<Arc<Server>>::new(), None);
        for server in self.installed(path) {
            let entry = &server.entry;
            if entry.is_well_known && chosen.iter().any(|other| other.entry.is_well_known) {
                continue;
            }
            match self.distrust(&server).or_else(|| server.given_up()) {
                Some(obstacle) => _ = reason.get_or_insert(obstacle),
                None => chosen.push(server),
            }
        }
        let first = chosen.first().ok_or(reason)?;
        self.roster().has_room(&first.root)?;
        Ok(chosen)
    }

    fn serves(&self, server: &Arc<Server>, path: &Path) -> bool {
        server.entry.handles(path) && self.serving(path).is_ok_and(|all| server.is_among(&all))
    }

    /// The servers of `items`, each with its share. Also stops those that have lost their trust.
    fn share_out<T: Clone>(
        &self,
        items: &[T],
        path: fn(&T) -> &Path,
    ) -> Vec<(Arc<Server>, Vec<T>)> {
        let servers = self.servers();
        let untrusted = servers.iter().filter(|it| it.is_running() && self.distrust(it).is_some());
        untrusted.for_each(|server| server.stop());
        let chosen = items.iter().map(|item| (item, self.serving(path(item)).unwrap_or_default()));
        let chosen = Vec::from_iter(chosen);
        let share = |server: &Arc<Server>| {
            let own = chosen.iter().filter(|(_, all)| server.is_among(all));
            own.map(|&(item, _)| item.clone()).collect()
        };
        servers.iter().map(|server| (server.clone(), share(server))).collect()
    }
}

#[async_trait]
impl LanguageServers for OwnServers {
    /// True also of a server that is not trusted or has failed, so that `check` can say so.
    fn may_check(&self, path: &Path) -> bool {
        self.installed(path).next().is_some()
    }

    fn set_roots(&self, roots: Roots) {
        let settings = (self.settings)();
        lock(&self.roster).set_roots(roots, &settings);
    }

    fn following(&self) -> Vec<PathBuf> {
        let paths: BTreeSet<_> =
            self.servers().iter().flat_map(|server| server.following()).collect();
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
        for answer in join_all(servers.iter().map(ask)).await {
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

    fn close(&self) {
        lock(&self.roster).all().iter().for_each(|server| server.stop());
    }
}

impl Drop for OwnServers {
    fn drop(&mut self) {
        self.close();
    }
}
