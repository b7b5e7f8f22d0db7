//! The sources as they were last read, and the settings that they give.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tandem_agent::ports::configuration::Loaded;
use tandem_agent::{Level, Settings};
use tandem_policy::Rank;

use super::merge::{Merged, merge};
use super::origin::{Origin, real};
use super::parsed::Parsed;
use super::prompt::own_folders;
use crate::disk;
use crate::git::{Repository, with_submodules};
use crate::trust::{Gate, Ledger, Seen, admit_programs};

pub struct State {
    pub root: PathBuf,
    /// In rising rank.
    pub sources: Vec<Source>,
    pub ledger: Ledger,
    /// Those that a command has led to, beyond the project's own and its declared submodules.
    pub repositories: BTreeSet<Repository>,
    pub seen: Seen,
    pub settings: Arc<Settings>,
}

pub struct Source {
    pub origin: Origin,
    pub stamp: Option<u64>,
    /// The last version that was understood.
    pub parsed: Option<Parsed>,
    /// Only while there is no such version.
    broken: Option<String>,
}

impl Source {
    pub fn new(origin: Origin) -> Self {
        Self { origin, stamp: None, parsed: None, broken: None }
    }

    fn read(&mut self) -> Vec<(Level, String)> {
        self.stamp = self.origin.file().and_then(disk::stamp);
        match Parsed::read(&self.origin) {
            Ok(parsed) => {
                (self.parsed, self.broken) = (parsed, None);
                let warnings = self.parsed.iter().flat_map(|parsed| &parsed.warnings);
                warnings.map(|text| (Level::Warning, text.clone())).collect()
            }
            Err(cause) if self.parsed.is_some() => {
                let cause = cause.trim_end_matches('.');
                vec![(Level::Error, format!("{cause}. The file's earlier version stays in force."))]
            }
            Err(cause) if self.origin.is_mcp_file() => vec![(Level::Warning, cause)],
            Err(cause) => {
                self.broken = Some(cause.clone());
                vec![(Level::Error, cause)]
            }
        }
    }
}

impl State {
    /// Reads the sources whose file, or lack of one, is `wanted`, and works out the settings anew.
    pub fn load(&mut self, wanted: impl Fn(Option<&Path>) -> bool) -> Loaded {
        let sources = self.sources.iter_mut().filter(|source| wanted(source.origin.file()));
        let mut problems: Vec<_> = sources.flat_map(Source::read).collect();
        let stamp = disk::stamp(&self.ledger.path);
        if let Err(error) = self.ledger.read()
            && wanted(Some(&self.ledger.path))
        {
            problems.push((Level::Warning, format!("Cannot read what you trust here. {error}")));
        }

        let mut gate = Gate::new(&self.ledger, &self.root);
        gate.seen.watched.insert(self.ledger.path.clone(), stamp);
        let Merged { mut settings, warnings } = self.merge(&mut gate, None);
        let mut repositories = Repository::around(&self.root);
        settings.secret_files = super::secrets::unnamed(&self.root, &settings, &repositories);
        repositories.extend(self.repositories.iter().cloned());
        for repository in with_submodules(repositories, Repository::declared_submodules) {
            admit_programs(&mut gate, &repository);
        }
        settings.trust = gate.trust();
        settings.prompt.own_folders = own_folders(self.sources.iter().map(|source| &source.origin));
        settings.broken = self.sources.iter().find_map(|source| source.broken.clone());
        (self.seen, self.settings) = (gate.seen, Arc::new(settings.clone()));

        let warnings = warnings.into_iter().filter(|(file, _)| wanted(file.as_deref()));
        problems.extend(warnings.map(|(_, text)| (Level::Warning, text)));
        Loaded { settings, problems }
    }

    /// With `instead`, as if that file had this content.
    pub fn merge(&self, gate: &mut Gate, instead: Option<(&Path, &Parsed)>) -> Merged {
        let mut sources = Vec::new();
        for Source { origin, parsed, .. } in &self.sources {
            let instead = instead.filter(|(file, _)| origin.file() == Some(file));
            let parsed = instead.map(|(_, parsed)| parsed).or(parsed.as_ref());
            sources.extend(parsed.map(|parsed| (origin, parsed)));
        }
        merge(&sources, &self.root, self.own_files(), gate)
    }

    /// Tandem's own file of that rank.
    pub fn own_origin(&self, rank: Rank) -> Option<&Origin> {
        let mut origins = self.sources.iter().map(|source| &source.origin);
        origins.find(|origin| origin.source.rank == rank && !origin.is_foreign)
    }

    pub fn own_files(&self) -> Vec<PathBuf> {
        let files = self.sources.iter().filter_map(|source| source.origin.file());
        let paths = files.chain([&*self.ledger.path]).flat_map(|file| {
            // With its folder, unless that is the project.
            file.ancestors().take(if file.ends_with(super::mcp::FILE) { 1 } else { 2 })
        });
        paths.map(real).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
