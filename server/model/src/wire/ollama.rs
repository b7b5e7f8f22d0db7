//! Ollama's own chat API, the only one of its APIs that takes a context size.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::{
    Assembler, Extent, Part, Protocol, Target, count, ended_early, function_tool, list,
    parse_event, string, text_block,
};
use crate::{
    Block, Delta, Effort, Message, ModelError, OnDelta, Reply, Request, Stop, ToolCall, Usage,
};

pub fn head(target: &Target, request: Request<'_>) -> Value {
    let mut body = json!({
        "model": target.id,
        "stream": true,
        // Without these, a prompt that is too long loses its start and nothing says so.
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": target.profile.context_window, "num_predict": request.max_tokens},
    });
    match target.effort(request) {
        Some(Effort::None) => body["think"] = false.into(),
        Some(effort) if target.profile.efforts.has(Effort::Low) => {
            body["think"] = effort.name().into()
        }
        Some(_) => body["think"] = true.into(),
        None => {}
    }
    // There is no way to declare tools and forbid them.
    if !request.tools_are_off {
        body["tools"] = target.tools(request).iter().map(function_tool).collect();
    }
    body["messages"] = json!([{"role": "system", "content": request.system.join("\n\n")}]);
    body
}

pub fn items(target: &Target, earlier: &[Message], message: &Message) -> Vec<Value> {
    let (mut messages, mut wire) = (Vec::new(), json!({"role": message.role}));
    let (mut texts, mut images, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in target.parts(message) {
        match part {
            Part::Text(text, _) => texts.push(text),
            Part::Image(image) => images.push(Value::from(image.data.as_str())),
            Part::Call(call, _) => {
                let function = json!({"name": call.name, "arguments": call.input()});
                calls.push(json!({"id": call.id, "function": function}));
            }
            Part::Result(result) => messages.push(json!({
                "role": "tool",
                "tool_call_id": result.id,
                "tool_name": target.call(earlier, &result.id).map(|(call, _)| &call.name),
                "content": result.content,
            })),
            Part::Own(block) => wire["thinking"] = block["thinking"].clone(),
        }
    }
    if !(texts.is_empty() && images.is_empty() && calls.is_empty()) {
        wire["content"] = texts.join("\n\n").into();
        for (key, items) in [("images", images), ("tool_calls", calls)] {
            if !items.is_empty() {
                wire[key] = items.into();
            }
        }
        messages.push(wire);
    }
    messages
}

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
