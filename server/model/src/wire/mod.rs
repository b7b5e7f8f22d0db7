//! The wire protocols. Each writes a request, and assembles a reply from a stream of events.

mod anthropic;
mod assembler;
mod body;
mod chat;
mod gemini;
mod json;
mod ollama;
mod responses;
mod search;
mod target;

use std::hash::Hasher;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use assembler::parse_event;
use assembler::{Assembler, Extent, ended_early, text_block};
pub use body::Memo;
use json::{count, list, merged, other_keys, string};
pub(crate) use search::Trail;
pub(crate) use target::Part;
pub use target::Target;

use crate::{Block, Headers, Image, ToolSpec};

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
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}
