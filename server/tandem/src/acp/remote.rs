//! The other direction: Tandem as the client of a command that speaks ACP.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentRequest, CancelNotification, ContentBlock, Implementation, InitializeRequest,
    LoadSessionRequest, NewSessionRequest, PermissionOptionKind as Kind, PromptRequest,
    RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse,
    ResumeSessionRequest, SelectedPermissionOutcome, SessionId, SessionNotification, SessionUpdate,
    StopReason, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, Error, Lines, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
};
use async_trait::async_trait;
use futures::Stream;
use tandem_agent::ports::remote::{Launch, Link, News, Question, Remotes};
use tandem_agent::{Ending, Reason, lock};
use tandem_host::Processes;
use tandem_text::first_line;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::{output, refuse, respond};

/// In bytes.
const LONGEST_LINE: u64 = 64 << 20;
const KEPT_ERRORS: usize = 1000;
/// Between closing its input, which is all that reaches another machine, and ending it.
const EXIT_WAIT: Duration = Duration::from_secs(1);
const CLOSED: &str = "ended, or closed the connection";

pub struct Commands(pub Arc<Processes>);

enum Order {
    Prompt(String),
    Cancel,
}

struct Child {
    orders: UnboundedSender<Order>,
    news: UnboundedReceiver<News>,
    errors: JoinHandle<String>,
}

/// Turns what the child says into news.
#[derive(Clone)]
struct Listener {
    news: UnboundedSender<News>,
    /// Those that run. An update holds only what has changed.
    calls: Arc<Mutex<HashMap<String, ToolCallUpdateFields>>>,
}

impl Remotes for Commands {
    fn start(&self, launch: Launch) -> io::Result<Box<dyn Link>> {
        let mut bash = Command::new(tandem_host::platform::bash()?);
        bash.args(["-c", &launch.command]).current_dir(&launch.starts_in);
        let (stdin, stdout, stderr, guard) = self.0.start_service(bash)?;
        // Kept open, so that its last lines meet no broken pipe.
        let pipe = crate::platform::hold_open(&stdout)?;
        let ((orders, inbox), (sender, news)) = (unbounded_channel(), unbounded_channel());
        let listener = Listener { news: sender, calls: Arc::default() };
        let errors = tokio::spawn(async move {
            let (_guard, _pipe, mut kept) = (guard, pipe, Vec::new());
            let talk = async {
                tokio::select! {
                    () = connect(stdin, stdout, launch, inbox, &listener) => {}
                    () = listener.news.closed() => {}
                }
                tokio::time::sleep(EXIT_WAIT).await;
            };
            let listen = async {
                keep_end(stderr, &mut kept).await;
                listener.news.closed().await;
            };
            tokio::select! {
                () = talk => {}
                () = listen => {}
            }
            String::from_utf8_lossy(&kept).into_owned()
        });
        Ok(Box::new(Child { orders, news, errors }))
    }
}

#[async_trait]
impl Link for Child {
    fn prompt(&self, text: String) {
        let _ = self.orders.send(Order::Prompt(text));
    }

    fn cancel(&self) {
        let _ = self.orders.send(Order::Cancel);
    }

    async fn next(&mut self) -> News {
        self.news.recv().await.unwrap_or(News::Lost(CLOSED.to_owned()))
    }

    async fn close(mut self: Box<Self>) -> String {
        self.news.close();
        self.errors.await.unwrap_or_default()
    }
}

async fn keep_end(mut stream: ChildStderr, kept: &mut Vec<u8>) {
    while let Ok(1..) = stream.read_buf(kept).await {
        kept.drain(..kept.len().saturating_sub(KEPT_ERRORS));
    }
}

