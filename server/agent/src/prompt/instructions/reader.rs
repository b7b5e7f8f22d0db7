//! Reads the instruction files that apply, with their imports, and each text once.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folders::{Candidate, Folder, Owner};
use super::scopes::{Scope, Scopes};
use super::{Reach, markdown};
use crate::front_matter::{self, MISPLACED};
use crate::prompt::briefing::Known;
use crate::prompt::globs::Globs;
use crate::prompt::warn;
use crate::services::Services;

const MOST_HOPS: usize = 4;
/// From one file, at all hops together.
const MOST_IMPORTS: usize = 200;

pub struct Reader<'a> {
    services: &'a Services,
    known: Vec<Known>,
    excluded: Globs,
    pub found: Vec<Found>,
}

pub struct Found {
    pub path: PathBuf,
    pub text: String,
    pub known: Known,
    /// The file that imports it.
    pub parent: Option<PathBuf>,
    pub cause: Cause,
}

/// What a file and its imports share.
#[derive(Clone)]
pub struct Cause {
    pub owner: Owner,
    pub globs: Vec<String>,
    /// The file that made it relevant.
    pub trigger: Option<PathBuf>,
}

struct Source {
    path: PathBuf,
    real: PathBuf,
    text: String,
    reach: Reach,
    parent: Option<PathBuf>,
    hops: usize,
}

impl<'a> Reader<'a> {
    pub fn new(services: &'a Services, known: Vec<Known>) -> Self {
        let excluded = matcher(services, "claudeMdExcludes", &services.settings().prompt.excludes);
        Self { services, known, excluded, found: Vec::new() }
    }

    /// The folder's files that apply whatever the model works on.
    pub async fn take_standing(&mut self, folder: &Folder) {
        for candidate in folder.candidates(self.services, false).await {
            if let Some((source, cause)) = self.open(folder, candidate).await
                && cause.globs.is_empty()
            {
                self.take(source, cause, String::new()).await;
            }
        }
    }

    /// The folder's other files, if they apply to any of `files`.
    pub async fn take_relevant(&mut self, folder: &Folder, files: &[PathBuf]) {
        let workspace = &self.services.workspace;
        // The user's globs start at the project.
        let bases = if folder.is_own() { workspace.roots() } else { vec![folder.path.clone()] };
        let label = folder.is_nested.then(|| format!("{}/", workspace.label(&folder.path)));
        let trigger = |globs: &Scope| {
            files.iter().find(|file| {
                let mut inside = bases.iter().filter_map(|base| file.strip_prefix(base).ok());
                inside.any(|path| globs.as_ref().map_or(folder.is_nested, |all| all.matches(path)))
            })
        };
        let scopes = &self.services.scopes;
        for candidate in folder.candidates(self.services, !folder.is_nested).await {
            let stamp = Scopes::stamp(self.services, &candidate.path);
            if scopes.get(&candidate.path, stamp).is_some_and(|globs| trigger(&globs).is_none()) {
                continue;
            }
            let Some((source, mut cause)) = self.open(folder, candidate).await else { continue };
            let globs = (!cause.globs.is_empty()).then(|| {
                Arc::new(matcher(self.services, &workspace.label(&source.path), &cause.globs))
            });
            cause.trigger = trigger(&globs).cloned();
            scopes.put(&source.path, stamp, globs);
            let scope = match (&label, cause.globs.join(", ")) {
                _ if cause.trigger.is_none() => continue,
                (None, globs) => globs,
                (Some(label), globs) if globs.is_empty() => label.clone(),
                (Some(label), globs) => format!("{label} ({globs})"),
            };
            self.take(source, cause, scope).await;
        }
    }

