//! The files that a part of a command reads, and the way to those that it changes.

use std::path::{Path, PathBuf};

use super::command::{Run, Standing};
use crate::glob::Glob;
use crate::rule::Usage;
use crate::shell::{Access, Part, Touch, tidy};
use crate::{Cause, Target, Verdict};

/// Each may take as long as a look through the whole project.
const MOST_SEARCHES: usize = 256;

impl Run<'_, '_> {
    pub fn access(&mut self, access: &Access, part: &Part, standing: Standing) {
        // Even in bypass, a sandbox must not hide what the command names.
        let may_confine = self.only_reads || self.is_sandboxed;
        let is_settled =
            self.is_sandboxed || matches!(standing, Standing::Exact | Standing::Stopped);
        let usage = match access {
            Access::Path(Touch::Write | Touch::Change | Touch::Remove, _)
            | Access::UnknownWrite => Usage::Edit,
            _ => Usage::Read,
        };
        let minds = self.minds(usage);
        match access {
            Access::Git(folder, prints) => self.git(folder, prints, part, standing),
            // A part that asks anyway may yet be let through by auto mode or a hook.
            Access::UnknownRead if standing == Standing::Stopped && minds => {
                self.read_unknown(part)
            }
            Access::UnknownRead | Access::UnknownWrite if is_settled || !minds => {}
            Access::UnknownRead => self.read_unknown(part),
            Access::UnknownWrite => {
                self.ask_exactly(part, "may write to a file that is known only when it runs")
            }
            _ if !minds && !may_confine => {}
            Access::Path(Touch::Write, path) => self.redirect(path, part),
            Access::Path(Touch::Change, path) => self.change(path, false, part),
            Access::Path(Touch::Remove, path) => self.change(path, true, part),
            Access::Path(touch, path) => _ = self.look(*touch, path, part, standing),
            Access::Search(path, only) => {
                if let Some(target) = self.look(Touch::Read, path, part, standing) {
                    self.search(&target, only, part);
                }
            }
        }
    }

    pub fn target(&mut self, path: &Path, part: &Part) -> Option<Target> {
        let real = self.surroundings.resolve(path);
        if real.is_none() && self.minds(Usage::Edit) {
            self.ask(part, &format!("uses {}, whose links cannot be followed", path.display()));
        }
        Some(Target { real: real?, named: tidy(path) })
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.surroundings.list(path).is_some()
    }

    /// Returns the target, unless it is denied or no file.
    fn look(
        &mut self,
        touch: Touch,
        path: &Path,
        part: &Part,
        standing: Standing,
    ) -> Option<Target> {
        if touch == Touch::Mention && !self.surroundings.exists(path) {
            return None;
        }
        let target = self.target(path, part)?;
        let concealed = self.judge.concealed(&target).filter(|(_, cause)| {
            *cause != Cause::Secret || (touch != Touch::List && !self.is_folder(&target.real))
        });
        let is_named_secret = touch != Touch::List
            && self.policy.is_secret(&target.real)
            && !self.is_folder(&target.real);
        if concealed.is_some() || is_named_secret {
            self.named.push(target.real.clone());
        }
        if !self.policy.in_project(&target.real) {
            self.outside.push(target.real.clone());
        }
        let is_free = standing != Standing::Reading || touch == Touch::Mention;
        let decision = concealed.or_else(|| (!is_free).then(|| self.judge.reaching(&target)));
        let is_denied = matches!(decision, Some((Verdict::Deny, _)));
        if let Some(decision) = decision
            .filter(|decision| decision.0 != Verdict::Allow || matches!(decision.1, Cause::Rule(_)))
        {
            self.judge.note_read(&target, decision);
        }
        if touch == Touch::Compare && self.is_folder(&target.real) {
            if !is_free && !self.policy.bypasses() {
                self.ask_exactly(part, "follows the links in the folders that it compares");
            }
            self.search(&target, &[], part);
        }
        (!is_denied).then_some(target)
    }

    fn search(&mut self, target: &Target, only: &[Glob], part: &Part) {
        if !self.is_folder(&target.real) || !self.seen.insert(format!("{:?} {only:?}", target.real))
        {
            return;
        }
        let hidden = (self.seen.len() <= MOST_SEARCHES).then(|| self.hidden_under(&target.real));
        let Some(mut hidden) = hidden.flatten() else {
            if self.minds(Usage::Read) {
                self.ask(part, "searches too much for secrets and denied files to be found first");
            }
            return;
        };
        hidden.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            only.is_empty() || only.iter().any(|glob| glob.matches(&name)) || self.is_folder(path)
        });
        self.reached.extend(hidden);
    }

    /// A folder that is only named like a secret is looked into instead.
    pub fn hidden_under(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let mut hidden = Vec::new();
        for path in self.surroundings.hidden_under(folder, &self.policy.screen())? {
            if self.policy.path_restriction(Usage::Read, &path).is_some() || !self.is_folder(&path)
            {
                hidden.push(path);
            } else if path != folder {
                hidden.extend(self.hidden_under(&path)?);
            }
        }
        Some(hidden)
    }

    /// `Bash(cat *)` does not stretch to `cat $(…)` while there is something to hide.
    fn read_unknown(&mut self, part: &Part) {
        let holds_hidden =
            |root: &PathBuf| self.hidden_under(root).is_none_or(|hidden| !hidden.is_empty());
        if self.has_restriction(Usage::Read)
            || *self.has_hidden.get_or_init(|| self.policy.roots.iter().any(holds_hidden))
        {
            self.ask_exactly(
                part,
                "reads files that are known only when it runs, and some are secret or denied",
            );
        }
    }
}
