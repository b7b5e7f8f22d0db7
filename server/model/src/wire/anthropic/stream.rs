use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::{Map, Value};

use crate::wire::{
    Assembler, Extent, Protocol, ended_early, other_keys, parse_event, string, text_block,
};
use crate::{Block, Delta, ErrorKind, ModelError, OnDelta, Reply, Stop, ToolCall, Usage};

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

    fn extent(&self) -> Extent {
        let arguments = self.blocks.last_key_value().map_or(0, |(_, last)| last.input.len());
        Extent { blocks: self.blocks.len(), arguments }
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
        Some(Protocol::Anthropic.opaque(self.fields.into()))
    }
}
