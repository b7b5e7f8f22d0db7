//! What is decided about a call, and why.

use std::fmt;
use std::path::PathBuf;

use crate::{Mode, Rule};

/// From the weakest to the one that wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    /// One for each effect, each part of a command and each file of note that a part touches.
    pub findings: Vec<Finding>,
    /// The sandbox for the command, if it runs unasked.
    pub confinement: Option<Confinement>,
    /// The sandbox for the command, if it runs after an approval.
    pub confinement_if_approved: Option<Confinement>,
    /// Allow rules that together would let calls like this one run unasked. Empty if none would.
    pub suggestions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// A part of a command, a path from the project's first folder, a host or a tool.
    pub subject: String,
    pub verdict: Verdict,
    pub cause: Cause,
}

/// Displayed as words that follow the subject and a colon, for the person and the model alike.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    Rule(Rule),
    /// What this mode does with such an effect when no rule speaks of it.
    Mode(Mode),
    OnlyReads,
    Sandboxed,
    OutsideProject,
    Protected,
    Secret,
    /// This host is inside the machine or its network, and no rule names it.
    PrivateHost(String),
    LeavesSandbox,
    /// The sandbox is enabled, but cannot be used for this reason.
    NoSandbox(String),
    /// Git would run a program that the untrusted folder names.
    Untrusted,
    /// What about the command cannot be followed.
    NotUnderstood(String),
    /// The same, where that may hide what a rule restricts, or a secret.
    MayBeRestricted(String),
}

/// A sandbox has no network, and can write only to a temporary folder and to `writable`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Confinement {
    pub writable: Vec<PathBuf>,
    /// What it is to read, should that lie in a place that the sandbox replaces, such as `/tmp`.
    pub readable: Vec<PathBuf>,
    /// Files and folders inside `writable` that stay as they are. They need not exist.
    pub read_only: Vec<PathBuf>,
    /// Existing files and folders that cannot be read.
    pub hidden: Vec<PathBuf>,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Allow)
    }

    /// The findings that have the call's own verdict.
    pub fn deciding(&self) -> impl Iterator<Item = &Finding> {
        let verdict = self.verdict();
        self.findings.iter().filter(move |finding| finding.verdict == verdict)
    }
}

impl Cause {
    /// Whether this is not for auto mode's model to decide.
    pub fn needs_person(&self) -> bool {
        matches!(
            self,
            Self::Rule(_)
                | Self::Protected
                | Self::Secret
                | Self::LeavesSandbox
                | Self::Untrusted
                | Self::MayBeRestricted(_)
        )
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(rule) => {
                let list = match rule.verdict() {
                    Verdict::Allow => "allow",
                    Verdict::Ask => "ask",
                    Verdict::Deny => "deny",
                };
                write!(f, "matches the {list} rule {rule} ({})", rule.source())
            }
            Self::Mode(Mode::Plan) => {
                f.write_str("plan mode only reads the project and writes the plan")
            }
            Self::Mode(Mode::BypassPermissions) => {
                f.write_str("no rule restricts it in bypassPermissions mode")
            }
            Self::Mode(mode) => write!(f, "no rule covers it, so {mode} mode decides"),
            Self::OnlyReads => f.write_str("only reads"),
            Self::Sandboxed => f.write_str("runs in the sandbox"),
            Self::OutsideProject => f.write_str("is outside the project"),
            Self::Protected => f.write_str("is protected, since it can decide what runs later"),
            Self::Secret => f.write_str("is likely to hold a secret"),
            Self::PrivateHost(host) => {
                write!(f, "is local or private, so it needs the allow rule WebFetch(domain:{host})")
            }
            Self::LeavesSandbox => f.write_str("would run outside the sandbox"),
            Self::NoSandbox(why) => write!(f, "cannot be sandboxed: {why}"),
            Self::Untrusted => {
                f.write_str("git may run a program that this untrusted folder names")
            }
            Self::NotUnderstood(what) | Self::MayBeRestricted(what) => f.write_str(what),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.cause)
    }
}
