//! The object that ends `--output json` and `--output stream-json`.

use serde::Serialize;
use tandem_agent::{Ending, Event, Level, Reason};
use tandem_model::Usage;

#[derive(Serialize)]
#[serde(tag = "type", rename = "result", rename_all = "camelCase")]
pub struct Summary {
    #[serde(flatten)]
    ending: Ending,
    /// The last reply, with its continuations, or the answer to a slash command.
    text: String,
    conversation: Option<String>,
    steps: u32,
    usage: Usage,
    cost_usd: Option<f64>,
    #[serde(skip)]
    streaming: String,
    #[serde(skip)]
    is_turn: bool,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            ending: Reason::Done.into(),
            text: String::new(),
            conversation: None,
            steps: 0,
            usage: Usage::default(),
            cost_usd: None,
            streaming: String::new(),
            is_turn: false,
        }
    }
}

impl Summary {
    pub fn reason(&self) -> Reason {
        self.ending.reason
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
            Event::TurnStarted => self.is_turn = true,
            Event::Text { delta } => self.streaming += delta,
            Event::ReplyEnded { kept: false } => self.streaming.clear(),
            Event::ReplyEnded { kept: true } => {
                self.text += &std::mem::take(&mut self.streaming);
                self.steps += 1;
            }
            Event::ToolStarted { .. } => self.text.clear(),
            Event::TurnEnded(ending) => self.ending = ending.clone(),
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
