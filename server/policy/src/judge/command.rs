//! A command: its parts, what they touch, and then where it runs.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;

use super::{Decision, Judge, by_rule, suggest};
use crate::programs::reputation;
use crate::rule::{CommandPattern, Usage};
use crate::shell::{self, Nature, Part};
use crate::{Cause, Command, Mode, Policy, Rule, Surroundings, Verdict};

/// The judgement of one command, while it is being made.
pub(super) struct Run<'j, 'a> {
    pub judge: &'j mut Judge<'a>,
    pub policy: &'a Policy,
    pub surroundings: &'j dyn Surroundings,
    pub only_reads: bool,
    /// It runs in the sandbox that `sandbox.enabled` asks for, and so needs no rule.
    pub is_sandboxed: bool,
    /// An earlier part may have changed what git holds.
    pub has_changed_git: bool,
    /// The folders already searched or put to git, since that is slow.
    pub seen: HashSet<String>,
    /// Hidden files that a search could reach.
    pub reached: Vec<PathBuf>,
    /// Whether the project holds any hidden file.
    pub has_hidden: OnceCell<bool>,
    /// Hidden or guarded files that it names. If it runs at all, it may have them.
    pub named: Vec<PathBuf>,
    /// What it reads outside the project.
    pub outside: Vec<PathBuf>,
}

/// How a part itself was judged, which decides what is still asked about its files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// It runs unasked as long as it stays inside the project.
    Reading,
    Allowed,
    /// A rule allows this very command, and so also what is unknown about it.
    Exact,
    Stopped,
}

impl<'a> Judge<'a> {
    pub(super) fn command(&mut self, command: &Command, surroundings: &dyn Surroundings) {
        let (policy, text) = (self.policy, command.text.trim());
        let parts = shell::parts(command, &policy.home, surroundings);
        let wants_sandbox =
            policy.sandboxes_all && policy.mode != Mode::Plan && !command.leaves_sandbox;
        let sandbox = wants_sandbox.then(|| surroundings.can_confine());
        if let Some(rule) =
            policy.restriction(on_commands(|pattern| pattern.is_compound && pattern.matches(text)))
        {
            self.note(text, by_rule(rule));
        }
        let whole_line =
            policy.allowance(on_commands(|pattern| pattern.is_exact() && pattern.matches(text)));
        let mut run = Run {
            judge: self,
            policy,
            surroundings,
            only_reads: parts.iter().all(Part::only_reads),
            is_sandboxed: sandbox == Some(Ok(())),
            has_changed_git: false,
            seen: HashSet::new(),
            reached: Vec::new(),
            has_hidden: OnceCell::new(),
            named: Vec::new(),
            outside: Vec::new(),
        };
        for part in &parts {
            run.part(part, whole_line);
        }
        run.confine(command);
        if let Some(Err(why)) = sandbox
            && self.judgement.verdict() == Verdict::Ask
        {
            self.note(text, (Verdict::Ask, Cause::NoSandbox(why)));
        }
    }
}

impl<'a> Run<'_, 'a> {
    fn part(&mut self, part: &Part, whole_line: Option<&'a Rule>) {
        let exact = whole_line.or_else(|| self.allowance(part, CommandPattern::is_exact));
        let allowance = exact.or_else(|| {
            self.allowance(part, |pattern| !part.needs_exact_rule || pattern.matches_everything())
        });
        let decision = self.decide(part, allowance);
        let standing = match &decision {
            Some((Verdict::Ask | Verdict::Deny, _)) => Standing::Stopped,
            _ if exact.is_some() => Standing::Exact,
            Some((_, Cause::OnlyReads)) if !self.is_sandboxed => Standing::Reading,
            _ => Standing::Allowed,
        };
        if let Some(decision) = decision {
            if decision.0 == Verdict::Ask {
                self.judge.suggest(suggest::for_part(part));
            }
            self.judge.note(&part.text, decision);
        }
        part.accesses.iter().for_each(|access| self.access(access, part, standing));
    }

    fn allowance(&self, part: &Part, is_fit: impl Fn(&CommandPattern) -> bool) -> Option<&'a Rule> {
        let is_set_aside = |pattern: &CommandPattern| {
            self.policy.mode == Mode::Auto
                && !pattern.is_exact()
                && reputation::runs_anything(pattern.head())
        };
        let allows = |pattern: &CommandPattern| {
            is_fit(pattern)
                && part.spellings.iter().any(|text| pattern.matches(text))
                && !is_set_aside(pattern)
        };
        self.policy.allowance(on_commands(allows))
    }

    /// Nothing, for an inner part that no rule stands against.
    fn decide(&self, part: &Part, allowance: Option<&Rule>) -> Option<Decision> {
        let policy = self.policy;
        let texts = || part.spellings.iter().chain(&part.aliases);
        let matching =
            policy.restriction(on_commands(|pattern| texts().any(|text| pattern.matches(text))));
        let may_match =
            on_commands(|pattern| part.starts.iter().any(|start| pattern.may_follow(start)));
        let doubt = if let Nature::Unclear(why) = &part.nature { Some(&**why) } else { None };
        let unclear =
            || doubt.map_or(Cause::Mode(policy.mode), |why| Cause::NotUnderstood(why.into()));
        let is_barred = policy.mode == Mode::Plan && part.nature != Nature::Reads && !part.is_inner;
        if let Some(rule) = matching.filter(|rule| rule.verdict() == Verdict::Deny || !is_barred) {
            return Some(by_rule(rule));
        } else if is_barred {
            return Some((Verdict::Deny, unclear()));
        } else if let Some(rule) = policy.restriction(may_match) {
            let why = doubt.unwrap_or("is not all known before it runs");
            let why = format!("{why}, and may match the rule {rule}");
            return Some((Verdict::Ask, Cause::MayBeRestricted(why)));
        }
        Some(match allowance {
            _ if part.is_inner => return None,
            Some(rule) => by_rule(rule),
            None if part.nature == Nature::Reads => (Verdict::Allow, Cause::OnlyReads),
            None if self.is_sandboxed => (Verdict::Allow, Cause::Sandboxed),
            None if policy.bypasses() => self.judge.by_mode(),
            None => (Verdict::Ask, unclear()),
        })
    }

    /// Whether it is worth finding out what is read, or edited. In bypass only rules make it so.
    pub fn minds(&self, usage: Usage) -> bool {
        !self.policy.bypasses() || self.has_restriction(usage)
    }

    pub fn has_restriction(&self, usage: Usage) -> bool {
        self.policy
            .restriction(|rule| rule.usage() == Some(usage) || rule.usage() == Some(Usage::Read))
            .is_some()
    }

    /// Asks, and offers a rule for this very command.
    pub fn ask_exactly(&mut self, part: &Part, why: &str) {
        self.ask(part, why);
        self.judge.suggest(suggest::for_just(part));
    }

    pub fn ask(&mut self, part: &Part, why: &str) {
        self.judge.note(&part.text, (Verdict::Ask, Cause::MayBeRestricted(why.into())));
    }
}

fn on_commands(applies: impl Fn(&CommandPattern) -> bool) -> impl Fn(&Rule) -> bool {
    move |rule| rule.commands().is_some_and(&applies)
}
