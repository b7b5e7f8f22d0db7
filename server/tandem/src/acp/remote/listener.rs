//! Turns what the other agent says into news.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOptionKind as Kind, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SelectedPermissionOutcome, SessionUpdate, ToolCallContent,
    ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
};
use tandem_agent::lock;
use tandem_agent::ports::remote::{News, Question};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use crate::acp::respond;

#[derive(Clone)]
pub struct Listener {
    news: UnboundedSender<News>,
    /// Those that run. An update holds only what has changed.
    calls: Arc<Mutex<HashMap<String, ToolCallUpdateFields>>>,
    offence: Arc<OnceLock<String>>,
}

impl Listener {
    pub fn new() -> (Self, UnboundedReceiver<News>) {
        let (news, receiver) = unbounded_channel();
        (Self { news, calls: Arc::default(), offence: Arc::default() }, receiver)
    }

    /// Waits until no one wants the news.
    pub async fn is_unheard(&self) {
        self.news.closed().await;
    }

    /// Why the connection is about to end. It is told then, after all that was said before.
    pub fn blame(&self, offence: String) {
        let _ = self.offence.set(offence);
    }

    pub fn tell(&self, mut news: News) {
        if let (News::Lost(how), Some(offence)) = (&mut news, self.offence.get()) {
            how.clone_from(offence);
        }
        let _ = self.news.send(news);
    }

    pub fn hear(&self, update: SessionUpdate) {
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

    pub fn ask(&self, request: RequestPermissionRequest, responder: Responder) {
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
