use serde_json::{Value, json};

use crate::wire::{Part, Target, function_tool};
use crate::{Effort, Message, Request};

pub fn head(target: &Target, request: Request<'_>) -> Value {
    let mut body = json!({
        "model": target.id,
        "stream": true,
        // Without these, a prompt that is too long loses its start and nothing says so.
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": target.profile.context_window, "num_predict": request.max_tokens},
    });
    match target.effort(request) {
        Some(Effort::None) => body["think"] = false.into(),
        Some(effort) if target.profile.efforts.has(Effort::Low) => {
            body["think"] = effort.name().into()
        }
        Some(_) => body["think"] = true.into(),
        None => {}
    }
    // There is no way to declare tools and forbid them.
    if !request.tools_are_off {
        body["tools"] = target.tools(request).iter().map(function_tool).collect();
    }
    body["messages"] = json!([{"role": "system", "content": request.system.join("\n\n")}]);
    body
}

pub fn items(target: &Target, earlier: &[Message], message: &Message) -> Vec<Value> {
    let (mut messages, mut wire) = (Vec::new(), json!({"role": message.role}));
    let (mut texts, mut images, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in target.parts(message) {
        match part {
            Part::Text(text, _) => texts.push(text),
            Part::Image(image) => images.push(Value::from(image.data.as_str())),
            Part::Call(call, _) => {
                let function = json!({"name": call.name, "arguments": call.input()});
                calls.push(json!({"id": call.id, "function": function}));
            }
            Part::Result(result) => messages.push(json!({
                "role": "tool",
                "tool_call_id": result.id,
                "tool_name": target.call(earlier, &result.id).map(|(call, _)| &call.name),
                "content": result.content,
            })),
            Part::Own(block) => wire["thinking"] = block["thinking"].clone(),
        }
    }
    if !(texts.is_empty() && images.is_empty() && calls.is_empty()) {
        wire["content"] = texts.join("\n\n").into();
        for (key, items) in [("images", images), ("tool_calls", calls)] {
            if !items.is_empty() {
                wire[key] = items.into();
            }
        }
        messages.push(wire);
    }
    messages
}
