//! The Chat Completions API, as OpenAI and its many imitators speak it.

use std::ops::ControlFlow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    Assembler, Protocol, Target, ended_early, other_keys, parse_event, string, text_block,
};
use crate::{
    Block, Delta, Message, ModelError, OnDelta, Reply, Request, Role, Stop, ToolCall, Usage,
};

const REASONING_KEYS: [&str; 2] = ["reasoning_content", "reasoning"];

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Value,
    #[serde(flatten)]
    limits: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    messages: Vec<WireMessage<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum WireMessage<'a> {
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
        reasoning: Option<&'a Value>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

impl<'a> Body<'a> {
    pub fn new(target: &'a Target, request: Request<'a>) -> Self {
        let mut limits = Map::new();
        let renamed = target.is_openai || target.profile.chat_without_reasoning;
        let limit = if renamed { "max_completion_tokens" } else { "max_tokens" };
        limits.insert(limit.to_owned(), request.max_tokens.into());
        if target.profile.chat_without_reasoning {
            limits.insert("reasoning_effort".to_owned(), "none".into());
        }
        if request.tools_are_off && !request.tools.is_empty() {
            limits.insert("tool_choice".to_owned(), "none".into());
        }
        let tools = request.tools.iter().map(|tool| {
            let function =
                json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": function})
        });
        let system = WireMessage::System { content: request.system.join("\n\n") };
        Self {
            model: &target.id,
            stream: true,
            stream_options: json!({"include_usage": true}),
            limits,
            tools: tools.collect(),
            messages: [system]
                .into_iter()
                .chain(request.messages.iter().flat_map(encode))
                .collect(),
        }
    }
}

fn encode(message: &Message) -> Vec<WireMessage<'_>> {
    let content = message.blocks.iter().filter_map(Block::text).collect::<Vec<_>>().join("\n\n");
    let (mut messages, mut tool_calls, mut reasoning) = (Vec::new(), Vec::new(), None);
    let mut parts = Vec::new();
    for block in &message.blocks {
        match block {
            Block::Image(image) => {
                let url = format!("data:{};base64,{}", image.media_type, image.data);
                parts.push(json!({"type": "image_url", "image_url": {"url": url}}));
            }
            Block::Result(result) => messages
                .push(WireMessage::Tool { tool_call_id: &result.id, content: &result.content }),
            Block::Call(call) => {
                let function = json!({"name": call.name, "arguments": call.input().get()});
                let mut wire = json!({"id": call.id, "type": "function", "function": function});
                if let Some(signature) = call.extra.get("extra_content") {
                    wire["extra_content"] = signature.clone();
                }
                tool_calls.push(wire);
            }
            Block::Opaque { protocol: Protocol::Chat, block } if block.is_object() => {
                reasoning = Some(block);
            }
            Block::Opaque { .. } | Block::Text { .. } => {}
        }
    }
    match message.role {
        _ if content.is_empty() && tool_calls.is_empty() => {}
        Role::User if parts.is_empty() => {
            messages.push(WireMessage::User { content: content.into() })
        }
        Role::User => {
            parts.push(json!({"type": "text", "text": content}));
            messages.push(WireMessage::User { content: parts.into() });
        }
        Role::Assistant => messages.push(WireMessage::Assistant { content, tool_calls, reasoning }),
    }
    messages
}

#[derive(Default)]
pub struct Stream {
    text: String,
    /// With the key that this server uses for it.
    reasoning: Option<(&'static str, String)>,
    refusal: String,
    /// With the index that the server gave each.
    calls: Vec<(Option<u64>, ToolCall)>,
    announced: usize,
    stop: Option<Stop>,
    usage: Usage,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        if data.trim() == "[DONE]" {
            self.stop.get_or_insert_default();
            return Ok(ControlFlow::Break(()));
        }
        let chunk = parse_event(data)?;
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        let delta = &choice["delta"];
        let piece = |key: &str| Some(string(&delta[key])).filter(|piece| !piece.is_empty());
        if let Some((key, piece)) = REASONING_KEYS.iter().find_map(|key| Some((*key, piece(key)?)))
        {
            self.reasoning.get_or_insert((key, String::new())).1.push_str(piece);
            on_delta(Delta::Thinking(piece.to_owned()));
        }
        if let Some(piece) = piece("content") {
            self.text.push_str(piece);
            on_delta(Delta::Text(piece.to_owned()));
        }
        self.refusal.push_str(string(&delta["refusal"]));
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            self.extend_call(piece);
        }
        self.announce_whole_calls(on_delta);
        match string(&choice["finish_reason"]) {
            "" => {}
            "length" => self.stop = Some(Stop::Cut),
            "content_filter" => self.stop = Some(Stop::Refused(None)),
            "error" => return Err(ModelError::broken("The server ended the reply with an error.")),
            _ => self.stop = Some(Stop::Finished),
        }
        if let Some(prompt) = usage["prompt_tokens"].as_u64() {
            let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            (self.usage.input, self.usage.cache_read) = (prompt.saturating_sub(cached), cached);
        }
        self.usage.output = usage["completion_tokens"].as_u64().unwrap_or(self.usage.output);
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> Result<Reply, ModelError> {
        let stop = match self.refusal.is_empty() {
            true => self.stop.ok_or_else(ended_early)?,
            false => Stop::Refused(Some(self.refusal)),
        };
        let reasoning = (self.reasoning).map(|(key, text)| Block::Opaque {
            protocol: Protocol::Chat,
            block: json!({key: text}),
        });
        let calls = self.calls.into_iter().map(|(_, call)| Block::Call(call));
        let blocks = reasoning.into_iter().chain(text_block(self.text)).chain(calls).collect();
        Ok(Reply { blocks, stop, usage: self.usage })
    }
}

impl Stream {
    /// Servers leave out the index, the id or both, or give every call the same one.
    fn extend_call(&mut self, piece: &Value) {
        let (index, id) = (piece["index"].as_u64(), string(&piece["id"]));
        let (name, arguments) =
            (string(&piece["function"]["name"]), &piece["function"]["arguments"]);
        let arguments = match arguments {
            Value::Object(_) => arguments.to_string(),
            _ => string(arguments).to_owned(),
        };
        let latest = self.calls.iter().rposition(|(known, _)| index.is_none() || *known == index);
        let continued = latest.filter(|&at| {
            let call = &self.calls[at].1;
            let starts_over = !name.is_empty() && !arguments.is_empty() && is_whole(call);
            let other_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
            !(starts_over || (other_id && !name.is_empty()))
        });
        let at = continued.unwrap_or_else(|| {
            self.calls.push((index, ToolCall::default()));
            self.calls.len() - 1
        });
        let call = &mut self.calls[at].1;
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                value.clone_into(field);
            }
        }
        call.arguments.push_str(&arguments);
        call.extra.extend(other_keys(piece, &["index", "id", "type", "function"]));
    }

    /// No event ends a call, but arguments that form an object cannot go on.
    fn announce_whole_calls(&mut self, on_delta: OnDelta<'_>) {
        while let Some((_, call)) =
            self.calls.get(self.announced).filter(|(_, call)| is_whole(call))
        {
            on_delta(Delta::Call(call.clone()));
            self.announced += 1;
        }
    }
}

fn is_whole(call: &ToolCall) -> bool {
    call.arguments.trim_end().ends_with('}')
        && serde_json::from_str::<serde::de::IgnoredAny>(&call.arguments).is_ok()
}
