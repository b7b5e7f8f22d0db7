use std::ops::ControlFlow;

use serde_json::{Value, json};

use crate::wire::{
    Assembler, Extent, Protocol, count, ended_early, list, parse_event, string, text_block,
};
use crate::{Block, Delta, ModelError, OnDelta, Reply, Stop, ToolCall, Usage};

const RESPONSES: Protocol = Protocol::Responses;

#[derive(Default)]
pub struct Stream {
    blocks: Vec<Block>,
    items: usize,
    argument_bytes: usize,
    /// Text whose item has not ended, and never will if the reply is cut.
    open_text: String,
    refusal: Option<String>,
    stop: Option<Stop>,
    usage: Usage,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        if data.trim() == "[DONE]" {
            return Ok(ControlFlow::Break(()));
        }
        let event = parse_event(data)?;
        let (piece, response) = (string(&event["delta"]), &event["response"]);
        match string(&event["type"]).trim_start_matches("response.") {
            "output_text.delta" => {
                self.open_text.push_str(piece);
                on_delta(Delta::Text(piece.to_owned()));
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                on_delta(Delta::Thinking(piece.to_owned()));
            }
            "reasoning_summary_part.added" if count(&event["summary_index"]) > 0 => {
                on_delta(Delta::Thinking("\n\n".to_owned()));
            }
            "function_call_arguments.delta" => self.argument_bytes += piece.len(),
            "output_item.done" => self.add(&event["item"], on_delta),
            "failed" => return Err(ModelError::from_body(None, &response["error"].to_string())),
            "completed" | "incomplete" => {
                // Some servers end no item but in the response as a whole.
                for item in list(&response["output"]).iter().skip(self.items) {
                    self.add(item, on_delta);
                }
                self.stop = Some(match string(&response["incomplete_details"]["reason"]) {
                    "" if event["type"] == "response.completed" => Stop::Finished,
                    "content_filter" => Stop::Refused(None),
                    _ => Stop::Cut,
                });
                let (usage, details) =
                    (&response["usage"], &response["usage"]["input_tokens_details"]);
                self.usage = Usage::of_totals(
                    count(&usage["input_tokens"]),
                    (count(&details["cached_tokens"]), count(&details["cache_write_tokens"])),
                    count(&usage["output_tokens"]),
                );
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn extent(&self) -> Extent {
        Extent { blocks: self.items, arguments: self.argument_bytes }
    }

    fn finish(mut self: Box<Self>) -> Result<Reply, ModelError> {
        let stop = self.stop.ok_or_else(ended_early)?;
        let stop = self.refusal.map_or(stop, |explanation| Stop::Refused(Some(explanation)));
        self.blocks.extend(text_block(self.open_text));
        Ok(Reply { blocks: self.blocks, stop, usage: self.usage })
    }
}

impl Stream {
    fn add(&mut self, item: &Value, on_delta: OnDelta<'_>) {
        self.items += 1;
        let texts = |key: &str, inner: &'static str| {
            list(&item[key]).iter().filter_map(move |part| part[inner].as_str())
        };
        match string(&item["type"]) {
            "message" => {
                let text: String = texts("content", "text").collect();
                if std::mem::take(&mut self.open_text).is_empty() && !text.is_empty() {
                    on_delta(Delta::Text(text.clone()));
                }
                if let Some(refusal) = texts("content", "refusal").next() {
                    self.refusal = Some(refusal.to_owned());
                }
                if let Some(block) = text_block(text) {
                    self.blocks.extend(RESPONSES.attachment(item, &["id", "status", "phase"]));
                    self.blocks.push(block);
                }
            }
            "function_call" => {
                let call = ToolCall {
                    id: string(&item["call_id"]).to_owned(),
                    name: string(&item["name"]).to_owned(),
                    arguments: string(&item["arguments"]).to_owned(),
                    ..ToolCall::default()
                };
                if item["status"] != "incomplete" {
                    on_delta(Delta::Call(call.clone()));
                }
                self.blocks.extend(RESPONSES.attachment(item, &["id"]));
                self.blocks.push(Block::Call(call));
            }
            _ => {
                let shown: Vec<_> =
                    texts("summary", "text").chain(texts("content", "text")).collect();
                self.blocks
                    .push(RESPONSES.opaque(json!({"thinking": shown.join("\n\n"), "item": item})));
            }
        }
    }
}
