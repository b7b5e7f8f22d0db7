//! The agent's requests to the editor.

use async_trait::async_trait;
use tandem_agent::ports::Editor;
use tandem_agent::workspace::Snapshot;
use tandem_language::Plugin;
use tandem_language::plugin::{
    DiagnosticsParams, DiagnosticsReport, LanguageRequestParams, LanguageResult,
};
use tandem_text::ChangeSet;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::ErrorCode;

use super::capabilities::Abilities;
use super::convert;
use super::extensions::{
    BufferVersion, Done, EditorDiagnostics, LanguageRequest, ReloadBuffer, SaveBuffer,
};
use super::handlers::{Input, Queue, request};

pub struct LspEditor {
    pub client: Client,
    pub queue: Queue,
    pub abilities: Abilities,
}

impl LspEditor {
    async fn ask<R: Request>(&self, params: R::Params) -> Result<R::Result, String> {
        let answer = self.client.send_request::<R>(params).await;
        // Answers bypass the queue, where the changes sent before this one may still wait.
        let _ = request(&self.queue, Input::Flush).await;
        answer.map_err(|error| match error.code {
            ErrorCode::ParseError => format!("its answer cannot be read: {}", error.message),
            _ => error.message.into_owned(),
        })
    }

    async fn ask_plugin<R>(&self, buffer: &Snapshot) -> Result<(), String>
    where
        R: Request<Params = BufferVersion, Result = Done>,
    {
        let params = BufferVersion { uri: convert::uri(buffer), version: buffer.version };
        let Done { done, reason } = self.ask::<R>(params).await?;
        verdict(done, reason)
    }
}

fn verdict(done: bool, reason: Option<String>) -> Result<(), String> {
    if done { Ok(()) } else { Err(reason.unwrap_or_else(|| "it gave no reason".to_owned())) }
}

#[async_trait]
impl Plugin for LspEditor {
    async fn diagnostics(&self, params: DiagnosticsParams) -> Result<DiagnosticsReport, String> {
        self.ask::<EditorDiagnostics>(params).await
    }

    async fn language_request(
        &self,
        params: LanguageRequestParams,
    ) -> Result<Vec<LanguageResult>, String> {
        self.ask::<LanguageRequest>(params).await
    }
}

#[async_trait]
impl Editor for LspEditor {
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String> {
        let edits = changes.changes().iter().map(|change| {
            let range = convert::range(buffer, &change.range);
            Edit::TextEdit(TextEdit { range, new_text: change.text.clone() })
        });
        let text_document = OptionalVersionedTextDocumentIdentifier {
            version: Some(buffer.version.max(i32::from(self.abilities.ignores_version_zero))),
            text_document_identifier: TextDocumentIdentifier { uri: convert::uri(buffer) },
        };
        let change = DocumentChange::TextDocumentEdit(TextDocumentEdit {
            text_document,
            edits: edits.collect(),
        });
        let edit = WorkspaceEdit { document_changes: Some(vec![change]), ..Default::default() };
        let params =
            ApplyWorkspaceEditParams { label: Some("Agent".to_owned()), edit, metadata: None };
        let answer = self.ask::<ApplyWorkspaceEditRequest>(params).await?;
        verdict(answer.applied, answer.failure_reason)
    }

    fn claims_stale_edits(&self) -> bool {
        self.abilities.claims_stale_edits
    }

    fn has_plugin(&self) -> bool {
        self.abilities.has_plugin
    }

    async fn save(&self, buffer: &Snapshot) -> Result<(), String> {
        self.ask_plugin::<SaveBuffer>(buffer).await
    }

    async fn reload(&self, buffer: &Snapshot) -> Result<(), String> {
        self.ask_plugin::<ReloadBuffer>(buffer).await
    }
}
