//! Questions to the small model, beside the conversation.

use std::sync::Arc;

use serde::Deserialize;
use tandem_model::retry::Backoff;
use tandem_model::{Block, Effort, ErrorKind, Message, Model, ModelError, Request, Role, Stop};
use tandem_text::first_line;
use tokio::time::Instant;

use crate::compaction::Budget;
use crate::services::Services;
use crate::session::Session;
use crate::{cost, lock};

/// Something waits for the answer, so an outage is not sat out.
const RETRIES: u32 = 2;

/// A judging model's answer.
#[derive(Debug, Deserialize)]
pub struct Ruling {
    pub ok: bool,
    #[serde(default)]
    pub reason: Option<String>,
}

impl Ruling {
    /// Models put words or a code fence around the object. Two that disagree are no answer.
    pub fn find(answer: &str) -> Result<Self, String> {
        let at = |(start, _)| {
            Self::deserialize(&mut serde_json::Deserializer::from_str(&answer[start..])).ok()
        };
        let mut found = answer.match_indices('{').filter_map(at);
        let first = found.next().filter(|first| found.all(|other| other.ok == first.ok));
        first.ok_or_else(|| format!("the model gave no verdict: \"{}\"", first_line(answer, 100)))
    }

    pub fn of(answer: Result<String, ModelError>) -> Result<Self, String> {
        Self::find(&answer.map_err(|error| error.message)?)
    }

    pub fn reason(&self) -> &str {
        self.reason.as_deref().map(str::trim).filter(|r| !r.is_empty()).unwrap_or("no reason given")
    }
}

/// The one called `name`, or else the small one. It is ready for a request.
pub async fn model(services: &Services, name: Option<&str>) -> Result<Arc<dyn Model>, String> {
    let main = lock(&services.model).clone()?;
    let name = name.map(str::to_owned).or(services.settings().small_model.clone());
    let model = match name.or_else(|| main.small()).filter(|name| name != main.name()) {
        Some(name) => match services.ports.machine.model(Some(&name)) {
            // A hook that was written for another tool may name a model of that tool's.
            Err(_) if !name.contains('/') => main,
            model => model?,
        },
        None => main,
    };
    model.prepare(&mut drop).await.map_err(|error| error.message)?;
    Ok(model)
}

/// What it costs counts toward the conversation.
pub async fn ask(
    services: &Services,
    session: &Session,
    model: &dyn Model,
    instruction: &str,
    question: String,
) -> Result<String, ModelError> {
    let request = Request {
        system: &[instruction.to_owned()],
        messages: &[Message { role: Role::User, blocks: vec![Block::Text { text: question }] }],
        max_tokens: Budget::of(model, session).output,
        effort: Some(Effort::Low),
        ..Request::default()
    };
    send(services, session, model, request).await
}

/// The answer may be cut short, and is empty if the model declined.
pub async fn send(
    services: &Services,
    session: &Session,
    model: &dyn Model,
    request: Request<'_>,
) -> Result<String, ModelError> {
    let mut backoff = Backoff::default();
    let (reply, sent) = loop {
        cost::check(services, model).map_err(|why| ModelError::new(ErrorKind::Rejected, why))?;
        let sent = Instant::now();
        match model.reply(request, &mut drop).await {
            Ok(reply) => break (reply, sent),
            Err(error) => match backoff.after(&error).filter(|retry| retry.number <= RETRIES) {
                Some(retry) => tokio::time::sleep(retry.wait).await,
                None => return Err(error),
            },
        }
    };
    // If the log has failed, the turn's next record reports it.
    let _ = cost::charge(services, session, model, reply.usage, sent, true);
    match reply.stop {
        Stop::Refused(_) => Ok(String::new()),
        _ => Ok(reply.blocks.iter().filter_map(Block::text).collect()),
    }
}

/// How many bytes of text can go into a question, with room to spare.
pub fn room(model: &dyn Model, session: &Session) -> usize {
    Budget::of(model, session).window.min(100_000) as usize * 3 / 2
}
