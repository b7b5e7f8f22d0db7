//! The settings that shape what the model is told.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tandem_policy::Rank;

#[derive(Debug, Clone, Default)]
pub struct PromptSettings {
    /// The user's and the managed folders, which hold instructions and styles. In rising rank.
    pub own_folders: Vec<(Rank, PathBuf)>,
    /// Globs for the absolute paths of instruction files that are not to be loaded.
    pub excludes: Vec<String>,
    /// In place of Tandem's system prompt.
    pub replacement: Option<GivenText>,
    /// After the system prompt.
    pub addition: Option<GivenText>,
    /// Of the replies, in the person's own words.
    pub reply_language: Option<String>,
    pub language: PromptLanguage,
    pub style: Option<String>,
    pub profile: PromptProfile,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum GivenText {
    Text(String),
    File { path: String, is_projects: bool },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PromptLanguage {
    #[default]
    En,
    Zh,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PromptProfile {
    #[default]
    Auto,
    Full,
    Lean,
}
