//! Replies as Anthropic Messages events.

use serde_json::{Value, json};

use super::reply::{Block, Encoder, Pieces, Stop};
use super::{Request, signature};

pub(super) struct Events<'r> {
    request: &'r Request,
    blocks: usize,
}

impl<'r> Events<'r> {
    pub fn new(request: &'r Request) -> Self {
        Self { request, blocks: 0 }
    }
}

impl Encoder for Events<'_> {
    fn start(&mut self, input_tokens: u64) -> String {
        let message = json!({
            "id": format!("msg_{}", self.request.index),
            "type": "message",
            "role": "assistant",
            "model": self.request.body["model"],
            "content": [],
            "stop_reason": null,
            "usage": {"input_tokens": input_tokens, "output_tokens": 1},
        });
        event("message_start", json!({"message": message})) + &event("ping", json!({}))
    }

    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String) {
        let index = self.blocks;
        self.blocks += 1;
        let sign = |thought| signature::sign(&self.request.prefix(usize::MAX), thought);
        let deltas = |kind: &str, key: &str, text| -> Vec<Value> {
            pieces.of(text).map(|piece| json!({"type": kind, key: piece})).collect()
        };
        let (start, deltas) = match block {
            Block::Text(text) => {
                (json!({"type": "text", "text": ""}), deltas("text_delta", "text", text))
            }
            Block::Thinking(text) => {
                let mut deltas = deltas("thinking_delta", "thinking", text);
                deltas.push(json!({"type": "signature_delta", "signature": sign(text)}));
                (json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
            }
            Block::RedactedThinking => {
                (json!({"type": "redacted_thinking", "data": sign("")}), Vec::new())
            }
            Block::Call { id, name, arguments } => {
                let id = id.clone().unwrap_or(format!("toolu_{}_{index}", self.request.index));
                let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
                (start, deltas("input_json_delta", "partial_json", arguments))
            }
        };
        let mut content =
            event("content_block_start", json!({"index": index, "content_block": start}));
        for delta in deltas {
            content += &event("content_block_delta", json!({"index": index, "delta": delta}));
        }
        (content, event("content_block_stop", json!({"index": index})))
    }

    fn error(&mut self, body: &str) -> String {
        format!("event: error\ndata: {body}\n\n")
    }

    fn end(&mut self, stop: Stop, (_, output_tokens): (u64, u64)) -> String {
        let reason = match stop {
            Stop::EndTurn => "end_turn",
            Stop::ToolUse => "tool_use",
            Stop::MaxTokens => "max_tokens",
            Stop::Refusal => "refusal",
            Stop::Other(reason) => reason,
        };
        let delta = json!({
            "delta": {"stop_reason": reason, "stop_sequence": null},
            "usage": {"output_tokens": output_tokens},
        });
        event("message_delta", delta) + &event("message_stop", json!({}))
    }
}

pub(super) fn event(kind: &str, mut data: Value) -> String {
    data["type"] = kind.into();
    format!("event: {kind}\ndata: {data}\n\n")
}
