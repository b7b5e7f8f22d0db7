//! The command that starts such an agent, as its definition names it.

use std::path::PathBuf;

use serde_json::Value;

use crate::skills::fields::{Fault, Fields};
use crate::skills::{Variables, with_variables};

#[derive(Clone)]
pub struct Command {
    pub(super) line: String,
    pub(super) cwd: Option<PathBuf>,
}

impl Command {
    pub fn read(fields: &Fields, variables: &Variables) -> Result<Option<Self>, Fault> {
        let fill = |text: &str| with_variables(text, variables);
        let word = |word: &Value| match word {
            Value::String(text) => Some(for_shell(&fill(text))),
            Value::Number(_) | Value::Bool(_) => Some(word.to_string()),
            _ => None,
        };
        let line = match fields.values.get("command") {
            None => return Ok(None),
            Some(Value::Array(words)) => {
                words.iter().map(word).collect::<Option<Vec<_>>>().map(|words| words.join(" "))
            }
            Some(_) => fields.values.text("command").map(|line| fill(&line)),
        };
        let line = line
            .filter(|line| !line.is_empty())
            .ok_or_else(|| fields.fault("command", "expected a line or a list of words"))?;
        match fields.values.text("cwd").map(|cwd| PathBuf::from(fill(&cwd))) {
            Some(cwd) if cwd.is_relative() => Err(fields.fault("cwd", "it must be absolute")),
            cwd => Ok(Some(Self { line, cwd })),
        }
    }
}

fn for_shell(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:@,+".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
