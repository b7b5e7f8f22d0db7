//! The options that replace or extend the system prompt.

use clap::Args;
use clap::ValueHint::FilePath;
use serde_json::Value;
use tandem_text::Stored;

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
    pub fn add_to(self, settings: &mut Value) {
        settings["systemPrompt"] = self.system_prompt.or(self.system_prompt_file).into();
        settings["appendSystemPrompt"] =
            self.append_system_prompt.or(self.append_system_prompt_file).into();
    }
}

/// Once and at the start, so that a pipe works too.
fn read(path: &str) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    Ok(Stored::decode(bytes).map_err(|error| error.to_string())?.text().replace("\r\n", "\n"))
}
