//! Skills and commands: instructions in Markdown files, which the person calls by `/name` and the
//! model by the `Skill` tool.
//!
//! [`folders`] says where they are, [`definition`] reads one, [`listing`] tells the model of them,
//! and [`invoke`] uses one.

mod arguments;
pub(crate) mod command;
pub(crate) mod definition;
mod expansion;
pub(crate) mod fields;
pub(crate) mod folders;
pub(crate) mod invoke;
pub(crate) mod library;
pub(crate) mod listing;
pub(crate) mod powers;
mod state;
mod template;
mod usage;

use std::path::{Path, PathBuf};

pub(crate) use state::State;

/// Names and values, for `${NAME}`.
pub type Variables = Vec<(String, String)>;

/// An installed plugin. Its hooks and servers are among the other settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Plugin {
    pub name: String,
    pub folder: PathBuf,
    /// Outlives updates.
    pub data: PathBuf,
    /// Skills and commands, each with its name inside the plugin.
    pub skills: Vec<(String, PathBuf)>,
    pub agents: Vec<PathBuf>,
}

impl Plugin {
    pub fn variables(&self) -> Variables {
        [variable("PLUGIN_ROOT", &self.folder), variable("PLUGIN_DATA", &self.data)].concat()
    }
}

/// What a skill would grant and run, a line for each. An error has the file and the line.
pub fn inspect(file: &Path, text: &str) -> Result<Vec<String>, String> {
    let place =
        folders::Place { name: String::new(), file: file.into(), home: folders::Home::User };
    let text = tandem_text::with_only_line_feeds(text);
    let skill = definition::Skill::parse(place, &text, Variables::new(), Path::new("/"))
        .map_err(|fault| format!("{}:{fault}", file.display()))?;
    let commands = skill.commands().map(|command| format!("run {}", command.replace('\n', " ⏎ ")));
    Ok(skill.powers.grants().into_iter().chain(commands).collect())
}

/// Fills in each `${NAME}` that is known.
pub fn with_variables(text: &str, variables: &Variables) -> String {
    let fill = |text: String, (name, value): &(String, String)| {
        text.replace(&format!("${{{name}}}"), value)
    };
    variables.iter().fold(text.to_owned(), fill)
}

/// Under Claude Code's name and under ours.
fn variable(name: &str, value: impl AsRef<Path>) -> Variables {
    let value = value.as_ref().to_string_lossy();
    ["CLAUDE", "TANDEM"].map(|maker| (format!("{maker}_{name}"), value.to_string())).into()
}
