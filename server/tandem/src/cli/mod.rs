//! The subcommands that a person or a script runs: `run`, and those that set Tandem up.

mod ask;
pub mod completions;
mod display;
pub mod doctor;
mod json;
pub mod mcp;
pub mod models;
mod options;
pub mod plugin;
mod run;
mod summary;
mod system_prompt;

use std::io::{self, Read, Write};
use std::sync::Arc;

use anyhow::Context;
use serde_json::Value;
use tandem_agent::{Limits, Prompt};
use tandem_host::settings::Chosen;
use tandem_host::{Places, Stance};
use tandem_text::Stored;

use crate::wiring::Parts;
pub use options::Options;
pub use run::run;

const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// The working directory as the project, with the settings that the options give.
fn parts(values: Value, is_trusted: bool) -> anyhow::Result<Parts> {
    Ok(Parts {
        places: Places::find()?,
        roots: vec![std::env::current_dir().context("the working directory")?],
        chosen: Chosen { source: "command line", values },
        limits: Limits::default(),
        stance: if is_trusted { Stance::TrustsRun } else { Stance::Neutral },
        processes: Arc::default(),
        editor: None,
        plugin: None,
        starts_at_once: false,
    })
}

/// A reader that has seen enough, as `head` has, is no failure.
pub fn print_line(text: &str) -> anyhow::Result<()> {
    match writeln!(anstream::stdout(), "{}", text.trim_end_matches('\n')) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

/// Text for the model, in any encoding. It may come from a pipe that never ends.
fn read_text(source: impl Read) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let size = source.take(Prompt::LARGEST as u64 + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(size <= Prompt::LARGEST, "it is larger than {} MiB", Prompt::LARGEST >> 20);
    Ok(Stored::decode(bytes)?.text().to_owned())
}
