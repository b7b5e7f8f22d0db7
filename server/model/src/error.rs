//! Why a request failed, in the terms that decide what to do next.

use std::time::Duration;

use serde_json::Value;

/// Error pages can be whole web sites.
const LONGEST_MESSAGE: usize = 600;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The model has no room for the request now, with the wait that the server asked for.
    Overloaded(Option<Duration>),
    /// A broken stream or another fault that may not come again, with the wait likewise.
    Passing(Option<Duration>),
    /// Nothing answers at the address.
    Unreachable,
    /// The conversation does not fit the model's window.
    TooLong,
    /// The provider no longer accepts the reasoning blocks of the history.
    StaleThinking,
    /// Sending the same request again will not help.
    Rejected,
}

impl ModelError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Whether another model might answer where this one keeps failing.
    pub fn is_overload(&self) -> bool {
        matches!(self.kind, ErrorKind::Overloaded(_))
    }

    pub(crate) fn broken(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Passing(None), message)
    }

    /// From an error body. One that arrives inside a stream has no `status` of its own.
    pub(crate) fn from_body(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let said = error["message"].as_str().or(error.as_str()).unwrap_or(body).trim();
        let said = &said[..said.floor_char_boundary(LONGEST_MESSAGE)];

        let body = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        let code = status.map(u64::from).or(error["code"].as_u64());
        let passing = match code {
            Some(code) => matches!(code, 408 | 409 | 429 | 500..),
            None => !mentions(&["invalid_request", "authentication", "permission", "billing"]),
        };
        let too_long =
            ["is too long", "context_length_exceeded", "exceed_context_size", "request_too_large"];
        let kind = if mentions(&too_long) {
            ErrorKind::TooLong
        } else if mentions(&["enforced_spend_limit_reached", "insufficient_quota"]) {
            ErrorKind::Rejected
        } else if matches!(code, Some(429 | 503 | 529)) || (passing && mentions(&["overloaded"])) {
            ErrorKind::Overloaded(None)
        } else if passing {
            ErrorKind::Passing(None)
        } else if mentions(&["bound to a different conversation"])
            || (mentions(&["thinking"]) && mentions(&["signature"]))
        {
            ErrorKind::StaleThinking
        } else {
            ErrorKind::Rejected
        };
        match status {
            Some(status) => Self::new(kind, format!("HTTP {status}: {said}")),
            None => Self::new(kind, said),
        }
    }
}
