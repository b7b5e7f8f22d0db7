use serde_json::{Value, json};

use crate::wire::{Part, Target, merged};
use crate::{Effort, Message, Request, Role, ToolCall};

/// Gemini wants the first call of each reply signed, and takes this for one that it did not make.
pub const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn head(target: &Target, request: Request<'_>) -> Value {
    let mut generation = json!({"maxOutputTokens": request.max_tokens});
    if target.profile.reasons {
        generation["thinkingConfig"]["includeThoughts"] = true.into();
    }
    if let Some(effort) = target.effort(request) {
        let level = if effort == Effort::None { "minimal" } else { effort.name() };
        generation["thinkingConfig"]["thinkingLevel"] = level.to_uppercase().into();
    }
    let mut body = json!({"generationConfig": generation});
    if target.forbids_tools(request) {
        body["toolConfig"] = json!({"functionCallingConfig": {"mode": "NONE"}});
    }
    let declarations = target.tools(request).iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema})
    });
    if declarations.len() > 0 {
        body["tools"] = json!([{"functionDeclarations": declarations.collect::<Value>()}]);
    }
    if !request.system.is_empty() {
        body["systemInstruction"] = json!({"parts": [{"text": request.system.join("\n\n")}]});
    }
    body["contents"] = json!([]);
    body
}

/// Results go in a content of their own, which must have as many parts as there were calls.
pub fn items(target: &Target, earlier: &[Message], message: &Message) -> Vec<Value> {
    let (mut results, mut parts, mut has_called) = (Vec::new(), Vec::new(), false);
    for part in target.parts(message) {
        match part {
            Part::Text(text, attached) => parts.push(merged(json!({"text": text}), attached)),
            Part::Image(image) => {
                parts.push(json!({"inlineData": {"mimeType": image.media_type, "data": image.data}}));
            }
            Part::Call(call, attached) => {
                let called = merged(names((call, attached)), &json!({"args": call.input()}));
                let part = json!({"functionCall": called});
                let is_first = !std::mem::replace(&mut has_called, true);
                let signature =
                    attached["thoughtSignature"].as_str().or(is_first.then_some(FOREIGN_SIGNATURE));
                parts.push(merged(part, &json!({"thoughtSignature": signature})));
            }
            Part::Result(result) => {
                let key = if result.ok { "output" } else { "error" };
                let mut response = target.call(earlier, &result.id).map(names).unwrap_or_default();
                response["response"] = json!({key: result.content});
                results.push(json!({"functionResponse": response}));
            }
            // An unsigned thought is only a summary for the person.
            Part::Own(block) => parts.extend(block.get("thoughtSignature").map(|signature| {
                json!({"text": block["thinking"], "thought": true, "thoughtSignature": signature})
            })),
        }
    }
    let role = if message.role == Role::User { "user" } else { "model" };
    let filled = [results, parts].into_iter().filter(|parts| !parts.is_empty());
    filled
        .map(|parts| Value::from_iter([("role", Value::from(role)), ("parts", parts.into())]))
        .collect()
}

/// A call's name, and the id that Gemini gave it, if any. Its result repeats both.
fn names((call, attached): (&ToolCall, &Value)) -> Value {
    merged(json!({"name": call.name}), &json!({"id": attached["id"]}))
}
