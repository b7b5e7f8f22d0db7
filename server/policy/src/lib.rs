//! Decides whether a tool's effects are allowed or must be asked about.
//!
//! Pure: no I/O, and no other Tandem crate. Paths arrive absolute, with links resolved.

mod mode;

use std::path::{Path, PathBuf};

pub use mode::Mode;

/// Writing these changes what git or an agent runs later, so it is more than an edit.
const PROTECTED: [&str; 4] = [".git", ".tandem", ".claude", ".mcp.json"];

/// Something that a tool call is about to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Read(PathBuf),
    Write(PathBuf),
    Run(String),
}

/// What "Always allow" adds for the rest of a conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Grant {
    ReadUnder(PathBuf),
    /// The same as switching to [`Mode::AcceptEdits`].
    EditsInProject,
    Exactly(Effect),
}

#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub mode: Mode,
    /// The project's folders.
    pub roots: Vec<PathBuf>,
    pub grants: Vec<Grant>,
}

impl Policy {
    pub fn allows(&self, effect: &Effect) -> bool {
        let by_mode = match effect {
            _ if self.mode == Mode::BypassPermissions => true,
            Effect::Read(path) => self.in_project(path),
            Effect::Write(path) => self.mode == Mode::AcceptEdits && self.is_ordinary(path),
            Effect::Run(_) => false,
        };
        by_mode || self.grants.iter().any(|grant| grant.covers(effect))
    }

    /// The grant to offer so that effects like this one stop asking.
    pub fn suggest(&self, effect: &Effect) -> Grant {
        match effect {
            Effect::Read(path) => Grant::ReadUnder(path.clone()),
            Effect::Write(path) if self.is_ordinary(path) => Grant::EditsInProject,
            _ => Grant::Exactly(effect.clone()),
        }
    }

    pub fn grant(&mut self, grant: Grant) {
        match grant {
            Grant::EditsInProject => self.mode = self.mode.max(Mode::AcceptEdits),
            _ => self.grants.push(grant),
        }
    }

    fn in_project(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    fn is_ordinary(&self, path: &Path) -> bool {
        let protected = |inside: &Path| {
            inside.iter().any(|name| PROTECTED.iter().any(|p| name.eq_ignore_ascii_case(p)))
        };
        self.roots.iter().any(|root| path.strip_prefix(root).is_ok_and(|inside| !protected(inside)))
    }
}

impl Grant {
    fn covers(&self, effect: &Effect) -> bool {
        match (self, effect) {
            (Self::ReadUnder(folder), Effect::Read(path)) => path.starts_with(folder),
            (Self::Exactly(Effect::Write(granted)), Effect::Read(path)) => granted == path,
            (Self::Exactly(granted), _) => granted == effect,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(mode: Mode) -> Policy {
        Policy { mode, roots: vec!["/app".into(), "/lib".into()], grants: Vec::new() }
    }

    #[test]
    fn each_mode_allows_more_than_the_one_before() {
        let least_mode = [
            (Effect::Read("/app/a".into()), Mode::Default),
            (Effect::Read("/lib/.git/config".into()), Mode::Default),
            (Effect::Write("/lib/a".into()), Mode::AcceptEdits),
            (Effect::Read("/application/a".into()), Mode::BypassPermissions),
            (Effect::Write("/etc/a".into()), Mode::BypassPermissions),
            (Effect::Write("/app/sub/.git/hooks/pre-commit".into()), Mode::BypassPermissions),
            (Effect::Write("/app/.Tandem/settings.json".into()), Mode::BypassPermissions),
            (Effect::Run("ls".into()), Mode::BypassPermissions),
        ];
        for (effect, least) in least_mode {
            for mode in Mode::ALL {
                assert_eq!(policy(mode).allows(&effect), mode >= least, "{effect:?} in {mode}");
            }
        }
    }

    #[test]
    fn a_suggested_grant_allows_its_effect_and_not_a_riskier_one() {
        let cases = [
            (Effect::Run("make".into()), Effect::Run("make; rm x".into())),
            (Effect::Write("/app/a".into()), Effect::Write("/app/.git/config".into())),
            (Effect::Write("/etc/a".into()), Effect::Write("/etc/b".into())),
            (Effect::Read("/etc/a".into()), Effect::Read("/etc/b".into())),
        ];
        for (effect, riskier) in cases {
            let mut policy = policy(Mode::Default);
            policy.grant(policy.suggest(&effect));
            assert!(policy.allows(&effect) && !policy.allows(&riskier), "{effect:?}");
        }
    }
}