async fn connect(
    stdin: ChildStdin,
    stdout: ChildStdout,
    launch: Launch,
    mut orders: UnboundedReceiver<Order>,
    listener: &Listener,
) {
    let (shown, asked) = (listener.clone(), listener.clone());
    let lines = Lines::new(output(stdin), messages(stdout, listener.clone()));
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
        return Err(super::failure("it does not speak version 1 of ACP"));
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

/// Ends at the first line that is no message.
fn messages(stdout: ChildStdout, listener: Listener) -> impl Stream<Item = io::Result<String>> {
    futures::stream::unfold((BufReader::new(stdout), listener), |(mut stdout, listener)| async {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let read = (&mut stdout).take(LONGEST_LINE).read_until(b'\n', &mut line).await;
            read.ok().filter(|length| *length > 0)?;
        }
        let line = String::from_utf8_lossy(line.trim_ascii()).into_owned();
        if !(line.starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok())
        {
            listener
                .tell(News::Lost(format!("printed what is not ACP: {}", first_line(&line, 200))));
            return None;
        }
        Some((Ok(line), (stdout, listener)))
    })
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

impl Listener {
    fn tell(&self, news: News) {
        let _ = self.news.send(news);
    }

    fn hear(&self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.tell(News::Text(text(chunk.content))),
            SessionUpdate::ToolCall(call) => {
                let id = call.tool_call_id.to_string();
                let name = call.name.clone().unwrap_or_else(|| format!("{:?}", call.kind));
                let title = call.title.strip_prefix(&format!("{name} ")).unwrap_or(&call.title);
                if lock(&self.calls).insert(id.clone(), Default::default()).is_none() {
                    self.tell(News::CallStarted { id, name, title: title.to_owned() });
                }
                self.update(call.into());
            }
            SessionUpdate::ToolCallUpdate(update) => drop(self.update(update)),
            SessionUpdate::UsageUpdate(usage) => {
                let cost = usage.cost.filter(|cost| cost.currency == "USD");
                cost.into_iter().for_each(|cost| self.tell(News::Cost(cost.amount)));
            }
            _ => {}
        }
    }

    /// Returns all that is known of the call.
    fn update(&self, update: ToolCallUpdate) -> ToolCallUpdateFields {
        let (id, mut call) = (update.tool_call_id.to_string(), update.fields);
        let mut calls = lock(&self.calls);
        let Some(known) = calls.remove(&id) else { return call };
        call.title = call.title.or(known.title);
        call.content = call.content.or(known.content);
        call.raw_input = call.raw_input.or(known.raw_input);
        match call.status {
            Some(status @ (ToolCallStatus::Completed | ToolCallStatus::Failed)) => {
                let (ok, output) = (status == ToolCallStatus::Completed, content(&call));
                self.tell(News::CallEnded { id, ok, output });
            }
            _ => drop(calls.insert(id, call.clone())),
        }
        call
    }

    fn ask(&self, request: RequestPermissionRequest, responder: Responder) {
        let (call, options) = (self.update(request.tool_call), request.options);
        let of = |kind| options.iter().filter(move |option| option.kind == kind).cloned();
        let allowing: Vec<_> = of(Kind::AllowOnce).chain(of(Kind::AllowAlways)).collect();
        let denying = of(Kind::RejectOnce).next();
        let input = call.raw_input.as_ref().map(ToString::to_string).unwrap_or_default();
        let (answer, answered) = oneshot::channel();
        self.tell(News::Asks(Question {
            detail: format!("{input}\n{}", content(&call)).trim().to_owned(),
            title: call.title.unwrap_or_else(|| "Use a tool".to_owned()),
            choices: allowing.iter().map(|option| option.name.clone()).collect(),
            answer,
        }));
        tokio::spawn(async move {
            let withdrawal = responder.cancellation();
            let chosen = tokio::select! {
                index = answered => index.ok().and_then(|i| allowing.get(i).cloned()).or(denying),
                () = withdrawal.cancelled() => None,
            };
            let outcome = chosen.map_or(RequestPermissionOutcome::Cancelled, |option| {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id))
            });
            respond(responder, Ok(RequestPermissionResponse::new(outcome)));
        });
    }
}

fn text(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::ResourceLink(link) => link.uri,
        _ => "(not text)".to_owned(),
    }
}

fn content(call: &ToolCallUpdateFields) -> String {
    let part = |part: ToolCallContent| match part {
        ToolCallContent::Content(part) => Some(text(part.content)),
        ToolCallContent::Diff(diff) => {
            let lines =
                tandem_text::diff::unified(&diff.old_text.unwrap_or_default(), &diff.new_text, 3);
            Some(format!("{}\n{}", diff.path.display(), lines.hunks))
        }
        _ => None,
    };
    Vec::from_iter(call.content.iter().flatten().cloned().filter_map(part)).join("\n")
}
