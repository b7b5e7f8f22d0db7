//! The LSP handlers. They only enqueue, so none can hold up or overtake another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::future::{Either, Ready, ready};
use serde_json::Value;
use tandem_agent::{Completions, ProposalView};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tower_lsp_server::LanguageServer;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_service::Service;

use super::extensions::{ApprovalId, BaselineParams, Text};

pub type Queue = UnboundedSender<Input>;
/// An error is a message for the person.
pub type Reply<T> = oneshot::Sender<std::result::Result<T, String>>;

pub enum Input {
    Initialize(Box<InitializeParams>, Reply<InitializeResult>),
    Initialized,
    Opened(DidOpenTextDocumentParams),
    Changed(DidChangeTextDocumentParams),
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

/// Starts each handler as its message is read. Left to the framework, a handler could start after
/// the answer to one of our requests that followed it on the wire.
pub struct InOrder<S>(pub S);

impl<S: Service<R>, R> Service<R> for InOrder<S>
where
    S::Future: Unpin,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Either<Ready<std::result::Result<S::Response, S::Error>>, S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<std::result::Result<(), S::Error>> {
        self.0.poll_ready(cx)
    }

    fn call(&mut self, message: R) -> Self::Future {
        let mut handler = self.0.call(message);
        match (&mut handler).now_or_never() {
            Some(outcome) => Either::Left(ready(outcome)),
            None => Either::Right(handler),
        }
    }
}
