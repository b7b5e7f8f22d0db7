use std::ops::ControlFlow;

use serde_json::{Value, json};

use crate::wire::{
    Assembler, Extent, Protocol, count, ended_early, list, parse_event, string, text_block,
};
use crate::{Block, Delta, ModelError, OnDelta, Reply, Stop, ToolCall, Usage};

#[derive(Default)]
pub struct Stream {
    thinking: String,
    text: String,
    calls: Vec<Block>,
    stop: Option<Stop>,
    usage: Usage,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        let chunk = parse_event(data)?;
        let message = &chunk["message"];
        let piece = |key: &str| Some(string(&message[key])).filter(|piece| !piece.is_empty());
        if let Some(piece) = piece("thinking") {
            self.thinking.push_str(piece);
            on_delta(Delta::Thinking(piece.to_owned()));
        }
        if let Some(piece) = piece("content") {
            self.text.push_str(piece);
            on_delta(Delta::Text(piece.to_owned()));
        }
        for wire in list(&message["tool_calls"]) {
            let call = ToolCall {
                id: string(&wire["id"]).to_owned(),
                name: string(&wire["function"]["name"]).to_owned(),
                arguments: wire["function"].get("arguments").map_or("{}".into(), Value::to_string),
                ..ToolCall::default()
            };
            on_delta(Delta::Call(call.clone()));
            self.calls.push(Block::Call(call));
        }
        if chunk["done"] != true {
            return Ok(ControlFlow::Continue(()));
        }
        self.stop = Some(if chunk["done_reason"] == "length" { Stop::Cut } else { Stop::Finished });
        self.usage = Usage::of_totals(
            count(&chunk["prompt_eval_count"]),
            (0, 0),
            count(&chunk["eval_count"]),
        );
        Ok(ControlFlow::Break(()))
    }

    fn extent(&self) -> Extent {
        Extent { blocks: self.calls.len(), ..Extent::default() }
    }

    fn finish(self: Box<Self>) -> Result<Reply, ModelError> {
        let thinking = (!self.thinking.is_empty())
            .then(|| Protocol::Ollama.opaque(json!({"thinking": self.thinking})));
        let blocks = thinking.into_iter().chain(text_block(self.text)).chain(self.calls).collect();
        Ok(Reply { blocks, stop: self.stop.ok_or_else(ended_early)?, usage: self.usage })
    }
}
