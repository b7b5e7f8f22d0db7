use std::ops::ControlFlow;

use serde_json::{Map, Value};

use super::nesting::Nesting;
use crate::wire::{
    Assembler, Extent, Protocol, count, ended_early, list, other_keys, parse_event, string,
    text_block,
};
use crate::{Block, Delta, ErrorKind, ModelError, OnDelta, Reply, Stop, ToolCall, Usage};

const REASONING_KEYS: [&str; 2] = ["reasoning_content", "reasoning"];

#[derive(Default)]
pub struct Stream {
    text: String,
    /// With the key that this server uses for it.
    reasoning: Option<(&'static str, String)>,
    /// OpenRouter's form of reasoning, which holds the signatures.
    details: Vec<Value>,
    refusal: String,
    calls: Vec<Partial>,
    announced: usize,
    stop: Option<Stop>,
    usage: Usage,
}

#[derive(Default)]
struct Partial {
    /// As the server gave it.
    index: Option<u64>,
    call: ToolCall,
    nesting: Nesting,
}

impl Assembler for Stream {
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError> {
        if data.trim() == "[DONE]" {
            self.stop.get_or_insert_default();
            return Ok(ControlFlow::Break(()));
        }
        let chunk = parse_event(data)?;
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        let delta = &choice["delta"];
        let piece = |key: &str| Some(string(&delta[key])).filter(|piece| !piece.is_empty());
        if let Some((key, piece)) = REASONING_KEYS.iter().find_map(|key| Some((*key, piece(key)?)))
        {
            self.reasoning.get_or_insert((key, String::new())).1.push_str(piece);
            on_delta(Delta::Thinking(piece.to_owned()));
        }
        if let Some(piece) = piece("content") {
            self.text.push_str(piece);
            on_delta(Delta::Text(piece.to_owned()));
        }
        self.refusal.push_str(string(&delta["refusal"]));
        list(&delta["reasoning_details"]).iter().for_each(|piece| self.extend_details(piece));
        list(&delta["tool_calls"]).iter().for_each(|piece| self.extend_call(piece));
        self.announce_whole_calls(on_delta);
        match string(&choice["finish_reason"]) {
            "" => {}
            "length" => self.stop = Some(Stop::Cut),
            "content_filter" => self.stop = Some(Stop::Refused(None)),
            "error" => return Err(ModelError::broken("The server ended the reply with an error.")),
            "insufficient_system_resource" => {
                let cause = "The server ran short of resources.";
                return Err(ModelError::new(ErrorKind::Overloaded(None), cause));
            }
            _ => self.stop = Some(Stop::Finished),
        }
        if let Some(prompt) = usage["prompt_tokens"].as_u64() {
            let details = &usage["prompt_tokens_details"];
            let read =
                count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
            let cached = (read, count(&details["cache_write_tokens"]));
            self.usage = Usage::of_totals(prompt, cached, self.usage.output);
        }
        self.usage.output = usage["completion_tokens"].as_u64().unwrap_or(self.usage.output);
        Ok(ControlFlow::Continue(()))
    }

    fn extent(&self) -> Extent {
        let arguments = self.calls.last().map_or(0, |last| last.call.arguments.len());
        Extent { blocks: self.calls.len(), arguments }
    }

    fn finish(self: Box<Self>) -> Result<Reply, ModelError> {
        let stop = match self.refusal.is_empty() {
            true => self.stop.ok_or_else(ended_early)?,
            false => Stop::Refused(Some(self.refusal)),
        };
        let mut reasoning = Map::new();
        reasoning.extend(self.reasoning.map(|(key, text)| (key.to_owned(), text.into())));
        if !self.details.is_empty() {
            reasoning.insert("reasoning_details".to_owned(), self.details.into());
        }
        let mut blocks = Vec::new();
        blocks.extend((!reasoning.is_empty()).then(|| Protocol::Chat.opaque(reasoning.into())));
        blocks.extend(text_block(self.text));
        for Partial { mut call, .. } in self.calls {
            let extra = std::mem::take(&mut call.extra).into();
            blocks.extend(Protocol::Chat.attachment(&extra, &["extra_content"]));
            blocks.push(Block::Call(call));
        }
        Ok(Reply { blocks, stop, usage: self.usage })
    }
}

impl Stream {
    /// A signature covers a whole thought, which arrives in pieces.
    fn extend_details(&mut self, piece: &Value) {
        let goes_on = |last: &&mut Value| {
            let is_closed = !string(&last["signature"]).is_empty() || !last["data"].is_null();
            !is_closed && last["type"] == piece["type"] && last["index"] == piece["index"]
        };
        let Some(Value::Object(last)) = self.details.last_mut().filter(goes_on) else {
            return self.details.push(piece.clone());
        };
        for (key, value) in other_keys(piece, &[]) {
            match (key.as_str(), last.get_mut(&key)) {
                ("text" | "summary", Some(Value::String(so_far))) => {
                    so_far.push_str(string(&value))
                }
                _ => _ = last.insert(key, value),
            }
        }
    }

    /// Servers leave out the index, the id or both, or give every call the same one.
    fn extend_call(&mut self, piece: &Value) {
        let (index, id) = (piece["index"].as_u64(), string(&piece["id"]));
        let (name, arguments) =
            (string(&piece["function"]["name"]), &piece["function"]["arguments"]);
        let arguments = match arguments {
            Value::Object(_) => arguments.to_string(),
            _ => string(arguments).to_owned(),
        };
        let latest = self.calls.iter().rposition(|known| index.is_none() || known.index == index);
        let continued = latest.filter(|&at| {
            let known @ Partial { call, .. } = &self.calls[at];
            let starts_over = !name.is_empty() && !arguments.is_empty() && known.is_whole();
            let other_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
            !(starts_over || (other_id && !name.is_empty()))
        });
        let at = continued.unwrap_or_else(|| {
            self.calls.push(Partial { index, ..Partial::default() });
            self.calls.len() - 1
        });
        let Partial { call, nesting, .. } = &mut self.calls[at];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                value.clone_into(field);
            }
        }
        nesting.follow(&arguments);
        call.arguments.push_str(&arguments);
        call.extra.extend(other_keys(piece, &["index", "id", "type", "function"]));
    }

    /// No event ends a call, but arguments that form an object cannot go on.
    fn announce_whole_calls(&mut self, on_delta: OnDelta<'_>) {
        while let Some(Partial { call, .. }) =
            self.calls.get(self.announced).filter(|next| next.is_whole())
        {
            on_delta(Delta::Call(ToolCall { extra: Map::new(), ..call.clone() }));
            self.announced += 1;
        }
    }
}

impl Partial {
    fn is_whole(&self) -> bool {
        self.nesting.is_closed()
            && self.call.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<serde::de::IgnoredAny>(&self.call.arguments).is_ok()
    }
}
