//! What a sandboxed command may write, and what is hidden from it.

use std::path::{Path, PathBuf};

use super::command::Run;
use crate::rule::Usage;
use crate::sensitive::{protected, secret};
use crate::{Confinement, Screen, listed};

/// Kept from being created too. Each costs a stand-in on disk, so the rest are guarded only where
/// they exist.
const KEPT_ABSENT: &str = ".git .tandem .claude .mcp.json .envrc .vscode/tasks.json
    .vscode/settings.json .helix .nvim.lua .dir-locals.el";
const MOST_SPARED: usize = 500;

impl Run<'_, '_> {
    /// Where a command may write. False if a folder was too large to look through.
    pub fn open_project(&self, confinement: &mut Confinement) -> bool {
        let (policy, surroundings) = (self.policy, self.surroundings);
        let Confinement { writable, read_only, .. } = confinement;
        let roots = policy.roots.iter().filter(|root| policy.off_limits.as_ref() != Some(root));
        writable.extend(roots.clone().chain(&policy.sandbox_writable).cloned());
        for root in roots {
            let git = root.join(".git");
            let is_repository = surroundings.exists(&git.join("HEAD"));
            let is_kept = |name: &&str| match *name {
                ".git" => !is_repository,
                _ => listed(KEPT_ABSENT, name) || surroundings.exists(&root.join(name)),
            };
            read_only.extend(
                protected::NAMES
                    .split_ascii_whitespace()
                    .filter(is_kept)
                    .map(|name| root.join(name)),
            );
            // The rest of it is writable, so that commits work.
            if is_repository {
                read_only.extend(["hooks", "config"].map(|name| git.join(name)));
            }
        }
        if writable.iter().any(|folder| policy.home.starts_with(folder)) {
            read_only.extend(
                protected::START_UP.split_ascii_whitespace().map(|name| policy.home.join(name)),
            );
        }
        read_only.extend(policy.protected.iter().cloned());
        read_only.retain(|path| policy.protects(path));

        let ruled = self.ruled(Usage::Edit).into_iter();
        read_only.extend(ruled.filter(|path| policy.path_restriction(Usage::Edit, path).is_some()));

        let mut is_complete = true;
        if policy.restriction(|rule| rule.usage() == Some(Usage::Edit)).is_some() {
            let screen = Screen::new(policy, Usage::Edit);
            for found in policy.roots.iter().map(|root| surroundings.hidden_under(root, &screen)) {
                is_complete &= found.map(|found| read_only.extend(found)).is_some();
            }
        }
        read_only.retain(|path| {
            writable.iter().any(|folder| path.starts_with(folder))
                && (!self.is_named(path) || self.is_denied(Usage::Edit, path))
        });
        read_only.sort();
        read_only.dedup();
        is_complete
    }

    /// Finds what to hide in the project, in the home folder, and wherever a rule points.
    pub fn find_hidden(&mut self) -> bool {
        let (policy, surroundings, mut is_complete) = (self.policy, self.surroundings, true);
        let in_home = secret::IN_HOME.split_ascii_whitespace().map(|name| policy.home.join(name));
        let outside = in_home
            .chain(self.ruled(Usage::Read))
            .filter(|path| !policy.in_project(path) && surroundings.exists(path));
        let (screen, searched) = (policy.screen(), self.reached.len());
        for place in policy.roots.iter().cloned().chain(outside) {
            let real = surroundings.resolve(&place).unwrap_or_else(|| place.clone());
            let is_file = surroundings.list(&real).is_none();
            if policy.path_restriction(Usage::Read, &place).is_some()
                || (is_file && screen.hides(&place))
            {
                self.reached.push(real);
            } else if !is_file {
                is_complete &=
                    self.hidden_under(&real).map(|found| self.reached.extend(found)).is_some();
            }
        }
        let mut found = self.reached.split_off(searched);
        self.spare_for_git(&mut found);
        self.reached.extend(found);
        is_complete
    }

    /// Git fails as a whole on a file that it cannot read: its own settings, or a likely secret such
    /// as `.npmrc` that is committed just as it is, and so is in its objects anyway.
    fn spare_for_git(&self, hidden: &mut Vec<PathBuf>) {
        let is_free = |path: &Path| self.policy.path_restriction(Usage::Read, path).is_none();
        hidden.retain(|path| !(path.ends_with(".git/config") && is_free(path)));
        for root in self.policy.roots.iter().filter(|_| self.has_changed_git) {
            let inside = hidden.iter().filter(|path| path.starts_with(root) && is_free(path));
            let paths: Vec<_> = inside.filter_map(|path| path.to_str()).take(MOST_SPARED).collect();
            let listed = |which: &str| {
                let arguments =
                    ["ls-files", "-z", which, "--"].into_iter().chain(paths.iter().copied());
                let names = self
                    .surroundings
                    .git(root, &arguments.map(|a| a.to_string()).collect::<Vec<_>>())?;
                Some(names.split('\0').map(|name| root.join(name)).collect::<Vec<_>>())
            };
            if let Some((tracked, changed)) =
                (!paths.is_empty()).then(|| listed("-c").zip(listed("-m"))).flatten()
            {
                hidden.retain(|path| !tracked.contains(path) || changed.contains(path));
            }
        }
    }

    /// Where deny and ask rules point. It need not exist, nor lie in the project.
    fn ruled(&self, usage: Usage) -> Vec<PathBuf> {
        let rules =
            self.policy.rules.iter().filter(|rule| rule.restricts() && rule.usage() == Some(usage));
        rules
            .filter_map(|rule| rule.paths())
            .flat_map(|pattern| pattern.starts(self.policy))
            .collect()
    }
}
