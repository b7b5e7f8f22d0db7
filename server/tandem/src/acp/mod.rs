//! `tandem acp`: the agent behind the Agent Client Protocol.
//!
//! The handlers only enqueue. [`router`] works through that queue and hands each [`session`] its
//! requests. A session is one agent and one task, which shows events by way of [`transcript`].
//! In [`remote`], Tandem is the client.

mod calls;
mod client;
mod diffs;
mod files;
mod index;
mod look;
mod markdown;
mod options;
mod permission;
mod prompt;
mod remote;
mod router;
mod session;
mod start;
mod transcript;

use std::io;
use std::process::ExitCode;

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{CancelNotification, ClientRequest, SessionId};
use agent_client_protocol::{
    Agent, Error, ErrorCode, Lines, on_receive_notification, on_receive_request,
};
use anyhow::Context;
use futures::{Sink, Stream};
use serde::Serialize;
use serde_json::json;
use tandem_host::Places;
use tokio::io::{AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::unbounded_channel;

pub use remote::Commands;
use router::Router;

enum Input {
    Request(Box<ClientRequest>, Responder),
    Cancel(CancelNotification),
}

pub async fn serve() -> anyhow::Result<ExitCode> {
    let mut router = Router::new(Places::find()?);
    let (requests, inputs) = unbounded_channel();
    let cancels = requests.clone();
    let connection = Agent
        .v1()
        .on_receive_request(
            async move |request: ClientRequest, responder, _| {
                let _ = requests.send(Input::Request(Box::new(request), responder));
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                let _ = cancels.send(Input::Cancel(cancel));
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(Lines::new(output(tokio::io::stdout()), input()), async |connection| {
            router.run(connection, inputs).await;
            Ok(())
        });
    let outcome = tokio::select! {
        outcome = connection => outcome,
        () = crate::stop_signal()? => Ok(()),
    };
    router.close_all().await;
    outcome.context("the connection to the client")?;
    Ok(ExitCode::SUCCESS)
}

/// A stray byte costs a character, not the connection.
fn input() -> impl Stream<Item = io::Result<String>> {
    let mut lines = Box::pin(BufReader::new(tokio::io::stdin()).split(b'\n'));
    futures::stream::poll_fn(move |context| {
        let line = lines.as_mut().poll_next_segment(context);
        line.map(Result::transpose).map_ok(|line| String::from_utf8_lossy(&line).into_owned())
    })
}

fn output(stream: impl AsyncWrite + Unpin) -> impl Sink<String, Error = io::Error> {
    futures::sink::unfold(stream, |mut stream, line: String| async move {
        stream.write_all((line + "\n").as_bytes()).await?;
        stream.flush().await.map(|()| stream)
    })
}

/// A client that has gone away is not an error.
fn respond(responder: Responder, outcome: Result<impl Serialize, Error>) {
    let json = |response| serde_json::to_value(response).map_err(failure);
    let _ = responder.respond_with_result(outcome.and_then(json));
}

fn refuse(responder: Responder, error: Error) {
    let _ = responder.respond_with_error(error);
}

fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_PARAMS, cause)
}

fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorCode::INTERNAL_ERROR, cause.to_string())
}

fn unknown(session: &SessionId) -> Error {
    Error::new(ErrorCode::RESOURCE_NOT_FOUND, format!("There is no session {session} here."))
        .data(json!({"sessionId": session}))
}
