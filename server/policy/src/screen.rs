//! Which files a search passes over.

use std::path::Path;
use std::sync::Arc;

use crate::rule::Usage;
use crate::{Policy, Rule, Verdict};

/// The files that stay out of searches and automatic context: those under a Read deny or ask rule,
/// and likely secrets that no allow rule names. The same in every mode.
#[derive(Debug, Clone, Default)]
pub struct Screen {
    policy: Arc<Policy>,
    /// Instead picks out what rules keep from being edited, to find that under a folder.
    edits: bool,
}

impl Screen {
    pub(crate) fn new(policy: &Policy, usage: Usage) -> Self {
        let rules = policy.rules.iter().filter(|rule| rule.usage().is_some()).cloned().collect();
        let (roots, home) = (policy.roots.clone(), policy.home.clone());
        let (secrets, copies) = (policy.secrets.clone(), policy.copies.clone());
        let policy = Arc::new(Policy { roots, home, rules, secrets, copies, ..Policy::default() });
        Self { policy, edits: usage == Usage::Edit }
    }

    /// Secrets are known by name alone, so ask [`Self::denies`] whether to enter a folder:
    /// one called `.env` is no secret.
    pub fn hides(&self, path: &Path) -> bool {
        if self.edits {
            return self.policy.path_restriction(Usage::Edit, path).is_some();
        }
        self.policy.keeps_secret(path) || self.policy.path_restriction(Usage::Read, path).is_some()
    }

    /// Only by a deny rule.
    pub fn denies(&self, path: &Path) -> bool {
        self.policy.path_restriction(Usage::Read, path).map(Rule::verdict) == Some(Verdict::Deny)
    }
}
