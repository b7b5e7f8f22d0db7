//! Where a command runs, and what follows if that is in the open.

use std::mem;
use std::path::{Path, PathBuf};

use super::command::Run;
use crate::rule::Usage;
use crate::{Cause, Command, Confinement, Target, Verdict};

/// A longer list of the files that a search could reach tells nobody more.
const MOST_SHOWN: usize = 5;

impl Run<'_, '_> {
    pub fn confine(&mut self, command: &Command) {
        if self.judge.judgement.verdict() == Verdict::Deny {
            return;
        }
        let (policy, text) = (self.policy, command.text.trim());
        let mut confinement = Confinement::default();
        let is_complete = !self.is_sandboxed
            || self.only_reads
            || (self.open_project(&mut confinement) & self.find_hidden());
        if !is_complete && self.minds(Usage::Edit) {
            let why = "can reach too much for secrets and denied files to be found first";
            self.judge.note(text, (Verdict::Ask, Cause::MayBeRestricted(why.into())));
        }
        confinement.hidden = self.unnamed();
        let is_wanted = self.only_reads && (!policy.bypasses() || !confinement.hidden.is_empty());
        let could_confine =
            self.is_sandboxed || (is_wanted && self.surroundings.can_confine().is_ok());
        if command.leaves_sandbox && (could_confine || policy.sandboxes_all) && !policy.bypasses() {
            self.judge.note(text, (Verdict::Ask, Cause::LeavesSandbox));
        }
        if !could_confine || command.leaves_sandbox {
            return self.expose(confinement.hidden);
        }
        let own = policy.roots.iter().chain(&policy.readable).chain(&policy.plan_file);
        confinement.readable = own.cloned().chain(mem::take(&mut self.outside)).collect();
        let judgement = &mut self.judge.judgement;
        if self.is_sandboxed || !confinement.hidden.is_empty() {
            judgement.confinement_if_approved = Some(confinement.clone());
        }
        judgement.confinement = Some(confinement);
    }

    /// What it could reach, less what it names and so has been judged on.
    fn unnamed(&mut self) -> Vec<PathBuf> {
        let mut hidden = mem::take(&mut self.reached);
        hidden.retain(|path| !self.is_named(path) || self.is_denied(Usage::Read, path));
        hidden.sort();
        hidden.dedup_by(|inner, outer| inner.starts_with(outer));
        hidden
    }

    pub fn is_named(&self, path: &Path) -> bool {
        let is_guarded = |named: &Path| self.policy.path_restriction(Usage::Read, named).is_some();
        self.named
            .iter()
            .any(|named| named.starts_with(path) || (path.starts_with(named) && is_guarded(named)))
    }

    pub fn is_denied(&self, usage: Usage, path: &Path) -> bool {
        self.policy
            .path_restriction(usage, path)
            .is_some_and(|rule| rule.verdict() == Verdict::Deny)
    }

    /// Nothing hides these files, and the command may well not print them: the person decides.
    /// In bypass nobody is there to ask, so a deny rule denies.
    fn expose(&mut self, hidden: Vec<PathBuf>) {
        let targets = hidden.into_iter().map(Target::from);
        let mut found: Vec<_> =
            targets.filter_map(|target| Some((self.judge.concealed(&target)?, target))).collect();
        found.sort_by_key(|((verdict, _), _)| std::cmp::Reverse(*verdict));
        for ((verdict, cause), target) in found.into_iter().take(MOST_SHOWN) {
            let verdict = if self.policy.bypasses() { verdict } else { Verdict::Ask };
            let suggested = self.judge.judgement.suggestions.len();
            self.judge.note_read(&target, (verdict, cause));
            // "Always allow" on a search should not lay a secret open for good.
            self.judge.judgement.suggestions.truncate(suggested);
        }
    }
}
