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

use std::future::ready;
use std::io;
use std::process::ExitCode;

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{CancelNotification, ClientRequest, SessionId};
use agent_client_protocol::{
    Agent, Error, ErrorCode, Lines, on_receive_notification, on_receive_request,
};
use anyhow::Context;
use futures::{Sink, Stream, TryStreamExt};
use serde::Serialize;
use serde_json::json;
use tandem_host::Places;
use tokio::sync::mpsc::unbounded_channel;

use crate::stdio::{self, Framing, Output};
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
    let (output, written) = Output::start(Framing::Lines);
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
        .connect_with(lines(output), async |connection| {
            router.run(connection, inputs).await;
            Ok(())
        });
    let outcome = tokio::select! {
        outcome = connection => outcome,
        () = crate::stop_signal()? => Ok(()),
    };
    router.close_all().await;
    drop(router);
    written.await;
    outcome.context("the connection to the client")?;
    Ok(ExitCode::SUCCESS)
}

fn lines(
    output: Output,
) -> Lines<impl Sink<String, Error = io::Error>, impl Stream<Item = io::Result<String>>> {
    let (mut messages, refusals) = (stdio::input(Framing::Lines), output.clone());
    let incoming = futures::stream::poll_fn(move |context| messages.poll_recv(context));
    let readable = incoming.try_filter_map(move |message| {
        ready(match message {
            Ok(message) => Ok(Some(message.to_string())),
            Err(other) => other.refusal().map_or(Ok(()), |no| refusals.send(no)).map(|()| None),
        })
    });
    Lines::new(futures::sink::unfold((), move |(), line| ready(output.send(line))), readable)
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
