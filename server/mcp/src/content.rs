//! Turns a server's result into text, images and bytes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use tandem_agent::ports::mcp::{Part, Reply, Request};
use tandem_model::Image;

pub fn reply(request: Request, result: &Value) -> Reply {
    let parts = match request {
        Request::Call { .. } => call(result),
        Request::Read { .. } => list(&result["contents"]).map(contents).collect(),
        Request::Prompt { .. } => list(&result["messages"]).flat_map(message).collect(),
        Request::Complete { .. } => {
            list(&result["completion"]["values"]).map(|value| Part::Text(text(value))).collect()
        }
    };
    Reply { parts, is_error: result["isError"] == true }
}

fn call(result: &Value) -> Vec<Part> {
    let mut parts: Vec<_> = list(&result["content"]).flat_map(block).collect();
    // Servers should repeat it as text, which is then enough.
    let has_text = list(&result["content"]).any(|block| block["type"] == "text");
    let structured = result.get("structuredContent").filter(|_| !has_text);
    parts.extend(structured.map(|value| Part::Text(value.to_string())));
    parts
}

fn message(message: &Value) -> Vec<Part> {
    let role = (message["role"] == "assistant").then(|| Part::Text("[Assistant]".to_owned()));
    let end = role.as_ref().map(|_| Part::Text("[End of assistant]".to_owned()));
    role.into_iter().chain(block(&message["content"])).chain(end).collect()
}

fn block(block: &Value) -> Vec<Part> {
    match block["type"].as_str().unwrap_or_default() {
        "text" => vec![Part::Text(text(&block["text"]))],
        "image" | "audio" => vec![binary(&block["mimeType"], &block["data"])],
        "resource" => {
            let heading = format!("[Resource {}]", text(&block["resource"]["uri"]));
            vec![Part::Text(heading), contents(&block["resource"])]
        }
        "resource_link" => {
            let about = text(block.get("description").unwrap_or(&block["name"]));
            vec![Part::Text(format!("[Link to the resource {}] {about}", text(&block["uri"])))]
        }
        other => vec![Part::Text(format!("[Content of the unknown type \"{other}\"]"))],
    }
}

fn contents(resource: &Value) -> Part {
    match resource.get("blob") {
        Some(blob) => binary(&resource["mimeType"], blob),
        None => Part::Text(text(&resource["text"])),
    }
}

fn binary(media_type: &Value, data: &Value) -> Part {
    let image = Image { media_type: text(media_type), data: text(data) };
    let is_text = image.media_type.starts_with("text/");
    match STANDARD.decode(&image.data) {
        Ok(_) if image.check().is_ok() => Part::Image(image),
        Ok(bytes) if is_text => Part::Text(String::from_utf8_lossy(&bytes).into_owned()),
        Ok(bytes) => Part::Binary { media_type: image.media_type, bytes },
        Err(_) => Part::Text("[Binary content that is not valid base64]".to_owned()),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
