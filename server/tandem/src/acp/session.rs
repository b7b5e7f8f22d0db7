//! One session: its agent, the client's orders for it, and the prompts that await their end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    ContentBlock, LoadSessionResponse, NewSessionResponse, PromptResponse, SessionConfigId,
    SessionConfigOptionValue, SessionModeId, SetSessionConfigOptionResponse,
    SetSessionModeResponse, StopReason,
};
use tandem_agent::ports::Ports;
use tandem_agent::{Agent, Answer, Approval, ApprovalKind, Ending, Event, Level, Prompt, Reason};
use tandem_host::Places;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{AbortHandle, JoinSet};

use super::client::Client;
use super::options::{self, Options};
use super::start::Past;
use super::transcript::Transcript;
use super::{failure, index, invalid, permission, prompt, refuse, respond};

/// For a cancelled turn to record its end before the session goes.
const LAST_WAIT: Duration = Duration::from_secs(3);

pub enum Order {
    Prompt(Vec<ContentBlock>, Responder),
    Mode(SessionModeId, Responder),
    Option(SessionConfigId, SessionConfigOptionValue, Responder),
    Cancel,
}

pub struct Session {
    client: Arc<Client>,
    places: Places,
    agent: Agent,
    events: UnboundedReceiver<Event>,
    transcript: Transcript,
    options: Options,
    /// A prompt that comes during a turn steers it, and ends with it.
    prompts: Vec<Responder>,
    cancelled_prompts: Vec<Responder>,
    ending: Option<Ending>,
    /// An answer of `None` is the client's word that the turn is cancelled.
    answers: JoinSet<(u64, Option<Answer>)>,
    /// Aborting one withdraws its permission request.
    asked: HashMap<u64, AbortHandle>,
}

impl Session {
    pub fn new(
        client: Arc<Client>,
        places: Places,
        ports: Ports,
        agent: Agent,
        events: UnboundedReceiver<Event>,
    ) -> Self {
        Self {
            transcript: Transcript::new(client.clone()),
            options: Options::new(client.clone(), ports),
            prompts: Vec::new(),
            cancelled_prompts: Vec::new(),
            ending: None,
            answers: JoinSet::new(),
            asked: HashMap::new(),
            client,
            places,
            agent,
            events,
        }
    }

    /// The history goes before the answer. All else follows it, once the client knows the session.
    pub fn introduce(&mut self, past: Past, responder: Responder) {
        let (mut status, mut later) = (Default::default(), Vec::new());
        while let Ok(event) = self.events.try_recv() {
            match event.printable() {
                Event::Conversation { history, .. } if past == Past::Shown => {
                    self.transcript.replay(history)
                }
                Event::Status(latest) => status = latest,
                event => later.push(event),
            }
        }
        let (modes, options) = self.options.first(&status);
        if past == Past::None {
            let response = NewSessionResponse::new(self.client.session.clone());
            respond(responder, Ok(response.modes(modes).config_options(options)));
        } else {
            respond(responder, Ok(LoadSessionResponse::new().modes(modes).config_options(options)));
        }
        later.into_iter().chain([Event::Status(status)]).for_each(|event| self.take(event));
    }

