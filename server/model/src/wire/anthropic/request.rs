use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::wire::{Dialect, Part, Target};
use crate::{Effort, Message, Request, Role};

pub const VERSION: &str = "2026-10-21";

#[derive(Serialize)]
pub struct Head<'a> {
    #[serde(flatten)]
    addressee: Addressee<'a>,
    max_tokens: u32,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<WireTool<'a>>,
    system: Vec<Marked<'a>>,
    messages: [(); 0],
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Addressee<'a> {
    Model(&'a str),
    /// Vertex has the model in the address, and the version here.
    AnthropicVersion(&'a str),
}

#[derive(Serialize)]
struct WireTool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
pub struct WireMessage<'a> {
    role: Role,
    content: Vec<Marked<'a>>,
}

/// A block, and whether the cache should end a prefix at it.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: WireBlock<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum WireBlock<'a> {
    Text {
        text: Cow<'a, str>,
    },
    Image {
        source: Value,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
        #[serde(skip_serializing_if = "Option::is_none")]
        caller: Option<&'a Value>,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(&'a Value),
}

impl<'a> Head<'a> {
    pub fn new(target: &'a Target, request: Request<'a>) -> Self {
        let text = |text: &'a String| Marked::new(WireBlock::Text { text: text.into() });
        let mut system: Vec<_> = request.system.iter().map(text).collect();
        system.iter_mut().take(2).for_each(Marked::mark);
        let tools = target.tools(request).iter().map(|tool| WireTool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.schema,
        });
        let effort = target.effort(request);
        let thinking = match effort {
            Some(Effort::None) => json!({"type": "disabled"}),
            _ => json!({"type": "adaptive", "display": "summarized"}),
        };
        Self {
            addressee: match target.dialect {
                Dialect::Vertex => Addressee::AnthropicVersion(VERSION),
                _ => Addressee::Model(&target.id),
            },
            max_tokens: request.max_tokens,
            stream: true,
            thinking: target.profile.reasons.then_some(thinking),
            tool_choice: target.forbids_tools(request).then(|| json!({"type": "none"})),
            output_config: (effort.filter(|effort| *effort != Effort::None))
                .map(|effort| json!({"effort": effort})),
            tools: tools.collect(),
            system,
            messages: [],
        }
    }
}

/// Of the four breakpoints, two end the system parts and one ends this request. The last is where
/// the previous request ended, which a step with many calls would put out of the cache's reach.
pub fn first_marked(target: &Target, messages: &[Message]) -> usize {
    let is_users =
        |message: &Message| message.role == Role::User && target.parts(message).next().is_some();
    (0..messages.len()).rev().filter(|at| is_users(&messages[*at])).nth(1).unwrap_or(0)
}

/// It `is_late` if it does not come before [`first_marked`].
pub fn item<'a>(
    target: &'a Target,
    message: &'a Message,
    is_late: bool,
) -> Option<WireMessage<'a>> {
    let mut content: Vec<_> = target.parts(message).map(WireBlock::new).map(Marked::new).collect();
    let last = content.last_mut()?;
    if is_late && message.role == Role::User {
        last.mark();
    }
    Some(WireMessage { role: message.role, content })
}

impl<'a> Marked<'a> {
    fn new(block: WireBlock<'a>) -> Self {
        Self { block, cache_control: None }
    }

    fn mark(&mut self) {
        self.cache_control = Some(json!({"type": "ephemeral"}));
    }
}

impl<'a> WireBlock<'a> {
    fn new(part: Part<'a>) -> Self {
        match part {
            Part::Text(text, _) => Self::Text { text },
            Part::Image(image) => Self::Image {
                source: json!({"type": "base64", "media_type": image.media_type, "data": image.data}),
            },
            Part::Call(call, _) => Self::ToolUse {
                id: &call.id,
                name: &call.name,
                input: call.input(),
                caller: call.extra.get("caller"),
            },
            Part::Result(result) => Self::ToolResult {
                tool_use_id: &result.id,
                content: &result.content,
                is_error: !result.ok,
            },
            Part::Own(block) => Self::Verbatim(block),
        }
    }
}
