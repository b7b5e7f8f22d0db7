//! Ollama's own chat API.

use serde_json::{Value, json};

use super::Request;
use super::reply::{Block, Encoder, Pieces, Stop};
use super::request::list;
use super::rules::{Verdict, require};

/// The request as Chat Completions would have it.
pub(super) fn view(body: &Value) -> Value {
    let mut view = body.clone();
    view["max_tokens"] = body["options"]["num_predict"].clone();
    let messages = view["messages"].as_array_mut().into_iter().flatten();
    for call in messages.filter_map(|it| it.get_mut("tool_calls")?.as_array_mut()).flatten() {
        call["type"] = "function".into();
        call["function"]["arguments"] = call["function"]["arguments"].to_string().into();
    }
    view
}

pub(super) fn check(request: &Request) -> Verdict {
    let body = &request.body;
    require!(body["options"]["num_ctx"].is_u64() && body["truncate"] == false, "it could be cut");
    for message in list(&body["messages"]) {
        let has_object = |call: &Value| call["function"]["arguments"].is_object();
        require!(list(&message["tool_calls"]).iter().all(has_object), "arguments are no object");
        require!(message["content"].is_string(), "the content is no string");
        require!(
            message["role"] != "tool" || message["tool_name"].is_string(),
            "a result has no name"
        );
    }
    Ok(())
}

/// What `/api/show` says of every model.
pub(super) fn shown() -> Value {
    json!({
        "model_info": {"general.architecture": "scripted", "scripted.context_length": 262_144},
        "capabilities": ["completion", "tools", "vision", "thinking"],
    })
}

pub(super) struct Lines;

impl Encoder for Lines {
    fn start(&mut self, _input_tokens: u64) -> String {
        String::new()
    }

    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String) {
        let messages: Vec<Value> = match block {
            Block::Text(text) => pieces.of(text).map(|piece| json!({"content": piece})).collect(),
            Block::Thinking(text) => {
                pieces.of(text).map(|piece| json!({"thinking": piece})).collect()
            }
            Block::RedactedThinking => Vec::new(),
            Block::Call { id, name, arguments } => {
                let arguments: Value = serde_json::from_str(arguments).unwrap_or(json!({}));
                let function = json!({"name": name, "arguments": arguments});
                vec![json!({"tool_calls": [{"id": id, "function": function}]})]
            }
        };
        let line = |message| format!("{}\n", json!({"message": message, "done": false}));
        (messages.into_iter().map(line).collect(), String::new())
    }

    fn error(&mut self, body: &str) -> String {
        format!("{body}\n")
    }

    fn end(&mut self, stop: Stop, (input, output): (u64, u64)) -> String {
        let reason = if matches!(stop, Stop::MaxTokens) { "length" } else { "stop" };
        let last = json!({"done": true, "done_reason": reason, "prompt_eval_count": input, "eval_count": output});
        format!("{last}\n")
    }
}
