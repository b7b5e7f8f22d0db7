//! The model that a request is for, its address, and the part of a history that it can take.

use std::borrow::Cow;

use serde_json::Value;
use url::Url;

use super::{ATTACH, Dialect, Protocol};
use crate::{Block, Effort, Image, Message, Profile, Request, ToolCall, ToolResult, ToolSpec};

const NO_IMAGE: &str = "[An image, which this model cannot see.]";

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// `PROVIDER/ID`.
    pub name: String,
    pub id: String,
    pub protocol: Protocol,
    pub dialect: Dialect,
    pub profile: Profile,
}

/// Text and calls come with the fields that the model attached to them, or null.
pub(crate) enum Part<'a> {
    Text(Cow<'a, str>, &'a Value),
    Image(&'a Image),
    Call(&'a ToolCall, &'a Value),
    Result(&'a ToolResult),
    /// Reasoning, or another block that only this model understands.
    Own(&'a Value),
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

    /// Depends on nothing but the message and the model, so each request extends the one before,
    /// and a model that comes back finds the history that it signed.
    pub(crate) fn parts<'a>(&'a self, message: &'a Message) -> impl Iterator<Item = Part<'a>> {
        let Profile { calls_tools, sees_images, .. } = self.profile;
        let mut pending = &Value::Null;
        message.blocks.iter().filter_map(move |block| {
            let attached = std::mem::replace(&mut pending, &Value::Null);
            let told = |text: String| Part::Text(text.into(), &Value::Null);
            Some(match block {
                Block::Text { text } => Part::Text(text.into(), attached),
                Block::Image(image) if sees_images => Part::Image(image),
                Block::Image(_) => told(NO_IMAGE.to_owned()),
                Block::Call(call) if calls_tools => Part::Call(call, attached),
                Block::Call(call) => told(format!("[Called {} {}]", call.name, call.input())),
                Block::Result(result) if calls_tools => Part::Result(result),
                Block::Result(result) => told(format!("[The call's result]\n{}", result.content)),
                Block::Opaque { protocol, model, block } => {
                    let is_own = model.is_empty() || *model == self.name;
                    // A damaged log can hold anything here.
                    (is_own && *protocol == self.protocol && block.is_object()).then_some(())?;
                    pending = &block[ATTACH];
                    pending.is_null().then_some(Part::Own(block))?
                }
            })
        })
    }

    /// The call with this id, and its attached fields. Results come right after their calls.
    pub(crate) fn call<'a>(
        &'a self,
        earlier: &'a [Message],
        id: &str,
    ) -> Option<(&'a ToolCall, &'a Value)> {
        self.parts(earlier.last()?).find_map(|part| match part {
            Part::Call(call, attached) if call.id == id => Some((call, attached)),
            _ => None,
        })
    }

    pub(crate) fn tools<'a>(&self, request: Request<'a>) -> &'a [ToolSpec] {
        if self.profile.calls_tools { request.tools } else { &[] }
    }

    pub(crate) fn forbids_tools(&self, request: Request<'_>) -> bool {
        request.tools_are_off && !self.tools(request).is_empty()
    }

    pub(crate) fn effort(&self, request: Request<'_>) -> Option<Effort> {
        self.profile.efforts.nearest(request.effort?)
    }
}
