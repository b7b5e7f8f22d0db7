//! What the protocols share in assembling a reply from its events. An unknown event is skipped.

use std::ops::ControlFlow;

use serde_json::Value;

use crate::{Block, ModelError, OnDelta, Reply};

/// How far a reply has got, in what its deltas do not show.
#[derive(Default, PartialEq)]
pub(crate) struct Extent {
    pub blocks: usize,
    /// Grows while the arguments of a call arrive.
    pub arguments: usize,
}

pub(crate) trait Assembler: Send {
    /// Takes the data of one event. Breaks at the last one.
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError>;

    fn extent(&self) -> Extent;

    /// The reply, if the stream got as far as saying how it ended.
    fn finish(self: Box<Self>) -> Result<Reply, ModelError>;
}

pub fn parse_event(data: &str) -> Result<Value, ModelError> {
    let event: Value = serde_json::from_str(data).map_err(|error| {
        ModelError::broken(format!("The stream held an event that is not JSON: {error}"))
    })?;
    match event["error"].is_null() && event["type"] != "error" {
        true => Ok(event),
        false => Err(ModelError::from_body(None, data)),
    }
}

pub fn ended_early() -> ModelError {
    ModelError::broken("The stream ended in the middle of the reply.")
}

/// Providers refuse a history with blank text in it.
pub fn text_block(text: String) -> Option<Block> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}
