//! Between the editor's messages and the LSP framework.

use std::future::poll_fn;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::{ClientSocket, LspService, jsonrpc};
use tower_service::Service;

use super::handlers::{Handlers, Input, Queue};
use crate::stdio::{self, Framing, Output, Unreadable};

const OPEN: &str = "textDocument/didOpen";
const CHANGE: &str = "textDocument/didChange";

enum Message {
    Call(jsonrpc::Request),
    Answer(jsonrpc::Response),
}

/// Returns after `exit` or the end of the input, once every request has its answer.
pub async fn serve(
    mut service: LspService<Handlers>,
    socket: ClientSocket,
    queue: Queue,
    output: Output,
) {
    let (mut outgoing, mut answers) = socket.split();
    let (mut input, mut handlers) = (stdio::input(Framing::Headers), FuturesUnordered::new());
    let mut is_open = true;
    while is_open || !handlers.is_empty() {
        // It is not while `initialize` runs.
        let is_ready = poll_fn(|cx| service.poll_ready(cx)).now_or_never().is_some();
        let message = tokio::select! {
            biased;
            Some(request) = outgoing.next() => {
                send(&output, Some(request));
                continue;
            }
            Some(response) = handlers.next() => {
                send(&output, Result::unwrap_or_default(response));
                continue;
            }
            message = input.recv(), if is_open && is_ready => message,
        };
        match message.map(|read| read.map(|incoming| incoming.and_then(parse))) {
            Some(Ok(Ok(Message::Call(call)))) => {
                is_open = call.method() != "exit";
                // At once, so that no answer that follows on the wire can overtake it.
                let mut handler = service.call(call);
                match (&mut handler).now_or_never() {
                    Some(response) => send(&output, response.unwrap_or_default()),
                    None => handlers.push(handler),
                }
            }
            Some(Ok(Ok(Message::Answer(answer)))) => _ = answers.send(answer).await,
            Some(Ok(Err(unreadable))) => refuse(*unreadable, &queue, &output),
            Some(Err(error)) => {
                let message = format!("Tandem ends, as its input is not LSP: {error}.");
                tracing::error!("{message}");
                let params = serde_json::json!({"type": MessageType::Error, "message": message});
                let notice = jsonrpc::Request::build("window/showMessage").params(params);
                send(&output, Some(notice.finish()));
            }
            None => is_open = false,
        }
    }
}

fn parse(message: Value) -> Result<Message, Box<Unreadable>> {
    let parsed = match message.get("id").is_some() && message["method"].is_null() {
        true => jsonrpc::Response::deserialize(&message).map(Message::Answer),
        false => check_text(&message)
            .and_then(|()| jsonrpc::Request::deserialize(&message))
            .map(Message::Call),
    };
    parsed.map_err(|cause| Unreadable::of(&message, cause))
}

/// The framework would drop a malformed change unsaid, or take it for the whole text.
fn check_text(message: &Value) -> serde_json::Result<()> {
    let params = &message["params"];
    match message["method"].as_str() {
        Some(OPEN) => DidOpenTextDocumentParams::deserialize(params).map(drop),
        Some(CHANGE) => {
            DidChangeTextDocumentParams::deserialize(params)?;
            let mut changes = params["contentChanges"].as_array().into_iter().flatten();
            changes.try_for_each(|change| Option::<Range>::deserialize(&change["range"]).map(drop))
        }
        _ => Ok(()),
    }
}

fn refuse(message: Unreadable, queue: &Queue, output: &Output) {
    let _ = message.refusal().map(|refusal| output.send(refusal));
    if matches!(message.method.as_str(), None | Some(OPEN | CHANGE))
        && let Ok(uri) = Uri::deserialize(message.uri)
    {
        let _ = queue.send(Input::Lost(uri, message.cause));
    }
}

/// An editor that has gone is noticed by the end of its input.
fn send(output: &Output, message: Option<impl Serialize>) {
    let json = message.and_then(|message| serde_json::to_string(&message).ok());
    let _ = json.map(|json| output.send(json));
}
