//! Where instruction files are looked for. The more particular ones come later.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tandem_policy::Rank;

use super::Reach;
use crate::prompt::warn;
use crate::services::Services;

/// A name without `.md` is a folder of rules.
const OWN_NAMES: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "rules"];
const PROJECT_NAMES: [&str; 8] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    ".tandem/AGENTS.md",
    ".claude/rules",
    ".tandem/rules",
    "CLAUDE.local.md",
    "AGENTS.local.md",
];
/// Files and folders to look at in one folder of rules or styles.
const MOST_ENTRIES: usize = 1000;
const WRITABLE_BY_ALL: u32 = 0o002;

/// As hooks are told it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Owner {
    Managed,
    User,
    Project,
    Local,
}

pub struct Folder {
    pub path: PathBuf,
    owner: Owner,
    /// It lies below a root, so its files are about it alone.
    pub is_nested: bool,
}

pub struct Candidate {
    pub path: PathBuf,
    pub owner: Owner,
    pub is_rule: bool,
}

/// The user's and the managed folders, and those from `/` down to each root.
pub fn standing(services: &Services) -> Vec<Folder> {
    let folder = |path: &Path, owner| Folder { path: path.to_owned(), owner, is_nested: false };
    let (settings, roots) = (services.settings(), services.workspace.roots());
    let own = settings.prompt.own_folders.iter().map(|(rank, path)| {
        folder(path, if *rank == Rank::Managed { Owner::Managed } else { Owner::User })
    });
    // Anyone can leave a file in `/tmp`.
    let is_shared = |path| services.ports.disk.mode(path).is_some_and(|m| m & WRITABLE_BY_ALL != 0);
    let above = roots.iter().flat_map(|root| root.ancestors());
    let above: BTreeSet<_> =
        above.filter(|path| services.workspace.is_in_project(path) || !is_shared(path)).collect();
    own.chain(above.into_iter().map(|path| folder(path, Owner::Project))).collect()
}

/// The folders between the roots and these files.
pub fn above(services: &Services, files: &[PathBuf]) -> Vec<Folder> {
    let roots = services.workspace.roots();
    let is_nested =
        |path: &&Path| services.workspace.is_in_project(path) && !roots.iter().any(|r| r == path);
    let all: BTreeSet<_> =
        files.iter().flat_map(|file| file.ancestors().skip(1).take_while(is_nested)).collect();
    let folder = |path: &Path| Folder { path: path.into(), owner: Owner::Project, is_nested: true };
    all.into_iter().map(folder).collect()
}

impl Folder {
    pub fn is_own(&self) -> bool {
        self.owner != Owner::Project
    }

    pub fn reach(&self) -> Reach {
        if self.is_own() { Reach::Anywhere } else { Reach::Project(Some(self.path.clone())) }
    }

    pub async fn candidates(&self, services: &Services, only_rules: bool) -> Vec<Candidate> {
        let mut found = Vec::new();
        for name in if self.is_own() { &OWN_NAMES[..] } else { &PROJECT_NAMES } {
            let (path, is_rule) = (self.path.join(name), !name.ends_with(".md"));
            if only_rules && !is_rule {
                continue;
            }
            let owner = if name.ends_with(".local.md") { Owner::Local } else { self.owner };
            let paths = match services.ports.disk.stamp(&path) {
                None => continue,
                Some(_) if !self.is_own() && is_in_own_folder(services, &path) => continue,
                Some(_) if is_rule => markdown_files(services, path, &self.reach()).await,
                Some(_) => vec![path],
            };
            found.extend(paths.into_iter().map(|path| Candidate { path, owner, is_rule }));
        }
        found
    }
}

/// `~/.claude` also lies above most projects. Its files count once, as the person's own.
fn is_in_own_folder(services: &Services, path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| services.workspace.resolve(folder).ok());
    OWN_NAMES.iter().any(|name| path.ends_with(name))
        && services
            .settings()
            .prompt
            .own_folders
            .iter()
            .any(|(_, own)| Some(own) == folder.as_ref())
}

/// At any depth and through links, in the order of their names.
pub async fn markdown_files(services: &Services, top: PathBuf, reach: &Reach) -> Vec<PathBuf> {
    let (disk, label) = (&services.ports.disk, |path: &Path| services.workspace.label(path));
    let (mut waiting, mut listed, mut files) = (vec![top.clone()], HashSet::new(), Vec::new());
    for _ in 0..MOST_ENTRIES {
        let Some(path) = waiting.pop() else { break };
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            files.push(path);
        } else if let Ok(mut names) = disk.list(&path).await {
            match reach.admit(services, &path) {
                Ok(real) if listed.contains(&real) => continue,
                Ok(real) => _ = listed.insert(real),
                Err(cause) => {
                    warn(services, format!("{} is not used: {cause}.", label(&path)));
                    continue;
                }
            }
            // Editors keep their locks and backups under hidden names.
            names.retain(|name| !name.starts_with('.'));
            names.sort();
            waiting.extend(names.iter().rev().map(|name| path.join(name.trim_end_matches('/'))));
        }
    }
    if !waiting.is_empty() {
        warn(services, format!("Only {MOST_ENTRIES} entries of {} are looked at.", label(&top)));
    }
    files
}
