//! What the model has been told of its standing orders, so that nothing is said twice and what a
//! compaction or a rewind takes away is said again.

use serde::{Deserialize, Serialize};
use tandem_model::Model;

use super::{GivenText, PromptLanguage, PromptProfile, PromptSettings};
use crate::conversation::History;
use crate::session::Session;

const LARGEST_LEAN_WINDOW: u64 = 32_768;

/// What a prefix or a note has said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manner: Option<Manner>,
    pub files: Vec<Known>,
    pub skills: crate::skills::listing::Listed,
    /// The list of MCP servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub servers: Option<String>,
}

/// The choices that no note can change. If they do, it takes a new prefix.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Basis {
    pub is_lean: bool,
    pub language: PromptLanguage,
    pub replacement: Option<GivenText>,
    pub addition: Option<GivenText>,
    /// The name of the agent whose prompt and tools it has.
    pub role: Option<String>,
}

/// How replies are to be written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manner {
    pub style: Option<String>,
    pub language: Option<String>,
}

/// An instruction file that the model has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// With links resolved.
    pub file: String,
    /// Of the text.
    pub digest: u64,
    /// What it is about: a folder with its slash, some globs, or, if empty, everything.
    pub scope: String,
}

impl Basis {
    pub(crate) fn of(settings: &PromptSettings, session: &Session, model: &dyn Model) -> Self {
        Self {
            is_lean: match settings.profile {
                PromptProfile::Auto => model.profile().context_window <= LARGEST_LEAN_WINDOW,
                chosen => chosen == PromptProfile::Lean,
            },
            language: settings.language,
            replacement: settings.replacement.clone(),
            addition: settings.addition.clone(),
            role: session.role().map(|role| role.name().to_owned()),
        }
    }
}

impl Known {
    /// The same words about another folder are news.
    pub fn covers(&self, other: &Self) -> bool {
        let is_folder = self.scope.is_empty() || self.scope.ends_with('/');
        (self.file == other.file || self.digest == other.digest)
            && (self.scope == other.scope || (is_folder && other.scope.starts_with(&self.scope)))
    }
}

/// The oldest first.
pub(crate) fn all(history: &History) -> impl Iterator<Item = &Briefing> {
    let first = history.prefix.iter().map(|prefix| &prefix.briefing);
    first.chain(history.briefings.iter().map(|(_, briefing)| briefing))
}
