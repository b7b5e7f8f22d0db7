//! Opens a session with the other agent, and sends it prompts.

use std::io;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    AgentRequest, CancelNotification, Implementation, InitializeRequest, LoadSessionRequest,
    NewSessionRequest, PromptRequest, ResumeSessionRequest, SessionId, SessionNotification,
    StopReason,
};
use agent_client_protocol::{
    Agent, Client, Error, Lines, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
};
use futures::{Sink, Stream};
use tandem_agent::ports::remote::{Launch, News};
use tandem_agent::{Ending, Reason};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Listener;
use crate::acp::{failure, refuse};

pub const CLOSED: &str = "ended, or closed the connection";

pub enum Order {
    Prompt(String),
    Cancel,
}

/// Its last news is `Lost`.
pub async fn run(
    lines: Lines<
        impl Sink<String, Error = io::Error> + Send + 'static,
        impl Stream<Item = io::Result<String>> + Send + 'static,
    >,
    launch: Launch,
    mut orders: UnboundedReceiver<Order>,
    listener: &Listener,
) {
    let (shown, asked) = (listener.clone(), listener.clone());
    let connection = Client
        .v1()
        .on_receive_notification(
            async move |said: SessionNotification, _| {
                shown.hear(said.update);
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: AgentRequest, responder, _| {
                match request {
                    AgentRequest::RequestPermissionRequest(request) => {
                        asked.ask(request, responder)
                    }
                    // It gets none of our files or terminals.
                    _ => refuse(responder, Error::method_not_found()),
                }
                Ok(())
            },
            on_receive_request!(),
        )
        .connect_with(lines, async |agent| {
            let session = match open(&agent, launch).await {
                Ok(session) => session,
                Err(error) => return Ok(how(&error)),
            };
            listener.tell(News::Opened { session: session.to_string() });
            loop {
                let order = tokio::select! {
                    Some(order) = orders.recv() => order,
                    () = agent.incoming_closed() => return Ok(CLOSED.to_owned()),
                };
                let Order::Prompt(text) = order else {
                    agent.send_notification(CancelNotification::new(session.clone()))?;
                    continue;
                };
                let (prompt, listener) = (vec![text.into()], listener.clone());
                let request = agent.send_request(PromptRequest::new(session.clone(), prompt));
                request.on_receiving_result(async move |answer| {
                    listener.tell(match answer {
                        Ok(answer) => News::Ended(ending(answer.stop_reason)),
                        Err(error) => News::Lost(how(&error)),
                    });
                    Ok(())
                })?;
            }
        });
    // Writing to a program that has gone is what breaks a connection.
    listener.tell(News::Lost(connection.await.unwrap_or_else(|_| CLOSED.to_owned())));
}

async fn open(agent: &ConnectionTo<Agent>, launch: Launch) -> Result<SessionId, Error> {
    let name = Implementation::new("tandem", env!("CARGO_PKG_VERSION"));
    let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(name);
    let hello = agent.send_request(hello).block_task().await?;
    if hello.protocol_version != ProtocolVersion::V1 {
        return Err(failure("it does not speak version 1 of ACP"));
    }
    let (can, cwd) = (hello.agent_capabilities, launch.works_in);
    if let Some(id) = launch.session.map(SessionId::new) {
        let is_resumed = if can.session_capabilities.resume.is_some() {
            let resume = ResumeSessionRequest::new(id.clone(), &cwd);
            agent.send_request(resume).block_task().await.is_ok()
        } else {
            let load = LoadSessionRequest::new(id.clone(), &cwd);
            can.load_session && agent.send_request(load).block_task().await.is_ok()
        };
        if is_resumed {
            return Ok(id);
        }
    }
    Ok(agent.send_request(NewSessionRequest::new(cwd)).block_task().await?.session_id)
}

fn how(error: &Error) -> String {
    match is_incoming_transport_closed(error) {
        true => CLOSED.to_owned(),
        false => format!("failed: {}", error.to_string().trim_end_matches('.')),
    }
}

fn ending(reason: StopReason) -> Ending {
    match reason {
        StopReason::EndTurn => Reason::Done.into(),
        StopReason::Cancelled => Reason::Cancelled.into(),
        StopReason::Refusal => Reason::Refusal.because("It declined to go on."),
        _ => Reason::TurnCap.because("It reached a limit of its own."),
    }
}
