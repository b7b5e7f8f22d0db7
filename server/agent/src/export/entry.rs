//! Records as a reader wants them: each call with its result, and nothing that was for the model
//! alone.

use serde_json::Value;
use tandem_model::{Block, ToolCall};

use crate::conversation::Record;
use crate::workspace::Workspace;
use crate::{Reason, tools};

pub enum Entry {
    Prompt {
        text: String,
        attached: Vec<String>,
    },
    /// The agent's part begins.
    Agent,
    Reply(String),
    Thinking(String),
    Call(Call),
    /// From Tandem.
    Remark(String),
}

pub struct Call {
    pub name: String,
    pub title: String,
    pub ok: bool,
    pub summary: String,
    /// Left out where the title or the diff says it all.
    pub input: Option<String>,
    pub diff: Option<String>,
    pub output: String,
}

pub struct Entries<'a> {
    workspace: &'a Workspace,
    unanswered: Vec<ToolCall>,
    has_agent_begun: bool,
}

impl<'a> Entries<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, unanswered: Vec::new(), has_agent_begun: false }
    }

    pub fn of(&mut self, record: Record) -> Vec<Entry> {
        match record {
            Record::User { text, attached, .. } => {
                self.has_agent_begun = false;
                vec![Entry::Prompt { text, attached }]
            }
            Record::Reply { blocks } if !blocks.is_empty() => {
                self.unanswered.extend(blocks.iter().filter_map(Block::call).cloned());
                let has_begun = std::mem::replace(&mut self.has_agent_begun, true);
                let heading = (!has_begun).then_some(Entry::Agent);
                heading.into_iter().chain(blocks.iter().filter_map(words)).collect()
            }
            Record::Result { result, summary, diff, .. } => {
                let at = self.unanswered.iter().position(|call| call.id == result.id);
                let Some(call) = at.map(|at| self.unanswered.remove(at)) else { return Vec::new() };
                let call = self.describe(&call);
                let (ok, output) = (result.ok, result.content);
                let input = call.input.filter(|_| diff.is_none());
                vec![Entry::Call(Call { ok, summary, input, diff, output, ..call })]
            }
            Record::TurnEnded(ending) => {
                let cancelled = (ending.reason == Reason::Cancelled).then(|| "Cancelled.".into());
                let calls = std::mem::take(&mut self.unanswered);
                let calls = calls.iter().map(|call| Entry::Call(self.describe(call)));
                calls.chain(ending.message.or(cancelled).map(Entry::Remark)).collect()
            }
            Record::Woken { text } => vec![Entry::Remark(text)],
            Record::Compacted(_) => vec![Entry::Remark("The history was compacted here.".into())],
            _ => Vec::new(),
        }
    }

    /// As a call that got no result.
    fn describe(&self, call: &ToolCall) -> Call {
        let title = tools::title(call, self.workspace);
        let input = match tools::arguments(call) {
            Ok(arguments) => {
                let sole = arguments.values().next().filter(|_| arguments.len() == 1);
                match sole.and_then(Value::as_str) {
                    Some(text) => Some(text.to_owned()).filter(|text| *text != title),
                    None => Some(format!("{:#}", Value::Object(arguments))),
                }
            }
            Err(_) => Some(call.arguments.clone()),
        };
        let (name, summary) = (call.name.clone(), "Interrupted".to_owned());
        Call { name, title, ok: false, summary, input, diff: None, output: String::new() }
    }
}

fn words(block: &Block) -> Option<Entry> {
    let filled = |text: &str| Some(text.trim_end().to_owned()).filter(|text| !text.is_empty());
    match block.text() {
        Some(text) => filled(text).map(Entry::Reply),
        None => filled(block.thinking()?).map(Entry::Thinking),
    }
}
