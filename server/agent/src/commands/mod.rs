//! Slash commands. They are prompts, so every front end has all of them.

mod catalog;
mod changes;
mod choices;
mod conversations;
mod run;
mod status;

use crate::Level;
use crate::prompt::templates;
use crate::services::Services;
pub(crate) use catalog::names;
pub(crate) use choices::arguments;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// It waits for nothing.
    AtOnce,
    BesideTurn,
    AfterTurn,
}

pub(crate) struct Command {
    name: String,
    argument: String,
    pub timing: Timing,
}

impl Command {
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name
    }

    /// It starts no turn, and waits for no model or MCP server.
    pub fn is_brief(&self) -> bool {
        match self.name.as_str() {
            "plan" | "goal" | "init" | "skills" | "compact" | "mcp" => false,
            "memory" => !self.argument.starts_with("consolidate"),
            name => catalog::knows(name),
        }
    }
}

/// What follows a command.
pub(crate) enum Then {
    Say(String),
    /// These words of the person's go to the model.
    Prompt(String),
    /// The same, with a note from Tandem.
    Instruct {
        text: String,
        note: String,
    },
}

/// A text that starts with a path, such as `/etc/hosts is wrong`, is a prompt. So is a template.
pub(crate) fn parse(text: &str) -> Option<Command> {
    let line = text.trim().strip_prefix('/').filter(|_| templates::find(text).is_none())?;
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    let name = catalog::usual_name(name);
    let timing = catalog::timing(name);
    is_name.then(|| Command { name: name.to_owned(), argument: argument.trim().to_owned(), timing })
}

pub(crate) fn report(services: &Services, outcome: Result<String, String>) {
    match outcome {
        Ok(text) => services.events.notice(Level::Info, text),
        Err(text) => services.events.notice(Level::Error, text),
    }
}
