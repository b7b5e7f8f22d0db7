//! Where a rule comes from.

use std::fmt;
use std::path::PathBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    User,
    Project,
    Local,
    Skill,
    Conversation,
    CommandLine,
    Managed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub rank: Rank,
    pub file: Option<PathBuf>,
    /// Where `/p` starts.
    pub anchor: PathBuf,
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Skill => "skill",
            Self::Conversation => "conversation",
            Self::CommandLine => "command line",
            Self::Managed => "managed",
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => file.display().fmt(f),
            None => self.rank.fmt(f),
        }
    }
}
