//! The object that ends `--output json` and `--output stream-json`.

use serde::Serialize;
use serde_json::Value;
use tandem_agent::{AnswerSchema, Ending, Event, Level, Reason};
use tandem_model::Usage;

#[derive(Serialize)]
#[serde(tag = "type", rename = "result", rename_all = "camelCase")]
pub struct Summary {
    #[serde(flatten)]
    ending: Ending,
    /// The last reply, with its continuations, or the answer to a slash command.
    text: String,
    /// The reply as a value, with `--json-schema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_output: Option<Value>,
    conversation: Option<String>,
    steps: u32,
    usage: Usage,
    cost_usd: Option<f64>,
    #[serde(skip)]
    streaming: String,
    #[serde(skip)]
    last_reply: String,
    /// The run is over, whatever a turn may yet say.
    #[serde(skip)]
    is_over: bool,
    #[serde(skip)]
    is_turn: bool,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            ending: Reason::Done.into(),
            text: String::new(),
            structured_output: None,
            conversation: None,
            steps: 0,
            usage: Usage::default(),
            cost_usd: None,
            streaming: String::new(),
            last_reply: String::new(),
            is_over: false,
            is_turn: false,
        }
    }
}

impl Summary {
    pub fn reason(&self) -> Reason {
        self.ending.reason
    }

    pub fn end_with(&mut self, ending: Ending) {
        if !std::mem::replace(&mut self.is_over, true) {
            self.ending = ending;
        }
    }

    pub fn read_answer(&mut self, schema: &AnswerSchema) -> Option<Value> {
        if self.reason() == Reason::Done && self.is_turn {
            self.structured_output = schema.read(&self.last_reply).ok();
            self.text.clone_from(&self.last_reply);
        }
        self.structured_output.clone()
    }

    /// For the events of a resumed conversation, of which only the totals count.
    pub fn note_earlier(&mut self, event: &Event) {
        if let Event::Status(status) = event {
            self.conversation.clone_from(&status.conversation);
            (self.usage, self.cost_usd) = (status.usage, status.cost_usd);
        }
    }

    pub fn note(&mut self, event: &Event) {
        self.note_earlier(event);
        match event {
            Event::TurnStarted => (self.is_turn, self.text) = (true, String::new()),
            Event::Text { delta } => self.streaming += delta,
            Event::ReplyEnded { kept: false } => self.streaming.clear(),
            Event::ReplyEnded { kept: true } => {
                self.last_reply = std::mem::take(&mut self.streaming);
                self.text += &self.last_reply;
                self.steps += 1;
            }
            Event::ToolStarted { .. } => self.text.clear(),
            Event::TurnEnded(ending) if !self.is_over => self.ending = ending.clone(),
            Event::Notice { level: Level::Info, text } if !self.is_turn => {
                self.text.clone_from(text)
            }
            Event::Notice { level: Level::Error, text } if !self.is_turn => {
                self.ending = Reason::Failed.because(text);
            }
            _ => {}
        }
    }
}
