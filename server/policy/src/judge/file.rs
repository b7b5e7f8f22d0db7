//! Reading and writing one path.

use std::path::Path;

use super::{Decision, Judge, by_rule, suggest};
use crate::rule::Usage;
use crate::{Cause, Mode, PROJECT_EDITS, Rule, Target, Verdict};

impl Judge<'_> {
    pub(super) fn read(&mut self, target: &Target) {
        self.note_read(target, self.reading(target));
    }

    pub(super) fn write(&mut self, target: &Target) {
        let is_memory = target.real.extension().is_some_and(|extension| extension == "md")
            && self.policy.memory.as_deref().is_some_and(|own| target.real.parent() == Some(own));
        let decision = match is_memory {
            true => self.guarded(target).unwrap_or((Verdict::Allow, Cause::Mode(self.policy.mode))),
            false => self.writing(target),
        };
        self.note_write(target, decision);
    }

    pub(super) fn reading(&self, target: &Target) -> Decision {
        self.concealed(target).unwrap_or_else(|| self.reaching(target))
    }

    /// What keeps a file's content from the model, wherever the file is.
    pub(super) fn concealed(&self, target: &Target) -> Option<Decision> {
        let is_secret =
            || !self.policy.bypasses() && target.either(|path| self.policy.keeps_secret(path));
        match self.restricted(Usage::Read, target) {
            _ if self.is_plan(target) => None,
            None if is_secret() => Some((Verdict::Ask, Cause::Secret)),
            restricted => restricted,
        }
    }

    /// Whether a path lies where reading is free.
    pub(super) fn reaching(&self, target: &Target) -> Decision {
        let policy = self.policy;
        let is_own =
            self.is_plan(target) || policy.readable.iter().any(|own| target.real.starts_with(own));
        // `/proc/self` leads elsewhere for a command than it does for us.
        if (is_own || policy.in_project(&target.real)) && !target.named.starts_with("/proc") {
            return (Verdict::Allow, Cause::OnlyReads);
        }
        match self.allowed(Usage::Read, target).or_else(|| self.allowed(Usage::Edit, target)) {
            Some(rule) => by_rule(rule),
            None if policy.bypasses() => self.by_mode(),
            None => (Verdict::Ask, Cause::OutsideProject),
        }
    }

    pub(super) fn writing(&self, target: &Target) -> Decision {
        let mode = self.policy.mode;
        if let Some(guarded) = self.guarded(target) {
            return guarded;
        }
        match self.allowed(Usage::Edit, target) {
            _ if mode == Mode::Plan => (Verdict::Allow, Cause::Mode(mode)),
            Some(rule) => by_rule(rule),
            None if self.policy.bypasses() => self.by_mode(),
            None if !self.policy.in_project(&target.real) => (Verdict::Ask, Cause::OutsideProject),
            None if mode == Mode::AcceptEdits => (Verdict::Allow, Cause::Mode(mode)),
            None => self.by_mode(),
        }
    }

    /// What stands against changing a path, whatever allows edits in general.
    pub(super) fn guarded(&self, target: &Target) -> Option<Decision> {
        let restricted = self.restricted(Usage::Edit, target);
        let is_off_limits = self.policy.off_limits.as_ref().is_some_and(|project| {
            target.real.starts_with(project)
                && self.policy.roots.first().is_none_or(|own| !target.real.starts_with(own))
                && !self.is_plan(target)
        });
        match self.policy.mode {
            _ if is_off_limits => Some((Verdict::Deny, Cause::OutsideProject)),
            _ if matches!(restricted, Some((Verdict::Deny, _))) => restricted,
            Mode::Plan if self.is_plan(target) => restricted,
            Mode::Plan => Some((Verdict::Deny, Cause::Mode(Mode::Plan))),
            _ => restricted.or_else(|| self.concealed(target)).or_else(|| {
                let protected =
                    !self.policy.bypasses() && target.either(|path| self.policy.protects(path));
                protected.then_some((Verdict::Ask, Cause::Protected))
            }),
        }
    }

    pub(super) fn restricted(&self, usage: Usage, target: &Target) -> Option<Decision> {
        let rules = target.paths().filter_map(|path| self.policy.path_restriction(usage, path));
        rules.max_by_key(|rule| rule.verdict()).map(by_rule)
    }

    /// A link in the project must be covered as well as what it points to. A link outside may be
    /// just another way to the project.
    fn allowed(&self, usage: Usage, target: &Target) -> Option<&Rule> {
        let policy = self.policy;
        let rule_for = |path: &Path| {
            policy.allowance(|rule| rule.usage() == Some(usage) && rule.covers_path(path, policy))
        };
        let rule = rule_for(&target.real)
            .filter(|_| !policy.in_project(&target.named) || rule_for(&target.named).is_some());
        rule.or(self.whole)
    }

    fn is_plan(&self, target: &Target) -> bool {
        self.policy.plan_file.as_ref() == Some(&target.real)
    }

    pub(super) fn note_read(&mut self, target: &Target, decision: Decision) {
        if decision.0 == Verdict::Ask {
            let (policy, is_secret) = (self.policy, decision.1 == Cause::Secret);
            for path in target
                .paths()
                .filter(|path| **path == target.real || policy.in_project(path) || is_secret)
            {
                if policy.keeps_secret(path) {
                    self.suggest(suggest::exactly("Read", path));
                } else if !policy.in_project(&target.real) {
                    self.suggest(suggest::reading_near(path, policy));
                }
            }
        }
        self.note(&self.subject(target), decision);
    }

    pub(super) fn note_write(&mut self, target: &Target, decision: Decision) {
        let policy = self.policy;
        for path in target.paths().filter(|_| decision.0 == Verdict::Ask) {
            if policy.keeps_secret(path) {
                self.suggest(suggest::exactly("Read", path));
            }
            if decision.1 == Cause::Mode(policy.mode) {
                self.suggest(PROJECT_EDITS.to_string());
            } else {
                self.suggest(suggest::exactly("Edit", path));
            }
        }
        self.note(&self.subject(target), decision);
    }

    fn subject(&self, target: &Target) -> String {
        let shown = |path: &Path| {
            let inside = self.policy.roots.first().and_then(|root| path.strip_prefix(root).ok());
            Some(inside.unwrap_or(path).display().to_string()).filter(|text| !text.is_empty())
        };
        // A name such as `.env` explains a verdict that the file behind it would not.
        let is_telling =
            self.policy.keeps_secret(&target.named) && !self.policy.keeps_secret(&target.real);
        shown(if is_telling { &target.named } else { &target.real }).unwrap_or_else(|| ".".into())
    }
}

impl Target {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        [self.real.as_path()]
            .into_iter()
            .chain((self.named != self.real).then_some(self.named.as_path()))
    }

    fn either(&self, test: impl Fn(&Path) -> bool) -> bool {
        self.paths().any(test)
    }
}
