//! The `tandem/*` methods and the arguments of commands. `docs/protocol.md` describes each.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use tandem_agent::{Completions, Event, ProposalView};
use tandem_language::plugin::{
    DiagnosticsParams, DiagnosticsReport, LanguageRequestParams, LanguageResult,
};
use tandem_model::Image;
use tower_lsp_server::gen_lsp_types::{
    Diagnostic, LspNotificationMethod, LspRequestMethod, MessageDirection, Notification, Range,
    Request, Uri,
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
to_editor!(EditorDiagnostics, "tandem/diagnostics", DiagnosticsParams => DiagnosticsReport);
to_editor!(LanguageRequest, "tandem/languageRequest", LanguageRequestParams => Vec<LanguageResult>);

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ApprovalId {
    pub id: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BufferVersion {
    #[schemars(with = "String")]
    pub uri: Uri,
    pub version: i32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Done {
    pub done: bool,
    pub reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct BaselineParams {
    #[schemars(with = "String")]
    pub uri: Uri,
    pub turn: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Text {
    pub text: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PromptOptions {
    pub queue: bool,
    /// Absent means the document last used, and null means none.
    #[serde(deserialize_with = "present")]
    #[schemars(with = "Option<Place>")]
    pub active: Option<Option<Place>>,
    pub attach: Vec<Place>,
    pub comments: Vec<LineComment>,
    #[schemars(with = "Vec<Value>")]
    pub diagnostics: Vec<Diagnostic>,
    pub images: Vec<Image>,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<Place>>, D::Error> {
    Option::deserialize(value).map(Some)
}

#[derive(Deserialize, JsonSchema)]
pub struct Place {
    #[schemars(with = "String")]
    pub uri: Uri,
    #[schemars(with = "Option<RangeShape>")]
    pub range: Option<Range>,
}

#[derive(Deserialize, JsonSchema)]
pub struct LineComment {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
}

/// A misspelt key would choose everything, so none is ignored.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewSelector {
    #[schemars(with = "Option<String>")]
    pub uri: Option<Uri>,
    pub hunk: Option<u64>,
    pub line: Option<usize>,
    pub turn: Option<TurnChoice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnChoice {
    Last,
    #[serde(untagged)]
    Number(u64),
}

#[derive(JsonSchema)]
#[schemars(rename = "Range")]
#[expect(dead_code, reason = "LSP's own type has no schema")]
struct RangeShape {
    start: PositionShape,
    end: PositionShape,
}

#[derive(JsonSchema)]
#[schemars(rename = "Position")]
#[expect(dead_code, reason = "LSP's own type has no schema")]
struct PositionShape {
    line: u32,
    character: u32,
}

/// One JSON Schema whose `definitions` are all the types above, for plugins to generate theirs from.
pub fn schema() -> Value {
    let mut sent = SchemaSettings::draft07().for_serialize().into_generator();
    sent.subschema_for::<(Event, ProposalView, Completions, BufferVersion)>();
    sent.subschema_for::<(DiagnosticsParams, LanguageRequestParams)>();
    let mut received = SchemaSettings::draft07().for_deserialize().into_generator();
    received
        .subschema_for::<(ApprovalId, Done, BaselineParams, Text, PromptOptions, ReviewSelector)>();
    received.subschema_for::<(DiagnosticsReport, LanguageResult)>();
    let mut definitions = sent.take_definitions(true);
    definitions.extend(received.take_definitions(true));
    serde_json::json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Tandem", "definitions": definitions})
}
