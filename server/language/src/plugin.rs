//! The requests `tandem/diagnostics` and `tandem/languageRequest` of `docs/protocol.md`.
//!
//! What other language servers wrote stays JSON, so that one odd value does not spoil an answer.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tandem_text::Unit;

#[async_trait]
pub trait Plugin: Send + Sync {
    async fn diagnostics(&self, params: DiagnosticsParams) -> Result<DiagnosticsReport, String>;

    async fn language_request(
        &self,
        params: LanguageRequestParams,
    ) -> Result<Vec<LanguageResult>, String>;
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiagnosticsParams {
    pub uris: Vec<String>,
    pub limit_ms: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiagnosticsReport {
    /// The URIs that no server handles.
    pub unchecked: Vec<String>,
    /// The URIs with no report on their present text.
    pub not_ready: Vec<String>,
    /// LSP diagnostics, by URI.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LanguageRequestParams {
    pub uri: String,
    pub method: String,
    pub params: Value,
}

/// One server's answer.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LanguageResult {
    // Lua has no way to hold a nil in a table.
    #[serde(default)]
    pub result: Value,
    #[serde(default)]
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl From<Encoding> for Unit {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Utf8 => Self::Utf8,
            Encoding::Utf16 => Self::Utf16,
            Encoding::Utf32 => Self::Utf32,
        }
    }
}
