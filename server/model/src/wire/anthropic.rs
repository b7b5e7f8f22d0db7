//! Anthropic's Messages API.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{
    Assembler, Protocol, Target, ended_early, other_keys, parse_event, string, text_block,
};
use crate::{
    Block, Delta, ErrorKind, Message, ModelError, OnDelta, Reply, Request, Role, Stop, ToolCall,
    Usage,
};

pub const VERSION: &str = "2026-10-21";

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    tools: Vec<WireTool<'a>>,
    system: Vec<Marked<'a>>,
    messages: Vec<WireMessage<'a>>,
}

#[derive(Serialize)]
struct WireTool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: Vec<Marked<'a>>,
}

/// A block, and whether the cache should end a prefix at it.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: WireBlock<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum WireBlock<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Value,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
        #[serde(skip_serializing_if = "Option::is_none")]
        caller: Option<&'a Value>,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(&'a Value),
}

impl<'a> Body<'a> {
    pub fn new(target: &'a Target, request: Request<'a>) -> Self {
        let unmarked = |block| Marked { block, cache_control: None };
        let mut system: Vec<_> =
            request.system.iter().map(|text| unmarked(WireBlock::Text { text })).collect();
        let encode = |message: &'a Message| WireMessage {
            role: message.role,
            content: message.blocks.iter().filter_map(WireBlock::new).map(unmarked).collect(),
        };
        let mut messages: Vec<_> =
            request.messages.iter().map(encode).filter(|m| !m.content.is_empty()).collect();

        // Of the four breakpoints, two end the system parts and one ends this request. The last
        // is where the previous request ended, which a step with many calls would put out of the
        // cache's reach.
        let users = messages.iter_mut().rev().filter(|message| message.role == Role::User);
        let ends = users.take(2).filter_map(|message| message.content.last_mut());
        for marked in system.iter_mut().take(2).chain(ends) {
            marked.cache_control = Some(json!({"type": "ephemeral"}));
        }
        let tools = request.tools.iter().map(|tool| WireTool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.schema,
        });
        Self {
            model: &target.id,
            max_tokens: request.max_tokens,
            stream: true,
            thinking: (target.profile.adaptive_thinking)
                .then(|| json!({"type": "adaptive", "display": "summarized"})),
            tool_choice: request.tools_are_off.then(|| json!({"type": "none"})),
            tools: tools.collect(),
            system,
            messages,
        }
    }
}

impl<'a> WireBlock<'a> {
    fn new(block: &'a Block) -> Option<Self> {
        Some(match block {
            Block::Text { text } => Self::Text { text },
            Block::Image(image) => Self::Image {
                source: json!({"type": "base64", "media_type": image.media_type, "data": image.data}),
            },
            Block::Call(call) => Self::ToolUse {
                id: &call.id,
                name: &call.name,
                input: call.input(),
                caller: call.extra.get("caller"),
            },
            Block::Result(result) => Self::ToolResult {
                tool_use_id: &result.id,
                content: &result.content,
                is_error: !result.ok,
            },
            Block::Opaque { protocol: Protocol::Anthropic, block } => Self::Verbatim(block),
            Block::Opaque { .. } => return None,
        })
    }
}

#[derive(Default)]
pub struct Stream {
    blocks: BTreeMap<u64, Partial>,
    stop: Option<Stop>,
    usage: Usage,
}

#[derive(Default)]
struct Partial {
    fields: Map<String, Value>,
    input: String,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        if data == "[DONE]" {
            return Ok(ControlFlow::Break(()));
        }
        let event = parse_event(data)?;
        let index = event["index"].as_u64().unwrap_or_default();
        match string(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => {
                let fields = event["content_block"].as_object().cloned().unwrap_or_default();
                if let Some(text) =
                    event["content_block"]["text"].as_str().filter(|t| !t.is_empty())
                {
                    on_delta(Delta::Text(text.to_owned()));
                }
                self.blocks.insert(index, Partial { fields, input: String::new() });
            }
            "content_block_delta" => {
                self.blocks.entry(index).or_default().extend(&event["delta"], on_delta);
            }
            "content_block_stop" => {
                if let Some(call) = self.blocks.get(&index).and_then(Partial::call) {
                    on_delta(Delta::Call(call));
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                self.stop = stop(&event["delta"])?.or(self.stop.take());
            }
            "message_stop" => {
                self.stop.get_or_insert_default();
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> Result<Reply, ModelError> {
        let blocks = self.blocks.into_values().filter_map(Partial::into_block).collect();
        Ok(Reply { blocks, stop: self.stop.ok_or_else(ended_early)?, usage: self.usage })
    }
}

impl Stream {
    /// Counts are running totals, and an event may leave some out.
    fn count(&mut self, usage: &Value) {
        let update = |count: &mut u64, key: &str| *count = usage[key].as_u64().unwrap_or(*count);
        update(&mut self.usage.input, "input_tokens");
        update(&mut self.usage.output, "output_tokens");
        update(&mut self.usage.cache_read, "cache_read_input_tokens");
        update(&mut self.usage.cache_write, "cache_creation_input_tokens");
    }
}

fn stop(delta: &Value) -> Result<Option<Stop>, ModelError> {
    Ok(Some(match string(&delta["stop_reason"]) {
        "" => return Ok(None),
        "max_tokens" => Stop::Cut,
        "pause_turn" => Stop::Paused,
        "refusal" => Stop::Refused(delta["stop_details"]["explanation"].as_str().map(Into::into)),
        "model_context_window_exceeded" => {
            return Err(ModelError::new(ErrorKind::TooLong, "The model's context window is full."));
        }
        "schema_enforcement_failed" => {
            return Err(ModelError::broken("The provider could not form a valid tool call."));
        }
        _ => Stop::Finished,
    }))
}

impl Partial {
    fn extend(&mut self, delta: &Value, on_delta: OnDelta<'_>) {
        self.input.push_str(string(&delta["partial_json"]));
        for key in ["text", "thinking", "signature"] {
            let Some(piece) = delta[key].as_str() else { continue };
            match self.fields.entry(key).or_insert(Value::Null) {
                Value::String(so_far) => so_far.push_str(piece),
                empty => *empty = piece.into(),
            }
            match key {
                "text" => on_delta(Delta::Text(piece.to_owned())),
                "thinking" => on_delta(Delta::Thinking(piece.to_owned())),
                _ => {}
            }
        }
    }

    fn call(&self) -> Option<ToolCall> {
        (self.fields.get("type")? == "tool_use").then_some(())?;
        let block = Value::Object(self.fields.clone());
        let arguments = match &block["input"] {
            whole if self.input.is_empty() && !whole.is_null() => whole.to_string(),
            _ => self.input.clone(),
        };
        Some(ToolCall {
            id: string(&block["id"]).to_owned(),
            name: string(&block["name"]).to_owned(),
            arguments,
            extra: other_keys(&block, &["type", "id", "name", "input"]),
        })
    }

    fn into_block(mut self) -> Option<Block> {
        if let Some(call) = self.call() {
            return Some(Block::Call(call));
        }
        if self.fields.get("type").is_none_or(|kind| kind == "text") {
            return text_block(string(self.fields.get("text")?).to_owned());
        }
        if let Ok(input) = serde_json::from_str(&self.input) {
            self.fields.insert("input".to_owned(), input);
        }
        Some(Block::Opaque { protocol: Protocol::Anthropic, block: self.fields.into() })
    }
}
