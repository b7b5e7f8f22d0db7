//! The options that replace or extend the system prompt.

use clap::Args;
use clap::ValueHint::FilePath;
use serde_json::{Value, json};

#[derive(Args)]
pub struct SystemPrompt {
    /// Use this in place of Tandem's system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    system_prompt: Option<String>,
    /// Use this file in place of Tandem's system prompt
    #[arg(long, value_name = "FILE", value_hint = FilePath, value_parser = read)]
    #[arg(conflicts_with = "system_prompt")]
    system_prompt_file: Option<String>,
    /// Add this to the system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    append_system_prompt: Option<String>,
    /// Add this file to the system prompt
    #[arg(long, value_name = "FILE", value_hint = FilePath, value_parser = read)]
    #[arg(conflicts_with = "append_system_prompt")]
    append_system_prompt_file: Option<String>,
}

impl SystemPrompt {
    pub fn add_to(&self, settings: &mut Value) {
        settings["systemPrompt"] =
            json!(self.system_prompt.as_ref().or(self.system_prompt_file.as_ref()));
        settings["appendSystemPrompt"] =
            json!(self.append_system_prompt.as_ref().or(self.append_system_prompt_file.as_ref()));
    }
}

/// Once and at the start, so that a pipe works too.
fn read(path: &str) -> anyhow::Result<String> {
    Ok(super::read_text(std::fs::File::open(path)?)?.replace("\r\n", "\n"))
}
