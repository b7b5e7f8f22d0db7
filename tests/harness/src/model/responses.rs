//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::messages::event;
use super::reply::{Block, Encoder, Pieces, Stop};
use super::request::{list, string};
use super::rules::{Verdict, require};
use super::{Request, signature};

/// The request as Chat Completions would have it. Each message keeps the items that it came from.
pub(super) fn view(body: &Value) -> Value {
    let mut messages = vec![json!({"role": "system", "content": body["instructions"]})];
    for item in list(&body["input"]) {
        if item["role"] == "user" {
            messages.push(item.clone());
        } else if item["type"] == "function_call_output" {
            let (id, output) = (&item["call_id"], &item["output"]);
            messages.push(json!({"role": "tool", "tool_call_id": id, "content": output}));
        } else {
            if messages.last().is_none_or(|last| last["role"] != "assistant") {
                messages.push(json!({"role": "assistant"}));
            }
            let reply = messages.last_mut().expect("it was just pushed");
            let mut add =
                |key: &str, more: &[Value]| reply[key] = [list(&reply[key]), more].concat().into();
            add("items", std::slice::from_ref(item));
            match string(&item["type"]) {
                "message" => add("content", list(&item["content"])),
                "function_call" => {
                    add(
                        "tool_calls",
                        &[json!({"id": item["call_id"], "type": "function", "function": item})],
                    );
                }
                _ => {}
            }
        }
    }
    let tools: Value = list(&body["tools"]).iter().map(|tool| json!({"function": tool})).collect();
    json!({
        "model": body["model"],
        "stream": body["stream"],
        "max_tokens": body["max_output_tokens"],
        "tools": tools,
        "messages": messages,
    })
}

pub(super) fn check(request: &Request) -> Verdict {
    let (body, input) = (&request.body, list(&request.body["input"]));
    require!(body["store"] == false, "the response would be stored");
    let is_lax = |tool: &Value| tool["type"] == "web_search" || tool["strict"] == false;
    require!(list(&body["tools"]).iter().all(is_lax), "a tool is strict");
    for (index, item) in input.iter().enumerate() {
        if item["type"] == "reasoning" {
            let (signed, thought) = (&item["encrypted_content"], &item["summary"][0]["text"]);
            signature::verify(string(signed), &[request.model().into()], string(thought))?;
            let led_to = input.get(index + 1).is_some_and(|next| next["id"].is_string());
            require!(led_to, "the reasoning {} lacks the item that followed it", item["id"]);
        }
        let kind = if item["role"] == "user" { "input_" } else { "output_" };
        let is_of_kind = |part: &Value| string(&part["type"]).starts_with(kind);
        require!(list(&item["content"]).iter().all(is_of_kind), "item {index} has a wrong part");
    }
    Ok(())
}

pub(super) struct Events<'r> {
    request: &'r Request,
    output: Vec<Value>,
}

impl<'r> Events<'r> {
    pub fn new(request: &'r Request) -> Self {
        Self { request, output: Vec::new() }
    }
}

impl Encoder for Events<'_> {
    fn start(&mut self, _input_tokens: u64) -> String {
        event("response.created", json!({"response": {"status": "in_progress", "error": null}}))
    }

    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String) {
        let index = self.output.len();
        let own_id = |kind: &str| format!("{kind}_{}_{index}", self.request.index);
        let reasoning = |text: &str| {
            json!({
                "type": "reasoning",
                "id": own_id("rs"),
                "summary": [{"type": "summary_text", "text": text}],
                "encrypted_content": signature::sign(&[self.request.model().into()], text),
            })
        };
        let (kind, streamed, item) = match block {
            Block::Text(text) => {
                let content = [json!({"type": "output_text", "text": text, "annotations": []})];
                let item = json!({
                    "type": "message",
                    "id": own_id("msg"),
                    "role": "assistant",
                    "status": "completed",
                    "phase": "commentary",
                    "content": content,
                });
                ("output_text", text.as_str(), item)
            }
            Block::Thinking(text) => ("reasoning_summary_text", text.as_str(), reasoning(text)),
            Block::RedactedThinking => ("reasoning_summary_text", "", reasoning("")),
            Block::Call { id, name, arguments } => {
                let item = json!({
                    "type": "function_call",
                    "id": own_id("fc"),
                    "call_id": id.clone().unwrap_or(own_id("call")),
                    "name": name,
                    "arguments": arguments,
                });
                ("function_call_arguments", arguments.as_str(), item)
            }
        };
        let begun = json!({"type": item["type"], "id": item["id"]});
        let mut content =
            event("response.output_item.added", json!({"output_index": index, "item": begun}));
        for piece in pieces.of(streamed) {
            content += &event(
                &format!("response.{kind}.delta"),
                json!({"output_index": index, "delta": piece}),
            );
        }
        let done = event("response.output_item.done", json!({"output_index": index, "item": item}));
        self.output.push(item);
        (content, done)
    }

    fn error(&mut self, body: &str) -> String {
        let error = &serde_json::from_str::<Value>(body).expect("an error is JSON")["error"];
        let error = json!({"code": error["type"], "message": error["message"]});
        event("response.failed", json!({"response": {"status": "failed", "error": error}}))
    }

    fn end(&mut self, stop: Stop, (input, output): (u64, u64)) -> String {
        let reason = match stop {
            Stop::EndTurn | Stop::ToolUse => None,
            Stop::MaxTokens => Some("max_output_tokens"),
            Stop::Refusal => Some("content_filter"),
            Stop::Other(reason) => Some(reason),
        };
        let response = json!({
            "output": self.output,
            "incomplete_details": reason.map(|reason| json!({"reason": reason})),
            "usage": {"input_tokens": input, "output_tokens": output},
        });
        let kind = if reason.is_some() { "response.incomplete" } else { "response.completed" };
        event(kind, json!({"response": response}))
    }
}
