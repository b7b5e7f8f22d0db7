//! Which rules count. Any source may restrict, but not every one may allow.

use tandem_agent::Settings;
use tandem_policy::{Rank, Verdict};

use super::intake::Intake;
use super::origin::Origin;
use crate::trust::Entry;

impl Intake<'_, '_> {
    pub fn rules(&mut self, all: &mut Settings) {
        let may_allow = !all.has_only_managed_rules || self.origin.source.rank == Rank::Managed;
        for rule in &self.parsed.rules {
            let entry = allow_entry(self.origin, &rule.to_string());
            if rule.verdict() != Verdict::Allow || (may_allow && self.admit(entry)) {
                all.rules.push(rule.clone());
            }
        }
    }
}

pub fn allow_entry(origin: &Origin, rule: &str) -> Entry {
    Entry::new(origin.file().unwrap_or(&origin.source.anchor), format!("allow {rule}"))
}
