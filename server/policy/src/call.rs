//! What is judged.

use std::path::PathBuf;

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// Such as `Bash` or `mcp__server__tool`.
    pub tool: String,
    /// The arguments, for rules such as `Agent(name)` and `Tool(parameter:value)`.
    pub input: Value,
    pub effects: Vec<Effect>,
}

/// Something that a tool call is about to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// A file, or a folder that is searched behind the [`Screen`](crate::Screen).
    Read(Target),
    Write(Target),
    Run(Command),
    /// A host's name or address.
    Reach(String),
    /// A query goes to a search service.
    Search,
    /// Whatever a tool from outside does.
    Unknown,
}

/// Both paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// With links resolved.
    pub real: PathBuf,
    /// As it was written, with only `~`, `.` and `..` worked out.
    pub named: PathBuf,
}

impl From<PathBuf> for Target {
    fn from(real: PathBuf) -> Self {
        Self { named: real.clone(), real }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub text: String,
    /// Where it starts.
    pub folder: PathBuf,
    /// The model asks to run it outside the sandbox.
    pub leaves_sandbox: bool,
}
