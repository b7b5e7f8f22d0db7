//! The wire protocols. Each writes a request, and assembles a reply from a stream of events.
//!
//! Events are read leniently: a missing or null field is empty, and an unknown event is skipped.

mod anthropic;
mod body;
mod chat;
mod gemini;
mod ollama;
mod responses;
mod search;
mod target;

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

pub use body::Memo;
pub(crate) use search::Trail;
pub(crate) use target::Part;
pub use target::Target;

use crate::{Block, Headers, Image, ModelError, OnDelta, Reply, ToolSpec};

/// The one key of an opaque block whose fields belong to the text or call after it. Kept apart
/// from that, a signature is dropped along with the reasoning that it stands for.
const ATTACH: &str = "attach";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Protocol {
    Anthropic,
    Responses,
    Chat,
    Gemini,
    Ollama,
}

/// Servers that depart from the protocol that they speak.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Plain,
    /// Has renamed and restricted fields of Chat Completions that its imitators keep.
    OpenAi,
    OpenRouter,
    DeepSeek,
    LlamaCpp,
    Vertex,
}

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

impl Protocol {
    /// The header that usually carries the key.
    pub fn key_header(self) -> &'static str {
        match self {
            Self::Anthropic => "x-api-key",
            Self::Gemini => "x-goog-api-key",
            Self::Responses | Self::Chat | Self::Ollama => "authorization",
        }
    }

    pub fn headers(self) -> Headers {
        let version = ("anthropic-version".to_owned(), anthropic::VERSION.to_owned());
        Vec::from_iter((self == Self::Anthropic).then_some(version))
    }

    pub(crate) fn assembler(self) -> Box<dyn Assembler> {
        match self {
            Self::Anthropic => Box::<anthropic::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Chat => Box::<chat::Stream>::default(),
            Self::Gemini => Box::<gemini::Stream>::default(),
            Self::Ollama => Box::<ollama::Stream>::default(),
        }
    }

    fn opaque(self, block: Value) -> Block {
        Block::Opaque { protocol: self, model: String::new(), block }
    }

    /// Those of `keys` that `object` has, for the block that follows.
    fn attachment(self, object: &Value, keys: &[&str]) -> Option<Block> {
        let present = keys.iter().filter(|key| !object[**key].is_null());
        let fields: Map<_, _> =
            present.map(|key| (key.to_string(), object[*key].clone())).collect();
        (!fields.is_empty()).then(|| self.opaque(json!({ATTACH: fields})))
    }
}

impl Target {
    pub(crate) fn url(&self, base: &Url) -> Url {
        let (id, path) = (&self.id, base.path().trim_end_matches('/'));
        let path_or = |usual| if path.is_empty() { usual } else { path };
        let mut url = base.clone();
        url.set_path(&match self.protocol {
            Protocol::Anthropic if self.dialect == Dialect::Vertex => {
                format!("{path}/models/{id}:streamRawPredict")
            }
            Protocol::Anthropic => format!("{}/v1/messages", path.trim_end_matches("/v1")),
            Protocol::Responses => format!("{}/responses", path_or("/v1")),
            Protocol::Chat => format!("{}/chat/completions", path_or("/v1")),
            Protocol::Gemini => format!("{}/models/{id}:streamGenerateContent", path_or("/v1beta")),
            Protocol::Ollama => format!("{path}/api/chat"),
        });
        if self.protocol == Protocol::Gemini {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }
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

fn ended_early() -> ModelError {
    ModelError::broken("The stream ended in the middle of the reply.")
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// The keys of `object` that are not `known` and not null.
fn other_keys(object: &Value, known: &[&str]) -> Map<String, Value> {
    let entries = object.as_object().into_iter().flatten();
    let others = entries.filter(|(key, value)| !known.contains(&key.as_str()) && !value.is_null());
    others.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn merged(mut object: Value, more: &Value) -> Value {
    if let Some(object) = object.as_object_mut() {
        object.extend(other_keys(more, &[]));
    }
    object
}

/// Providers refuse a history with blank text in it.
fn text_block(text: String) -> Option<Block> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.data)
}

/// A tool as Chat Completions and Ollama declare it.
fn function_tool(ToolSpec { name, description, schema }: &ToolSpec) -> Value {
    let function = json!({"name": name, "description": description, "parameters": schema});
    json!({"type": "function", "function": function})
}

/// FNV-1a, which unlike the standard library's hasher is the same in every version.
fn fingerprint(text: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
