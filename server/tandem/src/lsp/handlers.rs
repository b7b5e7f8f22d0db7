//! The LSP handlers. They only enqueue, so none can hold up or overtake another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tandem_agent::{Completions, ProposalView};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tower_lsp_server::LanguageServer;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::{Error, Result};

use super::extensions::{ApprovalId, BaselineParams, Text};

pub type Queue = UnboundedSender<Input>;
/// An error is a message for the person.
pub type Reply<T> = oneshot::Sender<std::result::Result<T, String>>;

pub enum Input {
    Initialize(Box<InitializeParams>, Reply<InitializeResult>),
    Initialized,
    Opened(DidOpenTextDocumentParams),
    Changed(DidChangeTextDocumentParams),
    /// A message with text of this document could not be read, for this reason.
    Lost(Uri, String),
    Saved(Uri),
    Closed(Uri),
    FoldersChanged(WorkspaceFoldersChangeEvent),
    Completion(TextDocumentPositionParams, Reply<Option<CompletionResponse>>),
    Proposal(ApprovalId, Reply<ProposalView>),
    Baseline(BaselineParams, Reply<Text>),
    Complete(Text, Reply<Completions>),
    CodeActions(Box<CodeActionParams>, Reply<Vec<CodeActionResponse>>),
    Command(ExecuteCommandParams, Reply<Value>),
    /// Answered once everything before it has been handled.
    Flush(Reply<()>),
    Shutdown(Reply<()>),
}

pub struct Handlers {
    pub queue: Queue,
    pub has_shut_down: Arc<AtomicBool>,
}

pub async fn request<T>(queue: &Queue, input: impl FnOnce(Reply<T>) -> Input) -> Result<T> {
    let (reply, answer) = oneshot::channel();
    let _ = queue.send(input(reply));
    answer.await.map_err(|_| Error::internal_error())?.map_err(Error::invalid_params)
}

impl Handlers {
    pub async fn proposal(&self, params: ApprovalId) -> Result<ProposalView> {
        request(&self.queue, |reply| Input::Proposal(params, reply)).await
    }

    pub async fn baseline(&self, params: BaselineParams) -> Result<Text> {
        request(&self.queue, |reply| Input::Baseline(params, reply)).await
    }

    pub async fn complete(&self, params: Text) -> Result<Completions> {
        request(&self.queue, |reply| Input::Complete(params, reply)).await
    }

    fn notify(&self, input: Input) {
        let _ = self.queue.send(input);
    }
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        request(&self.queue, |reply| Input::Initialize(Box::new(params), reply)).await
    }

    async fn initialized(&self, _: InitializedParams) {
        self.notify(Input::Initialized);
    }

    async fn shutdown(&self) -> Result<()> {
        self.has_shut_down.store(true, Ordering::Relaxed);
        request(&self.queue, Input::Shutdown).await
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.notify(Input::Opened(params));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.notify(Input::Changed(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.notify(Input::Saved(params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.notify(Input::Closed(params.text_document.uri));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.notify(Input::FoldersChanged(params.event));
    }

    /// Editors send this unasked, and the default handler would log a warning.
    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {}

    async fn code_action(
        &self,
        params: CodeActionParams,
    ) -> Result<Option<Vec<CodeActionResponse>>> {
        request(&self.queue, |reply| Input::CodeActions(Box::new(params), reply)).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        request(&self.queue, |reply| Input::Command(params, reply)).await.map(Some)
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        request(&self.queue, |reply| Input::Completion(params.text_document_position_params, reply))
            .await
    }
}
