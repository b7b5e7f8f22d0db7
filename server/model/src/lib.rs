//! Talks to language models: messages, reply streams, retries and one module per wire protocol.
//!
//! Knows nothing of tools' meaning, files or editors, and depends on no other Tandem crate.

pub mod catalog;
mod config;
mod effort;
mod error;
mod hiding;
mod http;
mod keys;
mod message;
mod profile;
pub mod retry;
mod search;
pub mod wire;

use async_trait::async_trait;

pub use config::{Config, ModelConfig, ProviderConfig};
pub use effort::{Effort, Efforts};
pub use error::{ErrorKind, ModelError};
pub use hiding::{
    HIDDEN_KEY, KeyFilter, json_without_keys, keys_in, note_address, note_key, note_setting,
    without_keys,
};
pub use http::{
    Credentials, Events, Headers, HttpModel, Server, lines, read_past, read_reply, root_cause,
};
pub use keys::{key_variables, withhold_key};
pub use message::{
    Block, Image, Message, Reply, Role, Stop, ToolCall, ToolResult, ToolSpec, Usage,
};
pub use profile::{Price, Profile};
pub use search::{Findings, Hit, Searched, WebQuery};
pub use url::Url;
pub use wire::Memo;

#[derive(Debug, Clone, Copy, Default)]
pub struct Request<'a> {
    /// The part that all conversations share comes first, so that it is cached on its own.
    pub system: &'a [String],
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// Spares the work that earlier requests have done on these messages.
    pub memo: Option<&'a Memo>,
    pub max_tokens: u32,
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// The tools stay declared, so that the cache holds, but the model is told not to call them.
    pub tools_are_off: bool,
}

/// A piece of a reply, as it arrives.
#[derive(Debug, Clone, PartialEq)]
pub enum Delta {
    Text(String),
    Thinking(String),
    /// A call whose arguments have all arrived. The reply may still fail.
    Call(ToolCall),
}

impl Delta {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Text(piece) | Self::Thinking(piece) if piece.is_empty())
    }
}

pub type OnDelta<'a> = &'a mut (dyn FnMut(Delta) + Send);
/// Takes a line for the person, which replaces the one before.
pub type OnProgress<'a> = &'a mut (dyn FnMut(String) + Send);

#[async_trait]
pub trait Model: Send + Sync {
    /// `PROVIDER/ID`.
    fn name(&self) -> &str;

    /// A guess until [`Model::prepare`] has succeeded.
    fn profile(&self) -> &Profile;

    /// The name of the model for side jobs. `None` means this one.
    fn small(&self) -> Option<String> {
        None
    }

    /// Starts or asks the server, if this model needs that. Cheap when it has been done.
    async fn prepare(&self, _on_progress: OnProgress<'_>) -> Result<(), ModelError> {
        Ok(())
    }

    /// One attempt at a reply. Dropping the future ends the request.
    async fn reply(&self, request: Request<'_>, on_delta: OnDelta<'_>)
    -> Result<Reply, ModelError>;

    /// Whether its provider searches the web.
    fn can_search(&self) -> bool {
        false
    }

    /// One attempt at a search, in a request of its own.
    async fn search(&self, _search: &WebQuery) -> Result<Searched, ModelError> {
        Err(ModelError::rejected(format!("{} cannot search the web.", self.name())))
    }
}
