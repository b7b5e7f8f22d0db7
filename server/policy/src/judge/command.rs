//! A command, part by part.

use super::{Judge, by_rule};
use crate::rule::CommandPattern;
use crate::{Cause, Command, Mode, Rule, Surroundings, Verdict, shell};

impl Judge<'_> {
    pub(super) fn command(&mut self, command: &Command, _: &dyn Surroundings) {
        let policy = self.policy;
        let parts = shell::split(&command.text);
        for part in parts.clone().unwrap_or_else(|| vec![command.text.clone()]) {
            let covers =
                |rule: &Rule| rule.commands().is_some_and(|pattern| pattern.matches(&part));
            let decision = match policy
                .restriction(covers)
                .or(policy.allowance(covers).filter(|_| parts.is_some()))
            {
                _ if policy.mode == Mode::Plan => (Verdict::Deny, Cause::Mode(Mode::Plan)),
                Some(rule) => by_rule(rule),
                None => self.by_mode(),
            };
            self.suggest_if(&decision, || format!("Bash({})", CommandPattern::escape(&part)));
            self.note(&part, decision);
        }
    }
}
