//! The settings that shape what the model is told.
//!
//! Any project can add to the prompt through `AGENTS.md`, so only what changes Tandem's own part
//! of it waits for trust.

use std::path::PathBuf;

use tandem_agent::{GivenText, PromptSettings};
use tandem_policy::Rank;

use super::intake::{By, Intake};
use super::origin::{Origin, real};
use crate::resolve;

impl Intake<'_, '_> {
    pub(super) fn prompt(&mut self, all: &mut PromptSettings) {
        let layer = &self.parsed.layer;
        self.set(&mut all.reply_language, "language", &layer.language, |_| By::Anyone);
        self.set(&mut all.language, "promptLanguage", &layer.prompt_language, |_| By::Anyone);
        self.set(&mut all.style, "outputStyle", &layer.output_style, |_| By::Anyone);
        self.set(&mut all.profile, "profile", &layer.profile, |_| By::Trusted);
        all.excludes.extend(layer.claude_md_excludes.iter().cloned());

        let (text, file) = (&layer.system_prompt, &layer.system_prompt_file);
        self.given(&mut all.replacement, "systemPrompt", text, file);
        let (text, file) = (&layer.append_system_prompt, &layer.append_system_prompt_file);
        self.given(&mut all.addition, "appendSystemPrompt", text, file);
    }

    fn given(
        &mut self,
        slot: &mut Option<GivenText>,
        key: &str,
        text: &Option<String>,
        file: &Option<PathBuf>,
    ) {
        let file_key = format!("{key}File");
        let Some(path) = file.as_ref().filter(|_| text.is_none()) else {
            if file.is_some() {
                self.warn(&file_key, &format!("it is ignored, as {key} is given too"));
            }
            return self.set(slot, key, &text.clone().map(GivenText::Text), |_| By::Trusted);
        };
        let path = resolve(&self.origin.source.anchor, path).unwrap_or_else(|_| path.clone());
        let (path, is_projects) = (path.to_string_lossy().into(), self.origin.is_projects());
        self.set(slot, &file_key, &Some(GivenText::File { path, is_projects }), |_| By::Trusted);
    }
}

/// The folders of the user's and the managed settings files.
pub fn own_folders<'a>(origins: impl Iterator<Item = &'a Origin>) -> Vec<(Rank, PathBuf)> {
    let folder = |origin: &Origin| Some((origin.source.rank, real(origin.file()?.parent()?)));
    let mut folders: Vec<_> =
        origins.filter(|o| !o.is_projects() && !o.is_plugin_index()).filter_map(folder).collect();
    folders.dedup();
    folders
}
