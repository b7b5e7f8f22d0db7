//! Events as the updates that a client shows in its thread.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    ContentChunk, MessageId, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate,
};
use tandem_agent::{Event, Todo, TodoStatus};

use super::calls::Calls;
use super::client::Client;
use super::markdown;

pub struct Transcript {
    pub calls: Calls,
    client: Arc<Client>,
    /// The id of the reply that is streaming.
    reply: Option<MessageId>,
    /// Tandem's own words wait for the end of a reply, so as not to land in the middle of it.
    remarks: Vec<String>,
    /// Clients that ignore message ids join all text that has nothing else in between.
    ends_in_text: bool,
    has_todos: bool,
}

impl Transcript {
    pub fn new(client: Arc<Client>) -> Self {
        let (reply, remarks, ends_in_text, has_todos) = Default::default();
        Self { calls: Calls::new(client.clone()), client, reply, remarks, ends_in_text, has_todos }
    }

    pub fn replay(&mut self, history: Vec<Event>) {
        for event in history {
            match event {
                Event::User { text, .. } => {
                    self.client.show(SessionUpdate::UserMessageChunk(chunk(text, new_id())));
                    self.note_prompt();
                }
                Event::TurnEnded(ending) => self.end_turn(ending.message.as_deref()),
                event => self.show(event),
            }
        }
        self.calls.abandon();
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Text { delta, .. } => {
                let id = self.reply_id();
                self.say(delta, id);
            }
            Event::Thinking { delta, .. } => {
                let thought = chunk(delta, self.reply_id());
                self.client.show(SessionUpdate::AgentThoughtChunk(thought));
                self.ends_in_text = false;
            }
            Event::ReplyEnded { .. } => self.end_reply(),
            Event::Notice { text, .. } => self.remark(&text),
            Event::Open { path, focus: true, .. } => self.remark(&path),
            Event::ToolStarted { id, name, title, .. } => {
                self.calls.start(id, &name, &title);
                self.ends_in_text &= self.reply.is_some();
            }
            Event::ToolOutput { id, delta, .. } => self.calls.grow(&id, &delta),
            Event::ToolEnded { id, ok, output, diff, .. } => {
                self.calls.end(&id, ok, &output, diff.as_deref())
            }
            Event::Todos { todos, .. } => self.plan(todos),
            // A thread cannot be cut back, but its plan can follow the conversation.
            Event::Conversation { history, .. } => {
                let last = history.into_iter().rfind(|event| matches!(event, Event::Todos { .. }));
                match last {
                    Some(todos) => self.show(todos),
                    None => self.plan(Vec::new()),
                }
            }
            _ => {}
        }
    }

    pub fn remark(&mut self, text: &str) {
        self.remarks.push(markdown::plain(text));
        if self.reply.is_none() {
            self.end_reply();
        }
    }

    pub fn end_turn(&mut self, message: Option<&str>) {
        self.remarks.extend(message.map(markdown::plain));
        self.end_reply();
    }

    /// The person's prompt now stands between the text so far and the next.
    pub fn note_prompt(&mut self) {
        self.ends_in_text = false;
    }

    fn end_reply(&mut self) {
        self.reply = None;
        for remark in std::mem::take(&mut self.remarks) {
            let gap = self.gap();
            self.say(format!("{gap}{remark}"), new_id());
        }
    }

    fn reply_id(&mut self) -> MessageId {
        if let Some(id) = &self.reply {
            return id.clone();
        }
        let id = self.reply.insert(new_id()).clone();
        if self.ends_in_text {
            self.say(self.gap().to_owned(), id.clone());
        }
        id
    }

    fn gap(&self) -> &'static str {
        if self.ends_in_text { "\n\n" } else { "" }
    }

    fn say(&mut self, text: String, id: MessageId) {
        self.client.show(SessionUpdate::AgentMessageChunk(chunk(text, id)));
        self.ends_in_text = true;
    }

    fn plan(&mut self, todos: Vec<Todo>) {
        let entry = |todo: Todo| {
            let status = match todo.status {
                TodoStatus::Pending => PlanEntryStatus::Pending,
                TodoStatus::InProgress => PlanEntryStatus::InProgress,
                TodoStatus::Completed => PlanEntryStatus::Completed,
            };
            PlanEntry::new(todo.content, PlanEntryPriority::Medium, status)
        };
        if std::mem::replace(&mut self.has_todos, !todos.is_empty()) || self.has_todos {
            self.client
                .show(SessionUpdate::Plan(Plan::new(todos.into_iter().map(entry).collect())));
        }
    }
}

fn chunk(text: String, id: MessageId) -> ContentChunk {
    ContentChunk::new(text.into()).message_id(id)
}

fn new_id() -> MessageId {
    MessageId::new(format!("{:016x}", fastrand::u64(..)))
}
