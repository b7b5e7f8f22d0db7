//! The hook type `mcp_tool`.

use serde_json::{Map, Value};
use tandem_text::first_line;

use crate::ports::mcp::Request;
use crate::services::Services;

/// Returns the tool's text. The person wrote the hook, so no rule is consulted.
pub async fn run(
    services: &Services,
    server: &str,
    tool: &str,
    template: &Value,
    event: &Value,
) -> Result<String, String> {
    let arguments = &match fill(template, event) {
        Value::Object(arguments) => arguments,
        Value::Null => Map::new(),
        _ => return Err("its input is not an object".to_owned()),
    };
    // Its questions go unanswered: they would set off hooks in turn.
    let reply = services.ports.mcp.request(server, Request::Call { tool, arguments }, &()).await?;
    let text = reply.texts().collect::<Vec<_>>().join("\n");
    if reply.is_error { Err(first_line(&text, 500)) } else { Ok(text) }
}

/// `${tool_input.file_path}` in a string stands for that part of the event.
fn fill(template: &Value, event: &Value) -> Value {
    match template {
        Value::Array(items) => items.iter().map(|item| fill(item, event)).collect(),
        Value::Object(fields) => fields.iter().map(|(k, v)| (k.clone(), fill(v, event))).collect(),
        Value::String(text) => {
            let mut pieces = text.split("${");
            let start = pieces.next().unwrap_or_default().to_owned();
            let filled = pieces.map(|piece| match piece.split_once('}') {
                Some((path, rest)) => match path.split('.').fold(event, |value, key| &value[key]) {
                    Value::String(text) => format!("{text}{rest}"),
                    Value::Null => rest.to_owned(),
                    other => format!("{other}{rest}"),
                },
                None => format!("${{{piece}"),
            });
            (start + &filled.collect::<String>()).into()
        }
        other => other.clone(),
    }
}
