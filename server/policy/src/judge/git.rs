//! What git could run, and what it would print from history.

use std::path::{Path, PathBuf};

use super::command::{Run, Standing};
use super::suggest;
use crate::programs::git::{self, Prints};
use crate::rule::Usage;
use crate::shell::{Nature, Part};
use crate::{Cause, Mode, Target, Verdict};

/// Each costs a few runs of git.
const MOST_QUESTIONS: usize = 64;

impl Run<'_, '_> {
    pub fn git(&mut self, folder: &Path, prints: &Prints, part: &Part, standing: Standing) {
        let is_exact = standing == Standing::Exact;
        let follows_change = self.has_changed_git;
        self.has_changed_git |= part.nature == Nature::Acts;
        if !self.minds(Usage::Read) {
            return;
        }
        let (bypasses, surroundings) = (self.policy.bypasses(), self.surroundings);
        let folder = &surroundings.resolve(folder).unwrap_or_else(|| folder.into());
        if !bypasses
            && self.seen.insert(format!("git {folder:?}"))
            && surroundings.git_runs_untrusted(folder)
        {
            let verdict = if self.policy.mode == Mode::Plan { Verdict::Deny } else { Verdict::Ask };
            self.only_reads = false;
            self.judge.note(&part.text, (verdict, Cause::Untrusted));
        }
        let paths = match prints {
            Prints::Settings
                if !bypasses && !is_exact && git::has_credentials(folder, surroundings) =>
            {
                self.judge.suggest(suggest::for_just(part));
                return self.judge.note(&part.text, (Verdict::Ask, Cause::Secret));
            }
            Prints::Nothing | Prints::Settings => return,
            Prints::Files(content)
                if !self.seen.insert(format!("{folder:?} {follows_change} {content:?}")) =>
            {
                return;
            }
            Prints::Files(content) if self.seen.len() <= MOST_QUESTIONS => {
                content.paths(folder, surroundings)
            }
            Prints::Files(_) | Prints::UnknownFiles => None,
        };
        let pending =
            if follows_change { git::pending(folder, surroundings) } else { Some(Vec::new()) };
        match paths.zip(pending) {
            Some((paths, pending)) => self.printed(paths.into_iter().chain(pending)),
            None if is_exact => {}
            None => self.ask_exactly(part, "prints files, and git does not say which"),
        }
    }

    fn printed(&mut self, paths: impl Iterator<Item = PathBuf>) {
        for target in paths.map(Target::from) {
            if let Some(decision) = self.judge.concealed(&target) {
                self.judge.note_read(&target, decision);
            }
        }
    }
}
