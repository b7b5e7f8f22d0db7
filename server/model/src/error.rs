//! Why a request failed, in the terms that decide what to do next.

use std::time::Duration;

use serde_json::Value;

// Few providers have a code for these, so their words have to do.
const TOO_LONG: &[&str] = &[
    "is too long",
    "prompt too long",
    "context_length_exceeded",
    "exceed_context_size",
    "exceed context limit",
    "exceeds the context",
    "exceeds the maximum number of tokens",
    "maximum context length",
];
const STALE: &[&str] = &[
    "bound to a different conversation",
    "invalid_encrypted_content",
    "of type 'reasoning'",
    "required 'reasoning' item",
    "item with id 'rs_",
    "thought signature",
    "thought_signature",
];
const OVERLOAD: &[&str] = &["overloaded", "rate_limit", "resource_exhausted"];
const OUT_OF_MONEY: &[&str] = &["enforced_spend_limit_reached", "insufficient_quota"];
const FINAL: &[&str] = &["invalid_", "authentication", "permission", "billing", "_policy"];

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
    /// Nothing answers at the address, or it has fallen silent.
    Unreachable,
    /// The conversation does not fit the model's window.
    TooLong,
    /// In bytes, which says nothing of the window.
    TooLarge,
    /// The provider no longer accepts the reasoning blocks of the history.
    StaleThinking,
    /// Sending the same request again will not help.
    Rejected,
}

impl ModelError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Whether the same request would fail again, while another might do.
    pub fn is_about_the_request(&self) -> bool {
        matches!(self.kind, ErrorKind::Rejected | ErrorKind::TooLong | ErrorKind::TooLarge)
    }

    /// Whether another model might answer where this one keeps failing.
    pub fn is_overload(&self) -> bool {
        matches!(self.kind, ErrorKind::Overloaded(_))
    }

    pub fn rejected(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Rejected, message)
    }

    pub(crate) fn broken(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Passing(None), message)
    }

    /// From an error body. One that arrives inside a stream has no `status` of its own.
    pub(crate) fn from_body(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let mut said =
            error["message"].as_str().or(error.as_str()).unwrap_or(body).trim().to_owned();
        // OpenRouter's own message is only that the provider behind it failed.
        if let Some(cause) = error["metadata"]["raw"].as_str() {
            said = format!("{said}: {cause}");
        }

        let body = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        let code = status.map(u64::from).or(error["code"].as_u64());
        let passing = code.map_or(!mentions(FINAL), |code| matches!(code, 408 | 409 | 429 | 500..));
        let kind = if mentions(TOO_LONG) {
            ErrorKind::TooLong
        } else if code == Some(413) || mentions(&["request_too_large"]) {
            ErrorKind::TooLarge
        } else if mentions(OUT_OF_MONEY) {
            ErrorKind::Rejected
        } else if matches!(code, Some(429 | 503 | 529)) || (passing && mentions(OVERLOAD)) {
            ErrorKind::Overloaded(retry_delay(error))
        } else if passing {
            ErrorKind::Passing(None)
        } else if mentions(STALE) || (mentions(&["thinking"]) && mentions(&["signature"])) {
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

/// Google puts the wait in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|it| it["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}
