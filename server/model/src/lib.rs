//! Talks to language models: messages, reply streams, retries and one module per wire protocol.
//!
//! Knows nothing of tools' meaning, files or editors, and depends on no other Tandem crate.

mod catalog;
mod error;
mod http;
mod message;
mod provider;
pub mod retry;
pub mod wire;

use async_trait::async_trait;

pub use catalog::{Price, Profile};
pub use error::{ErrorKind, ModelError};
pub use message::{
    Block, Image, Message, Reply, Role, Stop, ToolCall, ToolResult, ToolSpec, Usage,
};
pub use provider::{KEY_VARIABLES, available, connect};

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The part that all conversations share comes first, so that it is cached on its own.
    pub system: &'a [String],
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    pub max_tokens: u32,
}

/// A piece of a reply, as it arrives.
#[derive(Debug, Clone, PartialEq)]
pub enum Delta {
    Text(String),
    Thinking(String),
    /// A call whose arguments have all arrived. The reply may still fail.
    Call(ToolCall),
}

pub type OnDelta<'a> = &'a mut (dyn FnMut(Delta) + Send);

#[async_trait]
pub trait Model: Send + Sync {
    /// `PROVIDER/ID`.
    fn name(&self) -> &str;

    fn profile(&self) -> &Profile;

    /// One attempt at a reply. Dropping the future ends the request.
    async fn reply(&self, request: Request<'_>, on_delta: OnDelta<'_>)
    -> Result<Reply, ModelError>;
}
