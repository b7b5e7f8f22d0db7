//! The settings files, and the trust that the project's own ones wait for.
//!
//! Each [`origin`] is [`parsed`] on its own, and [`merge`] folds them into one [`Settings`].

pub(crate) mod document;
mod folders;
mod format;
mod hooks;
mod intake;
mod mcp;
mod merge;
mod models;
mod origin;
mod parsed;
pub(crate) mod plugins;
mod prompt;
mod rules;
mod save;
mod secrets;
mod state;
mod values;

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tandem_agent::ports::configuration::{ChangedFile, Configuration, Loaded};
use tandem_agent::ports::mcp::Config;
use tandem_agent::{Settings, lock};
use tandem_policy::{Rank, Rule, Verdict};

use crate::disk::{self, Journal};
use crate::git::{Repository, with_submodules};
use crate::trust::{Entry, Gate, Ledger, admit_programs};
use crate::{Places, Stance};
pub use format::schema;
pub use origin::Chosen;
use origin::{Origin, real};
use parsed::Parsed;
use state::{Source, State};

pub struct SettingsFiles {
    state: Mutex<State>,
    journal: Journal,
}

impl SettingsFiles {
    pub fn load(places: &Places, root: &Path, chosen: Chosen, stance: Stance) -> (Self, Loaded) {
        let root = real(root);
        let mut state = State {
            sources: origin::all(places, &root, chosen).into_iter().map(Source::new).collect(),
            ledger: Ledger::new(places.ledger(&root), stance),
            root,
            repositories: Default::default(),
            seen: Default::default(),
            settings: Default::default(),
        };
        let mut loaded = state.load(|_| true);
        if stance == Stance::EditorTrusts && !state.ledger.is_granted() {
            warn_if_lost(state.ledger.grant(&state.seen.entries));
            loaded.settings = state.load(|_| false).settings;
        }
        (Self { state: Mutex::new(state), journal: Journal(places.journal()) }, loaded)
    }

    /// As last loaded.
    pub fn current(&self) -> Arc<Settings> {
        lock(&self.state).settings.clone()
    }

    /// Whether the person trusts a folder other than the project's.
    pub fn trusts(&self, places: &Places, folder: &Path) -> bool {
        let mut ledger = Ledger::new(places.ledger(&real(folder)), lock(&self.state).ledger.stance);
        ledger.read().is_ok() && ledger.is_granted()
    }

    /// What it finds beyond the project's own repository joins what waits for trust.
    pub(crate) fn git_runs_untrusted(&self, folder: &Path) -> bool {
        if lock(&self.state).ledger.stance == Stance::TrustsRun {
            return false;
        }
        let mut is_untrusted = false;
        let repositories = with_submodules(Repository::around(folder), |repository| {
            repository.indexed_submodules().inspect_err(|_| is_untrusted = true).unwrap_or_default()
        });
        let state = &mut *lock(&self.state);
        for repository in repositories {
            if !admit_programs(&mut Gate::new(&state.ledger, &state.root), &repository) {
                is_untrusted = true;
                // Makes `changed` look again.
                state.seen.watched.insert(repository.common.clone(), None);
                state.repositories.insert(repository);
            }
        }
        is_untrusted
    }
}

impl Configuration for SettingsFiles {
    fn changed(&self) -> Vec<ChangedFile> {
        let state = &mut *lock(&self.state);
        let mut changed = Vec::new();
        for Source { origin, stamp, .. } in &mut state.sources {
            let Some(path) = origin.file() else { continue };
            if std::mem::replace(stamp, disk::stamp(path)) != *stamp {
                changed.push(ChangedFile { path: path.to_owned(), rank: origin.source.rank });
            }
        }
        // Scripts, git's files and the ledger count only if the trust differs for it.
        let moved = state.seen.watched.iter().find(|(path, stamp)| disk::stamp(path) != **stamp);
        if let Some(path) = moved.map(|(path, _)| path.clone()) {
            let before = state.settings.trust.clone();
            if state.load(|_| false).settings.trust != before {
                changed.push(ChangedFile { path, rank: Rank::Project });
            }
        }
        changed
    }

    fn reload(&self, files: &[ChangedFile]) -> Loaded {
        lock(&self.state).load(|path| files.iter().any(|file| Some(&*file.path) == path))
    }

