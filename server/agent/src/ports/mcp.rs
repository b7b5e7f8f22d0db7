//! MCP servers, which all of a process's conversations share. `tandem-mcp` makes this real.
//!
//! Whatever comes from a server is outside text. Errors name their server.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tandem_model::{Image, ToolSpec};

/// Begins the name of every MCP tool and prompt.
pub const PREFIX: &str = "mcp__";

/// With only the characters that every provider takes in a tool's name.
pub fn valid(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

pub type NewClient = Arc<dyn Fn() -> Arc<dyn Mcp> + Send + Sync>;
pub type Warn = Arc<dyn Fn(String) + Send + Sync>;

/// Dropping a request's future cancels the request.
#[async_trait]
pub trait Mcp: Send + Sync {
    /// Starts and stops servers in the background, so that these are the ones. `warn` is told when
    /// one of them fails.
    fn configure(&self, servers: &BTreeMap<String, Config>, warn: Warn);

    fn servers(&self) -> Vec<Server>;

    /// Waits until no server is pending.
    async fn settled(&self);

    /// The server with up-to-date lists. One that is down is tried again.
    async fn refresh(&self, server: &str) -> Result<Server, String>;

    async fn reconnect(&self, server: &str) -> Result<Server, String>;

    /// `show` gets the address at which the person signs in.
    async fn sign_in(&self, server: &str, show: Warn) -> Result<Server, String>;

    /// Waits for the connection. What may have run is never sent again.
    async fn request(
        &self,
        server: &str,
        request: Request<'_>,
        caller: &dyn Caller,
    ) -> Result<Reply, String>;

    /// Gives the servers a moment to end of their own accord.
    async fn close(&self);
}

/// Whoever waits for a request.
#[async_trait]
pub trait Caller: Send + Sync {
    fn progress(&self, _line: String) {}

    async fn elicit(&self, _question: Elicitation) -> Elicited {
        Elicited::Cancel
    }
}

/// Shows nothing and answers nothing.
impl Caller for () {}

/// With its variables filled in, so it may hold secrets.
#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub transport: Transport,
    /// For one request.
    pub timeout: Option<Duration>,
    /// The command or address as it was written, and where.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Transport {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http(Remote),
    Sse(Remote),
    WebSocket(Remote),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Remote {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub oauth: OAuth,
}

/// For an authorisation server that does not register clients by itself.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Of the redirect address, http://localhost:PORT/callback.
    pub callback_port: Option<u16>,
    /// Separated by spaces.
    pub scopes: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Server {
    pub name: String,
    /// `mcp__NAME__`, made valid.
    pub prefix: String,
    /// From its [`Config`].
    pub summary: String,
    pub is_local: bool,
    pub state: State,
    /// As last listed, so it outlasts a lost connection.
    pub offer: Arc<Offer>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    Pending,
    Connected,
    NeedsSignIn,
    Failed(String),
}

#[derive(Debug, Default)]
pub struct Offer {
    /// The revision of MCP that the server speaks. Empty until it has connected.
    pub revision: String,
    pub instructions: String,
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    /// Templates too.
    pub resources: Vec<Resource>,
    /// One of its lists was too long to read to the end.
    pub is_cut: bool,
}

#[derive(Debug, Clone)]
pub struct Tool {
    /// Under a name that is unique, and valid for every provider.
    pub spec: ToolSpec,
    pub own_name: String,
    /// The server's word.
    pub is_read_only: bool,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    /// Without the slash.
    pub command: String,
    pub own_name: String,
    pub description: String,
    pub arguments: Vec<Argument>,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub name: String,
    pub is_required: bool,
}

#[derive(Debug, Clone)]
pub struct Resource {
    pub uri: String,
    pub is_template: bool,
    pub description: String,
}

/// Names are the server's own.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    Call {
        tool: &'a str,
        arguments: &'a Map<String, Value>,
    },
    Read {
        uri: &'a str,
    },
    Prompt {
        name: &'a str,
        arguments: &'a Map<String, Value>,
    },
    /// Values for a prompt's next `argument`, one text for each.
    Complete {
        prompt: &'a str,
        argument: &'a str,
        earlier: &'a Map<String, Value>,
    },
}

#[derive(Debug, Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub is_error: bool,
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    Image(Image),
    Binary { media_type: String, bytes: Vec<u8> },
}

/// A server's question for the person: a form, or an address to visit.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Elicitation {
    pub message: String,
    #[serde(default)]
    pub requested_schema: Value,
    pub url: Option<String>,
    pub elicitation_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum Elicited {
    Accept {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        content: Option<Map<String, Value>>,
    },
    Decline,
    Cancel,
}

impl Reply {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pending => write!(f, "pending"),
            Self::Connected => write!(f, "connected"),
            Self::NeedsSignIn => write!(f, "needs sign-in"),
            Self::Failed(cause) => write!(f, "failed: {cause}"),
        }
    }
}
