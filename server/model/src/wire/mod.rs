//! The wire protocols. Each writes a request, and assembles a reply from a stream of events.
//!
//! Events are read leniently: a missing or null field is empty, and an unknown event is skipped.

mod anthropic;
mod chat;

use std::ops::ControlFlow;

use reqwest::RequestBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Block, ModelError, OnDelta, Profile, Reply, Request};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Protocol {
    Anthropic,
    Chat,
}

/// The model that a request is for.
#[derive(Debug, Clone)]
pub struct Target {
    pub id: String,
    pub profile: Profile,
    /// OpenAI's own server, which has renamed fields that its imitators keep.
    pub is_openai: bool,
}

pub trait Assembler: Send {
    /// Takes the data of one event. Breaks at the last one.
    fn feed(&mut self, data: &str, on_delta: OnDelta<'_>) -> Result<ControlFlow<()>, ModelError>;

    /// The reply, if the stream got as far as saying how it ended.
    fn finish(self: Box<Self>) -> Result<Reply, ModelError>;
}

impl Protocol {
    pub fn encode(self, target: &Target, request: Request<'_>) -> Vec<u8> {
        let body = match self {
            Self::Anthropic => serde_json::to_vec(&anthropic::Body::new(target, request)),
            Self::Chat => serde_json::to_vec(&chat::Body::new(target, request)),
        };
        body.expect("a request has only string keys")
    }

    pub fn assembler(self) -> Box<dyn Assembler> {
        match self {
            Self::Anthropic => Box::<anthropic::Stream>::default(),
            Self::Chat => Box::<chat::Stream>::default(),
        }
    }

    pub(crate) fn endpoint(self, base: &str) -> String {
        match self {
            Self::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
            Self::Chat if base.is_empty() => "/v1/chat/completions".to_owned(),
            Self::Chat => format!("{base}/chat/completions"),
        }
    }

    pub(crate) fn authorize(self, post: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match (self, key) {
            (Self::Anthropic, None) => post.header("anthropic-version", anthropic::VERSION),
            (Self::Anthropic, Some(key)) => self.authorize(post, None).header("x-api-key", key),
            (Self::Chat, None) => post,
            (Self::Chat, Some(key)) => post.bearer_auth(key),
        }
    }
}

fn parse_event(data: &str) -> Result<Value, ModelError> {
    let event: Value = serde_json::from_str(data).map_err(|error| {
        ModelError::broken(format!("The stream held an event that is not JSON: {error}"))
    })?;
    match event.get("error") {
        None | Some(Value::Null) => Ok(event),
        Some(_) => Err(ModelError::from_body(None, data)),
    }
}

fn ended_early() -> ModelError {
    ModelError::broken("The stream ended in the middle of the reply.")
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The keys of `object` that are not `known` and not null.
fn other_keys(object: &Value, known: &[&str]) -> Map<String, Value> {
    let entries = object.as_object().into_iter().flatten();
    let others = entries.filter(|(key, value)| !known.contains(&key.as_str()) && !value.is_null());
    others.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Providers refuse a history with blank text in it.
fn text_block(text: String) -> Option<Block> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}
