//! Events as Markdown that only ever grows: an exchange for each prompt, or notice between turns.

use std::collections::HashMap;

use tandem_agent::{Event, Reason, TodoStatus};
use tandem_text::printable;

use super::layout::Update;

const DIFF_LINES_SHOWN: usize = 60;
const OUTPUT_LINES_SHOWN: usize = 8;
const OUTPUT_KEPT: usize = 2000;

#[derive(Default)]
pub struct Transcript {
    /// Each starts with a blank line, and none ends with a line break.
    exchanges: Vec<String>,
    /// How many of them have been taken, and how much of the last of those.
    taken: (usize, usize),
    /// Headings of the calls that have started.
    calls: HashMap<String, String>,
    /// The end of what their commands have printed.
    outputs: HashMap<String, String>,
    /// While a reply streams: the line breaks that its next words come after.
    reply: Option<String>,
    /// Where that reply starts in its exchange.
    reply_start: usize,
    is_in_list: bool,
    is_in_turn: bool,
    /// The running turn has an exchange of its own. One that an agent's report starts has no prompt.
    has_exchange: bool,
    last_approval: u64,
}

impl Transcript {
    pub fn has_news(&self) -> bool {
        self.taken != self.end()
    }

    /// What has been added since the last call.
    pub fn take_news(&mut self) -> Update {
        let end = self.end();
        let (count, length) = std::mem::replace(&mut self.taken, end);
        let (old, new) = self.exchanges.split_at(count);
        let more = old.last().map_or("", |last| &last[length..]).to_owned();
        Update { more, exchanges: new.to_vec(), ..Update::default() }
    }

    pub fn take_all(&mut self) -> Update {
        self.taken = (0, 0);
        self.take_news()
    }

    pub fn add(&mut self, event: &Event) {
        match event {
            Event::Conversation { history, .. } if !history.is_empty() => {
                self.start("> The conversation is now what stands above this line.");
                history.iter().for_each(|event| self.add(event));
            }
            Event::TurnStarted => (self.is_in_turn, self.has_exchange) = (true, false),
            Event::User { text, attached } => {
                let with = if attached.is_empty() {
                    String::new()
                } else {
                    format!("\n(with {})", attached.join(", "))
                };
                self.start(&format!("## You\n\n{}{with}\n\n## Agent", text.trim()));
            }
            Event::Held { text, .. } => self.block(&quote(&format!("Waiting to be sent: {text}"))),
            Event::Text { delta } => self.stream(&printable(delta)),
            Event::ReplyEnded { kept } if self.reply.is_some() => {
                self.end_reply();
                if !kept {
                    self.block("> That reply was dropped.");
                }
            }
            Event::ToolStarted { id, name, title } => {
                self.calls.insert(id.clone(), format!("**{name}** {title}"));
            }
            Event::ToolOutput { id, delta } => {
                let output = self.outputs.entry(id.clone()).or_default();
                output.push_str(delta);
                output
                    .drain(..output.floor_char_boundary(output.len().saturating_sub(OUTPUT_KEPT)));
            }
            Event::ToolEnded { id, ok, summary, .. } => {
                let (heading, mark) =
                    (self.calls.remove(id).unwrap_or_default(), if *ok { "✓" } else { "✗" });
                self.item(&format!("{mark} {} · {summary}", heading.trim_end()));
                let output = printable(&self.outputs.remove(id).unwrap_or_default());
                let lines: Vec<_> = output.trim_end().lines().collect();
                if !lines.is_empty() {
                    let last = &lines[lines.len().saturating_sub(OUTPUT_LINES_SHOWN)..];
                    self.push(&format!("\n  ````\n  {}\n  ````", last.join("\n  ")));
                }
            }
            Event::Approval(approval) if approval.id > self.last_approval => {
                self.last_approval = approval.id;
                let detail = approval
                    .detail
                    .as_ref()
                    .map(|detail| format!("\n{detail}"))
                    .unwrap_or_default();
                self.block(&quote(&format!(
                    "**{}**{detail}\nAnswer with a code action.",
                    approval.title
                )));
                if let Some(diff) = &approval.diff {
                    let mut lines: Vec<_> = diff.lines().take(DIFF_LINES_SHOWN + 1).collect();
                    if let Some(last) = lines.get_mut(DIFF_LINES_SHOWN) {
                        *last = "… \"Agent: Show diff\" has the rest.";
                    }
                    self.block(&format!("````diff\n{}\n````", lines.join("\n")));
                }
            }
            Event::Todos { todos } => {
                for todo in todos {
                    let mark = if todo.status == TodoStatus::Completed { 'x' } else { ' ' };
                    self.item(&format!("[{mark}] {}", todo.content));
                }
            }
            Event::Notice { text, .. } if self.is_in_turn && self.has_exchange => {
                self.block(&quote(text))
            }
            Event::Notice { text, .. } => self.start(&quote(text)),
            Event::TurnEnded(ending) => {
                self.is_in_turn = false;
                match (&ending.message, ending.reason) {
                    (Some(message), _) => self.block(&quote(message)),
                    (None, Reason::Cancelled) => self.block("> Cancelled."),
                    (None, _) => {}
                }
            }
            _ => {}
        }
    }

    fn end(&self) -> (usize, usize) {
        (self.exchanges.len(), self.exchanges.last().map_or(0, String::len))
    }

    fn push(&mut self, text: &str) {
        match self.exchanges.last_mut() {
            Some(last) => last.push_str(text),
            None => self.exchanges.push(text.to_owned()),
        }
    }

    fn stream(&mut self, delta: &str) {
        if self.reply.is_none() {
            (self.reply_start, self.is_in_list) = (self.end().1, false);
        }
        let text = self.reply.take().unwrap_or_else(|| "\n\n".to_owned()) + delta;
        let (words, breaks) = text.split_at(text.trim_end_matches('\n').len());
        self.push(words);
        self.reply = Some(breaks.to_owned());
    }

    /// A code block that a cancel left open would swallow the rest of the file.
    fn end_reply(&mut self) {
        let Some(last) = self.reply.take().and(self.exchanges.last_mut()) else { return };
        let fences = last[self.reply_start..].lines().filter(|line| line.starts_with("```"));
        if fences.count() % 2 == 1 {
            last.push_str("\n```");
        }
    }

    fn start(&mut self, text: &str) {
        self.end_reply();
        self.exchanges.push(String::new());
        self.has_exchange = true;
        self.block(text);
    }

    fn block(&mut self, text: &str) {
        self.end_reply();
        self.push(&format!("\n\n{}", printable(text).trim_end()));
        self.is_in_list = false;
    }

    fn item(&mut self, text: &str) {
        self.end_reply();
        let gap = if std::mem::replace(&mut self.is_in_list, true) { "" } else { "\n" };
        self.push(&format!("\n{gap}- {}", printable(text).trim_end()));
    }
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
