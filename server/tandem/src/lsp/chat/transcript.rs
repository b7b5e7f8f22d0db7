//! Events as Markdown that only ever grows.

use std::collections::HashMap;

use tandem_agent::{Event, Reason, TodoStatus};
use tandem_text::printable;

const DIFF_LINES_SHOWN: usize = 60;

#[derive(Default)]
pub struct Transcript {
    text: String,
    /// Headings of the calls that have started.
    calls: HashMap<String, String>,
    is_in_reply: bool,
    is_in_list: bool,
    last_approval: u64,
}

impl Transcript {
    /// The text up to its last line break, so that the file is never left in mid-line.
    pub fn lines(&self) -> &str {
        &self.text[..self.text.rfind('\n').map_or(0, |at| at + 1)]
    }

    pub fn add(&mut self, event: &Event) {
        match event {
            Event::Conversation { history, .. } => {
                self.block("---");
                history.iter().for_each(|event| self.add(event));
            }
            Event::User { text, attached } => {
                let with = if attached.is_empty() {
                    String::new()
                } else {
                    format!("\n(with {})", attached.join(", "))
                };
                self.block(&format!("## You\n\n{text}{with}\n\n## Agent"));
            }
            Event::Held { text, .. } => self.block(&quote(&format!("Waiting to be sent: {text}"))),
            Event::Text { delta } => {
                if !std::mem::replace(&mut self.is_in_reply, true) {
                    self.text.push('\n');
                }
                self.text += &printable(delta);
                self.is_in_list = false;
            }
            Event::ReplyEnded { kept } if self.is_in_reply => {
                self.end_reply();
                if !kept {
                    self.block("> That reply was dropped.");
                }
            }
            Event::ToolStarted { id, name, title } => {
                self.calls.insert(id.clone(), format!("**{name}** {title}"));
            }
            Event::ToolEnded { id, ok, summary, .. } => {
                let (heading, mark) =
                    (self.calls.remove(id).unwrap_or_default(), if *ok { "✓" } else { "✗" });
                self.item(&format!("{mark} {} · {summary}", heading.trim_end()));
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
            Event::Notice { text, .. } => self.block(&quote(text)),
            Event::TurnEnded(ending) => match (&ending.message, ending.reason) {
                (Some(message), _) => self.block(&quote(message)),
                (None, Reason::Cancelled) => self.block("> Cancelled."),
                (None, _) => {}
            },
            _ => {}
        }
    }

    fn end_reply(&mut self) {
        if std::mem::take(&mut self.is_in_reply) && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    fn block(&mut self, text: &str) {
        self.end_reply();
        self.text += &format!("\n{}\n", printable(text));
        self.is_in_list = false;
    }

    fn item(&mut self, text: &str) {
        self.end_reply();
        let gap = if std::mem::replace(&mut self.is_in_list, true) { "" } else { "\n" };
        self.text += &format!("{gap}- {}\n", printable(text));
    }
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