    async fn open(&self, folder: &Folder, candidate: Candidate) -> Option<(Source, Cause)> {
        let (Candidate { path, owner, is_rule }, reach) = (candidate, folder.reach());
        if !folder.is_own() && self.excluded.matches(path.strip_prefix("/").unwrap_or(&path)) {
            return None;
        }
        let read = reach.read(self.services, &path).await;
        let (real, mut text) = read.map_err(|cause| self.refuse(&path, None, &cause)).ok()??;
        let mut globs = Vec::new();
        if is_rule {
            let (fields, body) = front_matter::split(&text);
            globs = [fields.list("paths"), fields.list("globs")].concat();
            if globs.is_empty() && front_matter::is_misplaced(body) {
                let label = self.services.workspace.label(&path);
                warn(self.services, format!("{label} applies to all files: {MISPLACED}."));
            }
            text = body.to_owned();
        }
        let source = Source { path, real, text, reach, parent: None, hops: 0 };
        Some((source, Cause { owner, globs, trigger: None }))
    }

    /// Breadth first, so that a file counts at its fewest hops.
    async fn take(&mut self, first: Source, cause: Cause, scope: String) {
        let mut visited = HashSet::from([first.real.clone()]);
        let mut waiting = VecDeque::from([first]);
        while let Some(source) = waiting.pop_front() {
            let text = markdown::without_comments(&source.text);
            let imports = markdown::imports(&text);
            for name in &imports {
                waiting.extend(self.import(&source, name, &mut visited).await);
            }
            let known = Known {
                file: self.services.workspace.label(&source.real),
                digest: BuildHasherDefault::<DefaultHasher>::new().hash_one(&text),
                scope: scope.clone(),
            };
            let says_more = text.split_whitespace().count() > imports.len()
                || text.split_whitespace().any(|word| !word.starts_with('@'));
            if says_more && !self.known.iter().any(|other| other.covers(&known)) {
                self.known.push(known.clone());
                let Source { path, parent, .. } = source;
                self.found.push(Found { path, text, known, parent, cause: cause.clone() });
            }
        }
    }

    async fn import(
        &self,
        from: &Source,
        name: &str,
        visited: &mut HashSet<PathBuf>,
    ) -> Option<Source> {
        let Services { ports, workspace, .. } = self.services;
        let refuse = |path: &Path, cause: &str| self.refuse(path, Some(&from.path), cause);
        let folder = from.real.parent()?;
        let real = ports.disk.resolve(folder, name.as_ref()).ok()?;
        // `@alice`, `@types/node` and the name of a folder are only words.
        if ports.disk.stamp(&real).is_none() {
            if name.ends_with(".md") {
                refuse(&real, "there is no such file");
            }
            return None;
        }
        if ports.disk.list(&real).await.is_ok() || !visited.insert(real.clone()) {
            return None;
        }
        let reach = match &from.reach {
            Reach::Anywhere if workspace.is_in_project(&from.real) && from.hops > 0 => {
                Reach::Project(None)
            }
            reach => reach.clone(),
        };
        let read = match from.hops {
            MOST_HOPS.. => Err(format!("imports go {MOST_HOPS} files deep at most")),
            _ if visited.len() > MOST_IMPORTS => {
                let label = workspace.label(&from.path);
                warn(self.services, format!("{label} imports too many files. Some are not used."));
                return None;
            }
            // A link's own name can be denied or secret too.
            _ if name.starts_with('~') => reach.read(self.services, name.as_ref()).await,
            _ => reach.read(self.services, &folder.join(name.trim_start_matches("./"))).await,
        };
        let (real, text) = read.map_err(|cause| refuse(&real, &cause)).ok()??;
        let (path, parent) = (real.clone(), Some(from.path.clone()));
        Some(Source { path, real, text, reach, parent, hops: from.hops + 1 })
    }

    fn refuse(&self, path: &Path, parent: Option<&Path>, cause: &str) {
        let label = |path| self.services.workspace.label(path);
        let by = parent.map(|parent| format!(", which {} imports,", label(parent)));
        let text = format!("{}{} is not used: {cause}.", label(path), by.unwrap_or_default());
        warn(self.services, text);
    }
}

fn matcher(services: &Services, source: &str, globs: &[String]) -> Globs {
    let (globs, faults) = Globs::new(globs);
    faults.iter().for_each(|fault| warn(services, format!("{source}: {fault}.")));
    globs
}
