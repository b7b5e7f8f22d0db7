//! Events as `window/showMessage`, for editors with no plugin.

use std::collections::BTreeMap;

use tandem_agent::{Approval, ApprovalKind, Event, Level, Reason};
use tandem_text::{printable, shorten};
use tower_lsp_server::gen_lsp_types::MessageType;

const LONGEST_MESSAGE: usize = 1000;

#[derive(Default)]
pub struct Messages {
    /// Shown when the turn ends.
    reply: String,
    last_approval: u64,
    /// The titles of the approvals that hold the agent up.
    waiting: BTreeMap<u64, String>,
}

impl Messages {
    /// On one line, because several would make Neovim wait for a key.
    pub fn of(&mut self, event: &Event, is_chat_open: bool) -> Option<(MessageType, String)> {
        let (kind, text) = self.words(event, is_chat_open)?;
        let line = tandem_text::on_one_line(&printable(&text));
        Some((kind, format!("Agent: {}", shorten(&line, LONGEST_MESSAGE))))
    }

    /// Names the oldest, since that is the one that `tandem.approve` answers.
    fn ask(&mut self, new: &Approval) -> String {
        if new.kind != ApprovalKind::Trust {
            self.waiting.insert(new.id, new.title.clone());
        }
        let oldest = self.waiting.values().next().unwrap_or(&new.title);
        match self.waiting.len() {
            0 | 1 => format!("{oldest} (answer with a code action)"),
            all => format!("{oldest} (answer with a code action; {} more after it)", all - 1),
        }
    }

    fn words(&mut self, event: &Event, is_chat_open: bool) -> Option<(MessageType, String)> {
        Some(match event {
            Event::Text { delta } => {
                self.reply += delta;
                return None;
            }
            Event::ReplyEnded { kept: false } | Event::ToolStarted { .. } | Event::User { .. } => {
                self.reply.clear();
                return None;
            }
            Event::Approval(approval) if approval.id > self.last_approval => {
                self.last_approval = approval.id;
                (MessageType::Warning, self.ask(approval))
            }
            Event::ApprovalEnded { id } => {
                self.waiting.remove(id);
                return None;
            }
            Event::Unsent { text } if !is_chat_open => {
                (MessageType::Info, format!("Yours to send again: {text}"))
            }
            Event::Notice { level: Level::Info, text } if is_chat_open && text.contains('\n') => {
                (MessageType::Info, "The answer is in the chat.".to_owned())
            }
            Event::Notice { level: Level::Info, text } => (MessageType::Info, text.clone()),
            Event::Notice { level: Level::Warning, text } => (MessageType::Warning, text.clone()),
            Event::Notice { level: Level::Error, text } => (MessageType::Error, text.clone()),
            Event::TurnEnded(ending) => match (ending.reason, &ending.message) {
                (Reason::Cancelled, _) => (MessageType::Info, "Cancelled.".to_owned()),
                (_, Some(message)) => (MessageType::Error, message.clone()),
                _ if is_chat_open || self.reply.trim().is_empty() => {
                    (MessageType::Info, "Done.".to_owned())
                }
                _ => (MessageType::Info, std::mem::take(&mut self.reply)),
            },
            _ => return None,
        })
    }
}