    fn save_rules(&self, rank: Rank, rules: &[String]) -> Result<(), String> {
        let state = &mut *lock(&self.state);
        let origin = state.own_origin(rank).filter(|_| matches!(rank, Rank::Local | Rank::User));
        let origin = origin.ok_or(format!("Rules cannot be saved in the {rank} settings."))?;
        let entry = |text: &String| {
            let rule = Rule::parse(text, Verdict::Allow, origin.source.clone())?;
            Ok(rules::allow_entry(origin, &rule.to_string()))
        };
        let entries: Vec<_> = rules.iter().map(entry).collect::<Result<_, String>>()?;
        let file = save::change(state, rank, &self.journal, |all| save::add_rules(all, rules))?;
        if rank == Rank::Local {
            warn_if_lost(state.ledger.record(&entries));
        }
        state.load(|path| path == file.as_deref());
        Ok(())
    }

    fn save_model(&self, name: &str) -> Result<(), String> {
        let set = |all| save::set_model(all, name);
        save::change(&lock(&self.state), Rank::User, &self.journal, set).map(drop)
    }

    fn mcp_server(&self, name: &str, entry: &Value, file: &Path) -> Result<Config, String> {
        let state = lock(&self.state);
        for Source { origin, parsed, .. } in &state.sources {
            let mut servers = parsed.iter().flat_map(|parsed| &parsed.mcp_servers);
            let is_managed = origin.source.rank == Rank::Managed;
            if servers.any(|server| server.name == name && (is_managed || server.config.is_none()))
            {
                return Err(format!("a server of that name is ruled on by {}", origin.name()));
            }
        }
        let (file, root) = (Some(file.to_owned()), state.root.clone());
        let source = tandem_policy::Source { rank: Rank::Skill, file, anchor: root.clone() };
        let origin = Origin { source, chosen: None, is_foreign: true, root };
        let server = mcp::Server::read(name, entry, &origin).map_err(|(key, cause)| {
            if key.len() > 1 { format!("{key}: {cause}") } else { cause }
        })?;
        server.config.ok_or_else(|| "it is disabled".to_owned())
    }

    fn trust(&self, fingerprint: &str) -> Result<(), String> {
        let state = &mut *lock(&self.state);
        if state.ledger.stance == Stance::EditorRefuses {
            return Err("The editor restricts this folder. Trust it there.".to_owned());
        }
        if state.load(|_| false).settings.trust.fingerprint != fingerprint {
            return Err("The folder has changed since you were asked.".to_owned());
        }
        let granted = state.ledger.grant(&state.seen.entries);
        state.load(|_| false);
        granted.map_err(|cause| format!("{}: {cause}", state.ledger.path.display()))
    }

    fn note_edit(&self, path: &Path, before: &str, after: &str) {
        let state = &mut *lock(&self.state);
        if !state.ledger.holds_folder() {
            return;
        }
        // A new script has no earlier text, so it counts only where the edit had to be approved.
        let is_new = before.is_empty() && state.own_files().iter().any(|own| path.starts_with(own));
        if state.seen.watched.contains_key(path)
            && (is_new || state.ledger.holds_script(path, before))
        {
            warn_if_lost(state.ledger.record_script(path, after));
        }
        if let Some(before) = entries_of(state, path, before)
            && before.iter().all(|entry| state.ledger.holds(entry))
            && let Some(after) = entries_of(state, path, after)
        {
            warn_if_lost(state.ledger.record(&after));
        }
    }
}

/// What would need trust if the project's settings file at `path` held `text`.
fn entries_of(state: &State, path: &Path, text: &str) -> Option<Vec<Entry>> {
    let mut origins = state.sources.iter().map(|source| &source.origin).filter(|o| o.is_projects());
    let origin = origins.find(|origin| origin.file().is_some_and(|file| real(file) == path))?;
    let (file, mut gate) = (origin.file()?, Gate::new(&state.ledger, &state.root));
    state.merge(&mut gate, Some((file, &Parsed::from_text(origin, text).ok()?)));
    Some(gate.seen.entries.into_iter().filter(|entry| entry.file == file).collect())
}

/// It still holds for this run, and the person is asked again at the next.
fn warn_if_lost(stored: io::Result<()>) {
    if let Err(error) = stored {
        tracing::warn!("trust could not be stored: {error}");
    }
}
