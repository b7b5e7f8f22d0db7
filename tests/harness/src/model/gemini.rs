//! Google's generateContent API.

use serde_json::{Value, json};

use super::reply::{Block, Encoder, Pieces, Stop};
use super::request::{list, string};
use super::rules::{Verdict, require};
use super::{Request, signature};

/// The request as Chat Completions would have it. Calls and results pair by place and name.
pub(super) fn view(body: &Value) -> Value {
    let mut messages =
        vec![json!({"role": "system", "content": body["systemInstruction"]["parts"]})];
    for (index, content) in list(&body["contents"]).iter().enumerate() {
        let parts = list(&content["parts"]);
        let all =
            |key: &'static str| parts.iter().filter_map(move |part| part.get(key)).enumerate();
        let id = |at: usize, place, call: &Value| format!("{at}_{place}_{}", string(&call["name"]));
        messages.extend(all("functionResponse").map(|(place, result)| {
            let (output, error) = (&result["response"]["output"], result["response"].get("error"));
            json!({
                "role": "tool",
                "tool_call_id": id(index.saturating_sub(1), place, result),
                "content": error.unwrap_or(output),
                "is_error": error.is_some(),
            })
        }));
        let calls = all("functionCall").map(|(place, call)| {
            let function = json!({"name": call["name"], "arguments": call["args"].to_string()});
            json!({"id": id(index, place, call), "type": "function", "function": function})
        });
        let calls = Some(calls.collect::<Vec<_>>()).filter(|calls| !calls.is_empty());
        if all("functionResponse").next().is_none() {
            let role =
                if content["role"] == "model" { "assistant" } else { string(&content["role"]) };
            messages.push(json!({"role": role, "content": parts, "tool_calls": calls}));
        }
    }
    let tools = list(&body["tools"][0]["functionDeclarations"]).iter().map(|tool| {
        json!({"function": {"name": tool["name"], "parameters": tool["parametersJsonSchema"]}})
    });
    json!({
        "stream": true,
        "max_tokens": body["generationConfig"]["maxOutputTokens"],
        "tools": tools.collect::<Value>(),
        "messages": messages,
    })
}

pub(super) fn check(request: &Request) -> Verdict {
    for content in list(&request.body["contents"]) {
        let parts = list(&content["parts"]);
        let results = parts.iter().filter(|part| part["functionResponse"].is_object()).count();
        require!(results == 0 || results == parts.len(), "results are mixed with other parts");
        if let Some(call) = parts.iter().find(|part| part["functionCall"].is_object()) {
            require!(call["thoughtSignature"].is_string(), "a call is missing a thought_signature");
        }
        for part in parts {
            match part["thoughtSignature"].as_str() {
                None | Some("skip_thought_signature_validator") => {}
                Some(signed) => {
                    let name = string(&part["functionCall"]["name"]);
                    signature::verify(signed, &[request.model().into()], name)?;
                }
            }
        }
    }
    Ok(())
}

pub(super) struct Chunks<'r> {
    request: &'r Request,
    has_called: bool,
}

impl<'r> Chunks<'r> {
    pub fn new(request: &'r Request) -> Self {
        Self { request, has_called: false }
    }

    fn sign(&self, name: &str) -> String {
        signature::sign(&[self.request.model().into()], name)
    }
}

impl Encoder for Chunks<'_> {
    fn start(&mut self, _input_tokens: u64) -> String {
        String::new()
    }

    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String) {
        let parts: Vec<Value> = match block {
            Block::Text(text) => pieces.of(text).map(|piece| json!({"text": piece})).collect(),
            Block::Thinking(text) => {
                pieces.of(text).map(|piece| json!({"text": piece, "thought": true})).collect()
            }
            Block::RedactedThinking => Vec::new(),
            Block::Call { id, name, arguments } => {
                let arguments: Value = serde_json::from_str(arguments).unwrap_or(json!({}));
                let mut part = json!({"functionCall": {"name": name, "args": arguments}});
                if let Some(id) = id {
                    part["functionCall"]["id"] = id.as_str().into();
                }
                if !std::mem::replace(&mut self.has_called, true) {
                    part["thoughtSignature"] = self.sign(name).into();
                }
                vec![part]
            }
        };
        let chunks = parts.iter().map(|part| chunk(json!({"candidates": [candidate(part, None)]})));
        (chunks.collect(), String::new())
    }

    fn error(&mut self, body: &str) -> String {
        format!("data: {body}\r\n\r\n")
    }

    fn end(&mut self, stop: Stop, (input, output): (u64, u64)) -> String {
        let reason = match stop {
            Stop::EndTurn | Stop::ToolUse => "STOP",
            Stop::MaxTokens => "MAX_TOKENS",
            Stop::Refusal => "SAFETY",
            Stop::Other(reason) => reason,
        };
        let last =
            json!({"text": "", "thoughtSignature": (!self.has_called).then(|| self.sign(""))});
        let usage = json!({"promptTokenCount": input, "candidatesTokenCount": output});
        chunk(json!({"candidates": [candidate(&last, Some(reason))], "usageMetadata": usage}))
    }
}

fn candidate(part: &Value, reason: Option<&str>) -> Value {
    json!({"content": {"role": "model", "parts": [part]}, "finishReason": reason})
}

fn chunk(data: Value) -> String {
    format!("data: {data}\r\n\r\n")
}
