//! A conversation in the form that every wire protocol is written from. It is also what is stored.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::wire::Protocol;

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Block {
    Text {
        text: String,
    },
    Image(Image),
    Call(ToolCall),
    Result(ToolResult),
    /// Reasoning, or anything else that only the model that wrote it understands. Replayed verbatim.
    Opaque {
        protocol: Protocol,
        /// `PROVIDER/ID`. Empty stands for any model of the protocol.
        #[serde(default)]
        model: String,
        block: Value,
    },
}

impl Block {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text } => Some(text),
            _ => None,
        }
    }

    pub fn call(&self) -> Option<&ToolCall> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The readable part of a reasoning block.
    pub fn thinking(&self) -> Option<&str> {
        let Self::Opaque { block, .. } = self else { return None };
        ["thinking", "reasoning_content", "reasoning"].iter().find_map(|key| block[key].as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    /// Base64.
    pub data: String,
}

impl Image {
    /// An image that providers refuse would spoil every later request.
    pub fn check(&self) -> Result<(), String> {
        let signature = match self.media_type.as_str() {
            "image/png" => "iVBORw0KGg",
            "image/jpeg" => "/9j/",
            "image/gif" => "R0lGOD",
            "image/webp" => "UklGR",
            other => return Err(format!("An image must be PNG, JPEG, GIF or WebP, not {other}.")),
        };
        let is_base64 =
            self.data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        let is_sound = is_base64 && self.data.starts_with(signature);
        is_sound.then_some(()).ok_or_else(|| format!("That is not {} in base64.", self.media_type))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so not always JSON.
    pub arguments: String,
    /// The provider's other keys.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
}

impl ToolCall {
    /// The arguments as providers accept them in a history: an object, empty if they were broken.
    pub(crate) fn input(&self) -> &RawValue {
        let object = serde_json::from_str::<&RawValue>(&self.arguments).ok();
        object
            .filter(|raw| raw.get().starts_with('{'))
            .unwrap_or_else(|| serde_json::from_str("{}").expect("an empty object is JSON"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub id: String,
    pub content: String,
    pub ok: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub blocks: Vec<Block>,
    pub stop: Stop,
    pub usage: Usage,
}

/// Whether there are calls to run is read from the blocks: providers misreport it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stop {
    #[default]
    Finished,
    /// Cut by the output limit.
    Cut,
    /// The provider wants the same conversation sent again.
    Paused,
    Refused(Option<String>),
}

/// Token counts. `input` leaves out what was read from or written to the cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// For the provider's own tools, in millionths of a dollar. It is stored only as part of a cost.
    #[serde(skip)]
    pub fee: u64,
}

impl Usage {
    /// For providers whose count of the `prompt` takes in the cache's reads and writes.
    pub(crate) fn of_totals(
        prompt: u64,
        (cache_read, cache_write): (u64, u64),
        output: u64,
    ) -> Self {
        let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
        Self { input, output, cache_read, cache_write, fee: 0 }
    }

    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}
