//! How large a built-in tool's arguments may be. The work that they ask for grows faster than they.

use serde_json::{Map, Value};

/// These name a thing, or say how to find one.
const NAMES: [&str; 10] = [
    "file_path",
    "notebook_path",
    "path",
    "pattern",
    "glob",
    "symbol",
    "new_name",
    "query",
    "url",
    "cron",
];
const LONGEST_NAME: usize = 16_000;
/// Linux passes no more than 128 KiB to a program in one word.
const LONGEST_COMMAND: usize = 120_000;
const MOST_ITEMS: usize = 1000;

pub fn check(arguments: &Map<String, Value>) -> Result<(), String> {
    arguments.iter().try_for_each(|(key, value)| match value {
        Value::String(text) if NAMES.contains(&key.as_str()) && text.len() > LONGEST_NAME => {
            Err(format!("{key} is longer than {LONGEST_NAME} bytes."))
        }
        Value::String(text) if key == "command" && text.len() > LONGEST_COMMAND => Err(format!(
            "command is longer than {LONGEST_COMMAND} bytes. Write it to a file, and run that."
        )),
        _ if has_long_list(value) => Err(format!("{key} has more than {MOST_ITEMS} items.")),
        _ => Ok(()),
    })
}

fn has_long_list(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.len() > MOST_ITEMS || items.iter().any(has_long_list),
        Value::Object(fields) => fields.values().any(has_long_list),
        _ => false,
    }
}
