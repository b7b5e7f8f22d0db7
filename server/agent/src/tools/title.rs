//! How a call is named to the person.

use serde_json::Value;
use tandem_model::ToolCall;
use tandem_text::{printable, shorten};

use super::arguments;
use crate::ports::mcp::PREFIX;
use crate::workspace::Workspace;

/// The subject of a call, on one line.
pub fn title(call: &ToolCall, workspace: &Workspace) -> String {
    let arguments = arguments(call).unwrap_or_default();
    let text = |key: &str| arguments.get(key)?.as_str();
    let path = |key| Some(workspace.label(text(key)?.as_ref()));
    let words = ["skill", "args", "command", "pattern", "task_id", "operation", "symbol", "uri"]
        .into_iter()
        .chain(["url", "query"])
        .filter_map(text);
    let subject = Some(words.collect::<Vec<_>>().join(" ")).filter(|subject| !subject.is_empty());
    let place = ["file_path", "notebook_path", "path"].into_iter().find_map(path);
    let about =
        ["to", "subject", "team_name", "description", "prompt", "name"].into_iter().find_map(text);
    let subject = subject.or(about.filter(|_| place.is_none()).map(str::to_owned));
    let title = match (subject, place) {
        _ if call.name.starts_with(PREFIX) && !arguments.is_empty() => {
            Value::from(arguments.clone()).to_string()
        }
        (Some(subject), Some(place)) => format!("{subject} in {place}"),
        (subject, place) => subject.or(place).unwrap_or_default(),
    };
    shorten(&printable(title.trim()).replace('\n', " ⏎ "), 200)
}
