use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::wire::gemini::FOREIGN_SIGNATURE;
use crate::wire::{
    Dialect, Part, Target, data_url, fingerprint, function_tool, merged, other_keys,
};
use crate::{Effort, Message, Request, Role};

/// OpenAI's limit, which other providers' ids can exceed.
const LONGEST_ID: usize = 40;

#[derive(Serialize)]
pub struct Head<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Value,
    #[serde(flatten)]
    options: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    messages: [WireMessage<'a>; 1],
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum WireMessage<'a> {
    System {
        content: String,
    },
    User {
        content: Value,
    },
    Assistant {
        content: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Value>,
        #[serde(flatten)]
        reasoning: Map<String, Value>,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
}

impl<'a> Head<'a> {
    pub fn new(target: &'a Target, request: Request<'a>) -> Self {
        Self {
            model: &target.id,
            stream: true,
            stream_options: json!({"include_usage": true}),
            options: options(target, request),
            tools: target.tools(request).iter().map(function_tool).collect(),
            messages: [WireMessage::System { content: request.system.join("\n\n") }],
        }
    }
}

fn options(target: &Target, request: Request<'_>) -> Value {
    let is_openai = target.dialect == Dialect::OpenAi;
    let limit = if is_openai { "max_completion_tokens" } else { "max_tokens" };
    let mut options = json!({limit: request.max_tokens});
    if target.forbids_tools(request) {
        options["tool_choice"] = "none".into();
    }
    if target.dialect == Dialect::OpenRouter && target.id.starts_with("anthropic/") {
        options["cache_control"] = json!({"type": "ephemeral"});
    }
    let effort = match (target.dialect, target.effort(request)) {
        // Its models take tools in this API only with reasoning off.
        _ if is_openai && target.profile.efforts.has(Effort::None) => {
            json!({"reasoning_effort": "none"})
        }
        (_, None) => Value::Null,
        (Dialect::OpenRouter, Some(effort)) => json!({"reasoning": {"effort": effort}}),
        (Dialect::DeepSeek, Some(Effort::None)) => json!({"thinking": {"type": "disabled"}}),
        (Dialect::LlamaCpp, Some(Effort::None)) => {
            json!({"chat_template_kwargs": {"enable_thinking": false}})
        }
        (Dialect::LlamaCpp, Some(effort)) => {
            json!({"chat_template_kwargs": {"reasoning_effort": effort}})
        }
        (_, Some(effort)) => json!({"reasoning_effort": effort}),
    };
    merged(options, &effort)
}

pub fn items<'a>(
    target: &'a Target,
    earlier: &[Message],
    message: &'a Message,
) -> Vec<WireMessage<'a>> {
    let mut items = encode(target, message);
    let is_users = |item: Option<&WireMessage>| matches!(item, Some(WireMessage::User { .. }));
    // Many open models' templates refuse two in a row, as a failed turn leaves them.
    if target.dialect == Dialect::LlamaCpp
        && is_users(items.first())
        && is_users(earlier.iter().rev().find_map(|message| encode(target, message).pop()).as_ref())
    {
        let (content, reasoning) = ("(No reply.)".to_owned(), Map::new());
        items.insert(0, WireMessage::Assistant { content, tool_calls: Vec::new(), reasoning });
    }
    items
}

fn encode<'a>(target: &'a Target, message: &'a Message) -> Vec<WireMessage<'a>> {
    let (mut messages, mut reasoning) = (Vec::new(), Map::new());
    let (mut texts, mut images, mut tool_calls) = (Vec::new(), Vec::new(), Vec::new());
    if target.dialect == Dialect::DeepSeek {
        // It refuses a reply without the field, even one that it did not write.
        reasoning.insert("reasoning_content".to_owned(), "".into());
    }
    for part in target.parts(message) {
        match part {
            Part::Text(text, _) => texts.push(text),
            Part::Image(image) => {
                images.push(json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
            }
            Part::Call(call, attached) => {
                let function = json!({"name": call.name, "arguments": call.input().get()});
                let id = call_id(target, &call.id);
                let mut wire = json!({"id": id, "type": "function", "function": function});
                if tool_calls.is_empty() && target.id.starts_with("gemini-") {
                    wire["extra_content"] =
                        json!({"google": {"thought_signature": FOREIGN_SIGNATURE}});
                }
                tool_calls.push(merged(wire, attached));
            }
            Part::Result(result) => messages.push(WireMessage::Tool {
                tool_call_id: call_id(target, &result.id),
                content: &result.content,
            }),
            Part::Own(block) => reasoning.extend(other_keys(block, &[])),
        }
    }
    let content = texts.join("\n\n");
    match message.role {
        _ if texts.is_empty() && images.is_empty() && tool_calls.is_empty() => {}
        Role::User if images.is_empty() => {
            messages.push(WireMessage::User { content: content.into() })
        }
        Role::User => {
            images.extend((!texts.is_empty()).then(|| json!({"type": "text", "text": content})));
            messages.push(WireMessage::User { content: images.into() });
        }
        Role::Assistant => messages.push(WireMessage::Assistant { content, tool_calls, reasoning }),
    }
    messages
}

fn call_id<'a>(target: &Target, id: &'a str) -> Cow<'a, str> {
    match target.dialect == Dialect::OpenAi && id.len() > LONGEST_ID {
        true => format!("call_{}", fingerprint(id)).into(),
        false => id.into(),
    }
}
