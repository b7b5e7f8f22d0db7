//! The `tandem/*` methods, which only plugins get. `docs/protocol.md` describes each.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{
    LspNotificationMethod, LspRequestMethod, MessageDirection, Notification, Request, Uri,
};

pub const PROTOCOL: u64 = 1;

macro_rules! to_editor {
    ($name:ident, $method:literal, $params:ty) => {
        pub enum $name {}
        impl Notification for $name {
            type Params = $params;
            const METHOD: LspNotificationMethod<'static> = LspNotificationMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ServerToClient;
        }
    };
    ($name:ident, $method:literal, $params:ty => $result:ty) => {
        pub enum $name {}
        impl Request for $name {
            type Params = $params;
            type Result = $result;
            const METHOD: LspRequestMethod<'static> = LspRequestMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ServerToClient;
        }
    };
}

to_editor!(AgentEvent, "tandem/event", Value);
to_editor!(ShowDiff, "tandem/showDiff", ApprovalId);
to_editor!(SaveBuffer, "tandem/save", BufferVersion => Done);
to_editor!(ReloadBuffer, "tandem/reload", BufferVersion => Done);

#[derive(Serialize, Deserialize)]
pub struct ApprovalId {
    pub id: u64,
}

#[derive(Serialize, Deserialize)]
pub struct BufferVersion {
    pub uri: Uri,
    pub version: i32,
}

#[derive(Serialize, Deserialize)]
pub struct Done {
    pub done: bool,
    pub reason: Option<String>,
}
