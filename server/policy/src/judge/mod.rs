//! Weighs what a call does against the rules and the mode.

mod access;
mod change;
mod command;
mod confinement;
mod file;
mod git;
mod sandbox;
mod suggest;

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::path::Path;

use crate::host::{canonical, is_private_host};
use crate::{Call, Cause, Effect, Finding, Judgement, Mode, Policy, Rule, Surroundings, Verdict};

type Decision = (Verdict, Cause);

/// The judgement of one call, while it is being made.
struct Judge<'a> {
    policy: &'a Policy,
    /// The allow rule for the call as a whole.
    whole: Option<&'a Rule>,
    judgement: Judgement,
    noted: HashSet<(String, Verdict, Discriminant<Cause>)>,
}

pub fn call(policy: &Policy, call: &Call, surroundings: &dyn Surroundings) -> Judgement {
    let mut judgement = Judge::run(policy, call, surroundings);
    if judgement.verdict() != Verdict::Ask
        || !suggest::would_do(policy, &judgement, call, surroundings)
    {
        judgement.suggestions.clear();
    }
    judgement
}

pub fn may_read(policy: &Policy, path: &Path) -> bool {
    Judge::new(policy, None).reading(&path.to_path_buf().into()).0 == Verdict::Allow
}

impl<'a> Judge<'a> {
    fn new(policy: &'a Policy, whole: Option<&'a Rule>) -> Self {
        Self { policy, whole, judgement: Judgement::default(), noted: HashSet::new() }
    }

    fn run(policy: &'a Policy, call: &Call, surroundings: &dyn Surroundings) -> Judgement {
        // A command is allowed part by part, and its redirections by `Edit` rules.
        let whole = policy.allowance(|rule| rule.commands().is_none() && rule.covers_call(call));
        let mut judge = Self::new(policy, whole);
        match policy.restriction(|rule| rule.covers_call(call)) {
            Some(rule) => judge.note(&call.tool, by_rule(rule)),
            None if call.effects.is_empty() => {
                judge.note(
                    &call.tool,
                    whole.map_or((Verdict::Allow, Cause::Mode(policy.mode)), by_rule),
                );
            }
            None => {}
        }
        for effect in &call.effects {
            match effect {
                Effect::Read(target) => judge.read(target),
                Effect::Write(target) => judge.write(target),
                Effect::Run(command) => judge.command(command, surroundings),
                Effect::Reach(host) => judge.reach(&canonical(host)),
                Effect::Search => judge.as_a_whole(&call.tool),
                Effect::Unknown => judge.unknown(&call.tool),
            }
        }
        judge.judgement
    }

    fn reach(&mut self, host: &str) {
        let covers = |rule: &Rule| rule.covers_host(host);
        let restriction = self.policy.restriction(covers);
        let decision = if is_private_host(host) {
            let names = |rule: &Rule| rule.names_host(host);
            let naming = self.policy.restriction(names).or(self.policy.allowance(names));
            let unnamed = (Verdict::Deny, Cause::PrivateHost(host.into()));
            match restriction {
                Some(rule) if rule.verdict() == Verdict::Deny || naming.is_some() => by_rule(rule),
                _ => naming.map_or(unnamed, by_rule),
            }
        } else {
            let rule = restriction.or(self.policy.allowance(covers)).or(self.whole);
            rule.map_or(self.by_mode(), by_rule)
        };
        self.suggest_if(&decision, || format!("WebFetch(domain:{})", host.replace('*', "\\*")));
        self.note(host, decision);
    }

    fn unknown(&mut self, tool: &str) {
        match self.policy.mode {
            Mode::Plan => self.note(tool, (Verdict::Deny, Cause::Mode(Mode::Plan))),
            _ => self.as_a_whole(tool),
        }
    }

    fn as_a_whole(&mut self, tool: &str) {
        let decision = self.whole.map_or(self.by_mode(), by_rule);
        self.suggest_if(&decision, || tool.into());
        self.note(tool, decision);
    }

    fn by_mode(&self) -> Decision {
        let verdict = if self.policy.bypasses() { Verdict::Allow } else { Verdict::Ask };
        (verdict, Cause::Mode(self.policy.mode))
    }

    fn note(&mut self, subject: &str, (verdict, cause): Decision) {
        if self.noted.insert((subject.into(), verdict, discriminant(&cause))) {
            self.judgement.findings.push(Finding { subject: subject.into(), verdict, cause });
        }
    }

    fn suggest_if(&mut self, decision: &Decision, rule: impl FnOnce() -> String) {
        if decision.0 == Verdict::Ask {
            self.suggest(rule());
        }
    }

    fn suggest(&mut self, rule: impl Into<Option<String>>) {
        let suggestions = &mut self.judgement.suggestions;
        let is_new =
            |rule: &String| suggestions.len() < suggest::MOST && !suggestions.contains(rule);
        suggestions.extend(rule.into().filter(is_new));
    }
}

fn by_rule(rule: &Rule) -> Decision {
    (rule.verdict(), Cause::Rule(rule.clone()))
}
