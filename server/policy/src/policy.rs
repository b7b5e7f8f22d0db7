//! The settings that decide, and the questions that can be put to them.

use std::path::{Path, PathBuf};

use crate::rule::Usage;
use crate::sensitive::{protected, secret};
use crate::{Call, Cause, Effect, Judgement, Mode, Rule, Screen, Surroundings, Verdict, judge};

/// What "Always allow" suggests for ordinary edits inside the project.
pub const PROJECT_EDITS: &str = "Edit(./**)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match {
    No,
    /// The command cannot be understood well enough to tell.
    Perhaps,
    Yes,
}

#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub mode: Mode,
    /// The project's folders, then additional directories. Relative rules apply under each.
    pub roots: Vec<PathBuf>,
    /// In a worktree, which is then the first root: the project, which may be read but not changed.
    pub off_limits: Option<PathBuf>,
    /// Worktrees, each with the folder that it copies. What restricts a file restricts its copies.
    pub copies: Vec<(PathBuf, PathBuf)>,
    pub home: PathBuf,
    pub rules: Vec<Rule>,
    /// Tandem's own files that may be read unasked, such as long command output.
    pub readable: Vec<PathBuf>,
    /// Beyond the well-known names: real paths of settings files and folders in use.
    pub protected: Vec<PathBuf>,
    /// Files and folders that count as secrets beyond the well-known names.
    pub secrets: Vec<PathBuf>,
    /// Always readable; writable unasked in plan mode, where nothing else is.
    pub plan_file: Option<PathBuf>,
    /// The edit tools may write the Markdown files in this folder unasked.
    pub memory: Option<PathBuf>,
    /// The setting `sandbox.enabled`.
    pub sandboxes_all: bool,
    /// More folders that sandboxed commands may write to (`sandbox.filesystem.allowWrite`).
    pub sandbox_writable: Vec<PathBuf>,
}

impl Policy {
    /// Uses `surroundings` only for [`Effect::Run`]. In `dontAsk` and `auto` the verdict is still
    /// Ask: the agent turns that into a denial, or puts it to the small model.
    pub fn judge(&self, call: &Call, surroundings: &dyn Surroundings) -> Judgement {
        judge::call(self, call, surroundings)
    }

    /// As a `Read` of this real path would be judged.
    pub fn may_read(&self, path: &Path) -> bool {
        judge::may_read(self, path)
    }

    pub fn screen(&self) -> Screen {
        Screen::new(self, Usage::Read)
    }

    /// False if a rule denies the tool outright.
    pub fn offers(&self, tool: &str) -> bool {
        !self.rules.iter().any(|rule| rule.verdict() == Verdict::Deny && rule.covers_tool(tool))
    }

    /// For a hook's `if`: whether any part of the call matches, as for a deny rule.
    pub fn matches(&self, rule: &Rule, call: &Call, surroundings: &dyn Surroundings) -> Match {
        let Ok(denial) = Rule::parse(&rule.to_string(), Verdict::Deny, rule.source().clone())
        else {
            return Match::No;
        };
        // A denial of reading stops writes too, but a hook about reading is not about them.
        let writes = call.effects.iter().any(|effect| matches!(effect, Effect::Write(_)));
        if writes && denial.usage() == Some(Usage::Read) {
            return Match::No;
        }
        let (roots, home) = (self.roots.clone(), self.home.clone());
        let alone = Self {
            mode: Mode::BypassPermissions,
            roots,
            home,
            rules: vec![denial],
            ..Self::default()
        };
        let mut judgement = alone.judge(call, surroundings);
        judgement.findings.retain(|finding| !matches!(finding.cause, Cause::PrivateHost(_)));
        match judgement.verdict() {
            Verdict::Allow => Match::No,
            Verdict::Ask => Match::Perhaps,
            Verdict::Deny => Match::Yes,
        }
    }

    /// The strictest deny or ask rule that applies, and of those the highest in rank.
    pub(crate) fn restriction(&self, applies: impl Fn(&Rule) -> bool) -> Option<&Rule> {
        let rules = self.rules.iter().rev().filter(|rule| rule.restricts() && applies(rule));
        rules.max_by_key(|rule| (rule.verdict(), rule.source().rank))
    }

    pub(crate) fn allowance(&self, applies: impl Fn(&Rule) -> bool) -> Option<&Rule> {
        let rules = self.rules.iter().rev().filter(|rule| !rule.restricts() && applies(rule));
        rules.max_by_key(|rule| rule.source().rank)
    }

    /// What may not be read may not be edited either.
    pub(crate) fn path_restriction(&self, usage: Usage, path: &Path) -> Option<&Rule> {
        let original = self.original(path);
        self.restriction(|rule| {
            let covers = |path: &Path| rule.covers_path(path, self);
            let bars_all = rule.usage() == Some(Usage::Read) && rule.verdict() == Verdict::Deny;
            (bars_all || rule.usage() == Some(usage))
                && (covers(path) || original.as_deref().is_some_and(covers))
        })
    }

    fn original(&self, path: &Path) -> Option<PathBuf> {
        self.copies.iter().find_map(|(copy, of)| Some(of.join(path.strip_prefix(copy).ok()?)))
    }

    /// Whether it is a likely secret that no allow rule names.
    pub(crate) fn keeps_secret(&self, path: &Path) -> bool {
        self.is_secret(path) && !self.names(Usage::Read, path, |path| self.is_secret(path))
    }

    pub(crate) fn is_secret(&self, path: &Path) -> bool {
        let is_listed = |path: &Path| self.secrets.iter().any(|secret| path.starts_with(secret));
        secret::is_secret(path)
            || is_listed(path)
            || self.original(path).is_some_and(|path| is_listed(&path))
    }

    /// Whether it is a protected path that no allow rule names.
    pub(crate) fn protects(&self, path: &Path) -> bool {
        let is_protected = |path: &Path| {
            let inside = self.roots.iter().filter_map(|root| path.strip_prefix(root).ok());
            protected::is_protected(
                inside.min_by_key(|inside| inside.as_os_str().len()).unwrap_or(path),
            ) || self.protected.iter().any(|own| starts_in_any_case(path, own))
        };
        is_protected(path) && !self.names(Usage::Edit, path, is_protected)
    }

    /// Whether an allow rule covers the path, and itself spells out something of that kind.
    fn names(&self, usage: Usage, path: &Path, is_of_kind: impl Fn(&Path) -> bool) -> bool {
        let spells = |spelled: &PathBuf| is_of_kind(spelled) || is_of_kind(&spelled.join("_"));
        let names = |rule: &Rule| {
            rule.usage() == Some(usage)
                && rule.covers_path(path, self)
                && rule.paths().is_some_and(|pattern| pattern.spelled(self).iter().any(spells))
        };
        self.allowance(names).is_some()
    }

    pub(crate) fn in_project(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    pub(crate) fn bypasses(&self) -> bool {
        self.mode == Mode::BypassPermissions
    }
}

fn starts_in_any_case(path: &Path, start: &Path) -> bool {
    let mut names = path.iter();
    start.iter().all(|own| names.next().is_some_and(|name| name.eq_ignore_ascii_case(own)))
}
