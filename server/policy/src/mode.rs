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
    #[default]
    Default,
    AcceptEdits,
    BypassPermissions,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Default, Self::AcceptEdits, Self::BypassPermissions];

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Default => "ask before edits and commands",
            Self::AcceptEdits => "edit at once and review afterwards; ask before commands",
            Self::BypassPermissions => "never ask",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::AcceptEdits => "acceptEdits",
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
