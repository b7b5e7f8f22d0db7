//! Replies as Chat Completions chunks.

use serde_json::{Value, json};

use super::Request;
use super::reply::{Block, Encoder, Pieces, Stop};

pub(super) struct Chunks<'r> {
    request: &'r Request,
    calls: usize,
}

impl<'r> Chunks<'r> {
    pub fn new(request: &'r Request) -> Self {
        Self { request, calls: 0 }
    }

    fn chunk(&self, mut data: Value) -> String {
        data["id"] = format!("chatcmpl-{}", self.request.index).into();
        data["object"] = "chat.completion.chunk".into();
        data["model"] = self.request.body["model"].clone();
        format!("data: {data}\n\n")
    }

    fn delta(&self, delta: Value, finish: Option<&str>) -> String {
        self.chunk(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}))
    }
}

impl Encoder for Chunks<'_> {
    fn start(&mut self, _input_tokens: u64) -> String {
        self.delta(json!({"role": "assistant", "content": null}), None)
    }

    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String) {
        let deltas: Vec<Value> = match block {
            Block::Text(text) => pieces.of(text).map(|piece| json!({"content": piece})).collect(),
            Block::Thinking(text) => {
                pieces.of(text).map(|piece| json!({"reasoning_content": piece})).collect()
            }
            Block::RedactedThinking => Vec::new(),
            Block::Call { id, name, arguments } => {
                let index = self.calls;
                self.calls += 1;
                let id = id.clone().unwrap_or(format!("call_{}_{index}", self.request.index));
                let function = json!({"name": name, "arguments": ""});
                let head =
                    json!({"index": index, "id": id, "type": "function", "function": function});
                let rest = pieces
                    .of(arguments)
                    .map(|piece| json!({"index": index, "function": {"arguments": piece}}));
                [head].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})).collect()
            }
        };
        (deltas.into_iter().map(|delta| self.delta(delta, None)).collect(), String::new())
    }

    fn error(&mut self, body: &str) -> String {
        format!("data: {body}\n\n")
    }

    fn end(&mut self, stop: Stop, (input, output): (u64, u64)) -> String {
        let reason = match stop {
            Stop::EndTurn => "stop",
            Stop::ToolUse => "tool_calls",
            Stop::MaxTokens => "length",
            Stop::Refusal => "content_filter",
            Stop::Other(reason) => reason,
        };
        let mut chunks = self.delta(json!({}), Some(reason));
        if self.request.body["stream_options"]["include_usage"] == true {
            let usage = json!({"prompt_tokens": input, "completion_tokens": output});
            chunks += &self.chunk(json!({"choices": [], "usage": usage}));
        }
        chunks + "data: [DONE]\n\n"
    }
}
