use serde_json::{Value, json};

use crate::wire::{Part, Target, data_url, fingerprint, merged};
use crate::{Effort, Message, Request, Role};

const LOWEST_OUTPUT_LIMIT: u32 = 16;

pub fn head(target: &Target, request: Request<'_>) -> Value {
    let instructions = request.system.join("\n\n");
    let mut body = json!({
        "model": target.id,
        "stream": true,
        "store": false,
        "max_output_tokens": request.max_tokens.max(LOWEST_OUTPUT_LIMIT),
        "prompt_cache_key": fingerprint(&instructions),
    });
    // Some models that can reason do not by default.
    let usual = target.profile.efforts.nearest(Effort::Medium).filter(|_| target.profile.reasons);
    if let Some(effort) = target.effort(request).or(usual) {
        body["reasoning"] = json!({"effort": effort, "summary": "auto"});
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if target.forbids_tools(request) {
        body["tool_choice"] = "none".into();
    }
    // A strict tool could have no optional argument.
    let tools = target.tools(request).iter().map(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
            "strict": false,
        })
    });
    body["tools"] = tools.collect();
    body["instructions"] = instructions.into();
    body["input"] = json!([]);
    body
}

pub fn items(target: &Target, message: &Message) -> Vec<Value> {
    let (mut items, mut content) = (Vec::new(), Vec::new());
    for part in target.parts(message) {
        match part {
            Part::Text(text, _) if message.role == Role::User => {
                content.push(json!({"type": "input_text", "text": text}));
            }
            Part::Image(image) => content
                .push(json!({"type": "input_image", "image_url": data_url(image), "detail": "auto"})),
            Part::Text(text, attached) => {
                let content = [json!({"type": "output_text", "text": text, "annotations": []})];
                let item = json!({"type": "message", "role": "assistant", "content": content});
                items.push(merged(item, attached));
            }
            Part::Call(call, attached) => {
                let item = json!({
                    "type": "function_call",
                    "call_id": call.id,
                    "name": call.name,
                    "arguments": call.input().get(),
                });
                items.push(merged(item, attached));
            }
            Part::Result(result) => items.push(
                json!({"type": "function_call_output", "call_id": result.id, "output": result.content}),
            ),
            Part::Own(block) => items.extend(block.get("item").cloned()),
        }
    }
    // Reasoning is refused without the item that it led to.
    while items.pop_if(|item| item["type"] == "reasoning").is_some() {}
    if !content.is_empty() {
        items.push(json!({"type": "message", "role": "user", "content": content}));
    }
    items
}
