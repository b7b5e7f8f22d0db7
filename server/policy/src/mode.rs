use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much runs without asking, from least to most.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Plan,
    DontAsk,
    #[default]
    #[serde(alias = "manual")]
    Default,
    AcceptEdits,
    Auto,
    BypassPermissions,
}

impl Mode {
    /// In the order in which they are offered.
    pub const ALL: [Self; 6] = [
        Self::Default,
        Self::AcceptEdits,
        Self::Plan,
        Self::Auto,
        Self::DontAsk,
        Self::BypassPermissions,
    ];

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Plan => "only read, and write a plan for you to approve",
            Self::DontAsk => "deny whatever would ask",
            Self::Default => "ask before edits, and before commands that do more than read",
            Self::AcceptEdits => "edit at once and review afterwards; ask before commands",
            Self::Auto => "a small model lets through what you clearly asked for",
            Self::BypassPermissions => "ask only where a rule says so",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::DontAsk => "dontAsk",
            Self::Default => "default",
            Self::AcceptEdits => "acceptEdits",
            Self::Auto => "auto",
            Self::BypassPermissions => "bypassPermissions",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|mode| mode.name() == name).ok_or_else(|| {
            format!("{name} is not a mode. The modes are {}.", Self::ALL.map(Self::name).join(", "))
        })
    }
}
