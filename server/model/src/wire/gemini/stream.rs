use std::ops::ControlFlow;

use serde_json::{Value, json};

use crate::wire::{
    Assembler, Extent, Protocol, count, ended_early, list, merged, parse_event, string, text_block,
};
use crate::{Block, Delta, ErrorKind, ModelError, OnDelta, Reply, Stop, ToolCall, Usage};

const SIGNATURE: &str = "thoughtSignature";

#[derive(Default)]
pub struct Stream {
    blocks: Vec<Block>,
    /// Text and thoughts come in many parts, and the signature may be on any.
    open: Option<Run>,
    stop: Option<Stop>,
    usage: Usage,
}

#[derive(Default)]
struct Run {
    is_thought: bool,
    text: String,
    signature: Option<String>,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        let chunk = parse_event(data)?;
        let (candidate, usage) = (&chunk["candidates"][0], &chunk["usageMetadata"]);
        list(&candidate["content"]["parts"]).iter().for_each(|part| self.add(part, on_delta));
        if let Some(prompt) = usage["promptTokenCount"].as_u64() {
            let output = count(&usage["candidatesTokenCount"])
                .saturating_add(count(&usage["thoughtsTokenCount"]));
            self.usage =
                Usage::of_totals(prompt, (count(&usage["cachedContentTokenCount"]), 0), output);
        }
        let blocked = chunk["promptFeedback"]["blockReason"].as_str();
        if let Some(reason) = blocked.or(candidate["finishReason"].as_str()) {
            self.stop = Some(stop(reason)?);
        }
        // No event is the last by name, and counts may follow the reason.
        Ok(ControlFlow::Continue(()))
    }

    fn extent(&self) -> Extent {
        Extent { blocks: self.blocks.len(), ..Extent::default() }
    }

    fn finish(mut self: Box<Self>) -> Result<Reply, ModelError> {
        self.close();
        Ok(Reply {
            blocks: self.blocks,
            stop: self.stop.ok_or_else(ended_early)?,
            usage: self.usage,
        })
    }
}

impl Stream {
    fn add(&mut self, part: &Value, on_delta: OnDelta<'_>) {
        if let Some(function) = part.get("functionCall") {
            self.close();
            let call = ToolCall {
                id: string(&function["id"]).to_owned(),
                name: string(&function["name"]).to_owned(),
                arguments: function.get("args").map_or("{}".to_owned(), Value::to_string),
                ..ToolCall::default()
            };
            on_delta(Delta::Call(call.clone()));
            let fields = json!({"id": function["id"], SIGNATURE: part[SIGNATURE]});
            self.blocks.extend(Protocol::Gemini.attachment(&fields, &["id", SIGNATURE]));
            return self.blocks.push(Block::Call(call));
        }
        let (piece, is_thought) = (string(&part["text"]), part["thought"] == true);
        if self.open.as_ref().is_some_and(|run| run.is_thought != is_thought) {
            self.close();
        }
        let run = self.open.get_or_insert(Run { is_thought, ..Run::default() });
        run.text.push_str(piece);
        run.signature = part[SIGNATURE].as_str().map(str::to_owned).or(run.signature.take());
        match piece.to_owned() {
            piece if piece.is_empty() => {}
            piece if is_thought => on_delta(Delta::Thinking(piece)),
            piece => on_delta(Delta::Text(piece)),
        }
    }

    fn close(&mut self) {
        let Some(Run { is_thought, text, signature }) = self.open.take() else { return };
        let signed = json!({SIGNATURE: signature});
        if is_thought {
            self.blocks.push(Protocol::Gemini.opaque(merged(json!({"thinking": text}), &signed)));
        } else if let Some(block) = text_block(text) {
            self.blocks.extend(Protocol::Gemini.attachment(&signed, &[SIGNATURE]));
            self.blocks.push(block);
        }
    }
}

fn stop(reason: &str) -> Result<Stop, ModelError> {
    let cause = format!("Gemini stopped with the reason {reason}.");
    match reason {
        "STOP" | "FINISH_REASON_UNSPECIFIED" => Ok(Stop::Finished),
        "MAX_TOKENS" | "CONTINUATION" => Ok(Stop::Cut),
        "MISSING_THOUGHT_SIGNATURE" => Err(ModelError::new(ErrorKind::StaleThinking, cause)),
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "OTHER" => Err(ModelError::broken(cause)),
        _ => Ok(Stop::Refused(Some(cause))),
    }
}
