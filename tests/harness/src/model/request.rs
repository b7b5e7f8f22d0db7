//! A recorded request, seen the same way in every protocol.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::http::Received;
use super::{Protocol, gemini, ollama, responses};

/// Clouds put more in front of these.
const ENDPOINTS: [(&str, Protocol); 6] = [
    ("/v1/messages", Protocol::Messages),
    (":streamRawPredict", Protocol::Messages),
    ("/v1/chat/completions", Protocol::Chat),
    ("/v1/responses", Protocol::Responses),
    (":streamGenerateContent?alt=sse", Protocol::Gemini),
    ("/api/chat", Protocol::Ollama),
];

#[derive(Clone)]
pub struct Request {
    pub protocol: Protocol,
    /// The method and the path, such as `POST /v1/messages`.
    pub target: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Arc<Value>,
    /// The body of Messages or Chat Completions, and that of any other as the latter would be.
    pub(super) view: Arc<Value>,
    /// The length of the body in bytes.
    pub size: usize,
    pub(super) index: usize,
    /// The reply before it was paused, so it may end with that reply.
    pub(super) follows_pause: bool,
}

/// The result of one tool call, as the model gets it.
#[derive(Clone, Debug)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    /// Only Messages and Gemini have such a flag. Elsewhere it is always false.
    pub is_error: bool,
}

impl ToolResult {
    /// The text of a call that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(!self.is_error, "the call failed: {}", self.text);
        &self.text
    }

    /// The text of a call that must have failed.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert!(self.is_error, "the call succeeded: {}", self.text);
        &self.text
    }
}

impl Request {
    pub(super) fn parse(received: Received) -> Result<Self, String> {
        let protocol = ENDPOINTS.iter().find(|(end, _)| received.target.ends_with(end));
        let protocol = protocol.ok_or(format!("there is no endpoint {}", received.target))?.1;
        let body = serde_json::from_slice(&received.body)
            .map_err(|error| format!("the body is not JSON: {error}"))?;
        let body = Arc::new(body);
        let view = match protocol {
            Protocol::Messages | Protocol::Chat => Arc::clone(&body),
            Protocol::Responses => responses::view(&body).into(),
            Protocol::Gemini => gemini::view(&body).into(),
            Protocol::Ollama => ollama::view(&body).into(),
        };
        let size = received.body.len();
        Ok(Self {
            protocol,
            headers: received.headers,
            target: received.target,
            body,
            view,
            size,
            index: 0,
            follows_pause: false,
        })
    }

    /// Its id, from the path if it is there.
    pub fn model(&self) -> &str {
        let in_path =
            self.target.split_once("/models/").and_then(|(_, rest)| rest.split(':').next());
        in_path.unwrap_or(string(&self.body["model"]))
    }

    pub fn messages(&self) -> &[Value] {
        list(&self.view["messages"])
    }

    pub fn system(&self) -> String {
        match self.protocol {
            Protocol::Messages => text_of(&self.body["system"]),
            _ => text_by(&["system", "developer"], self.messages()),
        }
    }

    pub fn tool_names(&self) -> Vec<&str> {
        let tools = list(&self.view["tools"]).iter();
        let tools = tools.map(|tool| tool.get("function").unwrap_or(tool));
        // The provider runs its search itself.
        let own = tools.filter(|tool| !string(&tool["type"]).starts_with("web_search"));
        own.map(|tool| string(&tool["name"])).collect()
    }

    /// The limit on output tokens.
    pub fn max_tokens(&self) -> Option<u64> {
        self.view["max_tokens"].as_u64().or(self.body["max_completion_tokens"].as_u64())
    }

    /// The user text since the last assistant message: prompts, attachments and notes.
    pub fn user_text(&self) -> String {
        text_by(&["user"], self.news())
    }

    /// The text of every assistant message.
    pub fn assistant_text(&self) -> String {
        text_by(&["assistant"], self.messages())
    }

    /// The tool results since the last assistant message.
    pub fn results(&self) -> Vec<ToolResult> {
        self.news().iter().flat_map(results_in).collect()
    }

    /// The one tool result since the last assistant message.
    #[track_caller]
    pub fn result(&self) -> ToolResult {
        let mut results = self.results();
        assert_eq!(results.len(), 1, "expected one tool result in {self:?}");
        results.remove(0)
    }

    /// Every tool result of the conversation.
    pub fn all_results(&self) -> Vec<ToolResult> {
        self.messages().iter().flat_map(results_in).collect()
    }

    /// Everything that the model is told since the last assistant message: results, then text.
    pub fn told(&self) -> String {
        self.results().into_iter().map(|result| result.text + "\n").collect::<String>()
            + &self.user_text()
    }

    /// Whether `text` is anywhere in the body.
    pub fn mentions(&self, text: &str) -> bool {
        let quoted = json!(text).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// Whether it starts with all of an earlier request, so that a cache would hold.
    pub fn extends(&self, earlier: &Self) -> bool {
        super::rules::check_extends(earlier, self).is_ok()
    }

    fn news(&self) -> &[Value] {
        let messages = self.messages();
        let last_reply = messages.iter().rposition(|message| message["role"] == "assistant");
        &messages[last_reply.map_or(0, |index| index + 1)..]
    }

    /// What caches and signatures depend on, up to a number of messages, as comparable pieces.
    ///
    /// Cache breakpoints are left out, and so are the borders between messages of one role, which
    /// the API merges.
    pub(super) fn prefix(&self, messages: usize) -> Vec<String> {
        let piece = |label: &str, mut value: Value| {
            if let Some(object) = value.as_object_mut() {
                object.shift_remove("cache_control");
            }
            format!("{label}: {value}")
        };
        let tools = list(&self.view["tools"]).iter().map(|tool| piece("tool", tool.clone()));
        let system = blocks(&self.body["system"]).into_iter().map(|block| piece("system", block));
        let mut pieces: Vec<_> = tools.chain(system).collect();
        for message in self.messages().iter().take(messages) {
            let parts = match self.protocol {
                Protocol::Messages => blocks(&message["content"]),
                _ => vec![message.clone()],
            };
            pieces.extend(parts.into_iter().map(|part| piece(string(&message["role"]), part)));
        }
        pieces
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a request that ends with {:.2000}", json!(self.news()).to_string())
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Content as a list of blocks, for which a plain string is short.
pub(super) fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        other => list(other).to_vec(),
    }
}

pub(super) fn results_in(message: &Value) -> Vec<ToolResult> {
    let result = |holder: &Value, id: &str| ToolResult {
        id: string(&holder[id]).into(),
        text: text_of(&holder["content"]),
        is_error: holder["is_error"] == true,
    };
    if message["role"] == "tool" {
        return vec![result(message, "tool_call_id")];
    }
    let blocks = list(&message["content"]).iter().filter(|block| block["type"] == "tool_result");
    blocks.map(|block| result(block, "tool_use_id")).collect()
}

fn text_of(content: &Value) -> String {
    let blocks = blocks(content);
    blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn text_by(roles: &[&str], messages: &[Value]) -> String {
    let chosen = messages.iter().filter(|message| roles.contains(&string(&message["role"])));
    let texts = chosen.map(|message| text_of(&message["content"])).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("\n")
}