    /// Ends when `orders` is closed.
    pub async fn run(mut self, mut orders: UnboundedReceiver<Order>) {
        self.options.look_again(&self.agent);
        loop {
            let is_awaited = !(self.prompts.is_empty() && self.cancelled_prompts.is_empty());
            tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some(order) => self.obey(order),
                    None => break,
                },
                Some(event) = self.events.recv() => self.take(event),
                Some(answered) = self.answers.join_next() => {
                    answered.into_iter().for_each(|(id, answer)| self.answer(id, answer))
                }
                () = self.options.show_findings() => {}
                () = self.agent.settled(), if is_awaited => {
                    self.end_prompts();
                    self.options.look_again(&self.agent);
                }
            }
        }
        self.cancel();
        let _ = self.client.closed.set(());
        let _ = tokio::time::timeout(LAST_WAIT, self.agent.settled()).await;
        self.end_prompts();
        self.agent.close().await;
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Prompt(blocks, responder) => {
                match prompt::convert(blocks, &self.client, self.agent.workspace()) {
                    Ok(prompt) => {
                        self.transcript.note_prompt();
                        self.agent.submit(prompt);
                        self.prompts.push(responder);
                    }
                    Err(cause) => refuse(responder, invalid(cause)),
                }
            }
            Order::Mode(mode, responder) => {
                let set = self.set(options::MODE.0, &mode.0);
                respond(responder, set.map(|()| SetSessionModeResponse::new()));
            }
            Order::Option(id, value, responder) => {
                let set = self.set(&id.0, value.as_value_id().map_or("", |value| &value.0));
                let all = self.options.all();
                respond(responder, set.map(|()| SetSessionConfigOptionResponse::new(all)));
            }
            Order::Cancel => self.cancel(),
        }
    }

    fn cancel(&mut self) {
        self.agent.cancel();
        self.client.cancelled.notify_waiters();
        self.cancelled_prompts.append(&mut self.prompts);
    }

    /// Runs the option's slash command, which reports at once.
    fn set(&mut self, id: &str, value: &str) -> Result<(), Error> {
        let name = options::name(id).ok_or_else(|| invalid(format!("There is no option {id}.")))?;
        if value.trim().is_empty() {
            return Err(invalid(format!("The option {id} takes one of its values.")));
        }
        self.take_all();
        self.agent.submit(Prompt::new(format!("/{id} {value}")));
        while let Ok(event) = self.events.try_recv() {
            match event {
                Event::Notice { level: Level::Error, text, .. } => return Err(invalid(text)),
                Event::Notice { text, .. } if text.starts_with(name) => break,
                event => self.take(event),
            }
        }
        Ok(())
    }

    fn take_all(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            self.take(event);
        }
    }

    fn take(&mut self, event: Event) {
        match event.printable() {
            Event::Status(status) => {
                if let Some(id) = &status.conversation
                    && self.options.status.conversation != status.conversation
                    && let Err(error) = index::note(&self.places, &self.client, id)
                {
                    self.transcript
                        .remark(&format!("This session cannot be loaded later: {error}"));
                }
                self.options.show(status);
            }
            Event::Approval(approval) => self.ask(approval),
            Event::ApprovalEnded { id, .. } => {
                self.asked.remove(&id).inspect(|asking| asking.abort());
                self.transcript.calls.end_question(id, false);
            }
            Event::TurnEnded(ending) => self.end_turn(ending),
            event => self.transcript.show(event),
        }
    }

    fn ask(&mut self, approval: Approval) {
        let (id, client) = (approval.id, self.client.clone());
        let content = permission::content(&client, &approval, self.agent.proposal(id));
        let card = self.transcript.calls.begin_question(&approval, content);
        // It belongs to no turn.
        let unanswered = (approval.kind == ApprovalKind::Trust).then_some(Answer::Denied(None));
        let answer = permission::ask(client, approval, card);
        let asking = self.answers.spawn(async move { (id, answer.await.or(unanswered)) });
        self.asked.insert(id, asking).inspect(|earlier| earlier.abort());
    }

    fn answer(&mut self, id: u64, answer: Option<Answer>) {
        if self.asked.remove(&id).is_none() {
            return;
        }
        // The client's own cancel may still be on its way, and the model must not go on meanwhile.
        if answer.is_none() {
            self.cancel();
        }
        if matches!(answer, Some(Answer::Unattended)) {
            self.transcript.remark("The editor's answer cannot be used, so it counts as a denial.");
        }
        let is_given = matches!(answer, Some(Answer::Chose(_) | Answer::Wrote(_)));
        self.transcript.calls.end_question(id, is_given);
        let _ = self.agent.answer(id, answer.unwrap_or(Answer::Denied(None)));
    }

    fn end_turn(&mut self, ending: Ending) {
        let is_error_response = stop_reason(&ending).is_err() && !self.prompts.is_empty();
        self.transcript.end_turn(ending.message.as_deref().filter(|_| !is_error_response));
        let is_over = ending.reason == Reason::Cancelled && !self.cancelled_prompts.is_empty();
        self.ending = Some(ending).filter(|_| !is_over && !self.prompts.is_empty());
        self.end_cancelled_prompts();
    }

    fn end_prompts(&mut self) {
        self.take_all();
        self.end_cancelled_prompts();
        let stop = self.ending.take().as_ref().map_or(Ok(StopReason::EndTurn), stop_reason);
        self.prompts.drain(..).for_each(|to| respond(to, stop.clone().map(PromptResponse::new)));
    }

    fn end_cancelled_prompts(&mut self) {
        for responder in self.cancelled_prompts.drain(..) {
            respond(responder, Ok(PromptResponse::new(StopReason::Cancelled)));
        }
    }
}

fn stop_reason(Ending { reason, message, .. }: &Ending) -> Result<StopReason, Error> {
    match reason {
        Reason::ModelError | Reason::Failed => {
            Err(failure(message.as_deref().unwrap_or("The turn failed.")))
        }
        Reason::Cancelled => Ok(StopReason::Cancelled),
        Reason::Refusal => Ok(StopReason::Refusal),
        Reason::TurnCap => Ok(StopReason::MaxTurnRequests),
        _ => Ok(StopReason::EndTurn),
    }
}
