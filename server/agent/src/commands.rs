//! Slash commands. They are prompts, so every front end has all of them.

use std::fmt::Write;
use std::sync::Arc;

use tandem_text::shorten;

use crate::session::Services;
use crate::{Event, Level, lock};

const CONVERSATIONS_LISTED: usize = 15;

/// Name, arguments and purpose.
const HELP: [(&str, &str, &str); 5] = [
    ("mode", "[NAME]", "show or change what runs without asking"),
    ("model", "[PROVIDER/ID]", "show or change the model"),
    ("new", "", "start a new conversation"),
    ("resume", "[ID]", "list this project's conversations, or open one"),
    ("help", "", "list the commands"),
];

pub(crate) struct Command {
    name: String,
    argument: String,
}

/// A text that starts with a path, such as `/etc/hosts is wrong`, is a prompt.
pub(crate) fn parse(text: &str) -> Option<Command> {
    let line = text.trim().strip_prefix('/')?;
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    is_name.then(|| Command { name: name.to_owned(), argument: argument.trim().to_owned() })
}

impl Command {
    /// Whether it can run during a turn. The others wait for its end.
    pub fn is_immediate(&self) -> bool {
        !matches!(self.name.as_str(), "new" | "resume")
    }

    pub fn run_now(&self, services: &Services) {
        let outcome = match self.name.as_str() {
            "mode" => self.mode(services),
            "model" => self.model(services),
            "help" => Ok(help()),
            name => {
                services.events.send(Event::Unsent { text: format!("/{name} {}", self.argument) });
                Err(format!("/{name} is not a command. /help lists them."))
            }
        };
        report(services, outcome);
    }

    pub async fn run(&self, services: &Arc<Services>) {
        let outcome = match (self.name.as_str(), self.argument.as_str()) {
            ("new", _) => {
                services.close_conversation();
                services.events.send(Event::Conversation { id: None });
                services.send_status();
                Ok("Started a new conversation.".to_owned())
            }
            (_, "") => list_conversations(services),
            (_, id) => services.resume(Some(id)).map(|()| format!("Resumed conversation {id}.")),
        };
        report(services, outcome);
    }

    fn mode(&self, services: &Services) -> Result<String, String> {
        if !self.argument.is_empty() {
            *lock(&services.mode) = self.argument.parse()?;
            services.send_status();
        }
        Ok(format!("Mode: {}", lock(&services.mode)))
    }

    fn model(&self, services: &Services) -> Result<String, String> {
        if !self.argument.is_empty() {
            *lock(&services.model) = Ok(services.ports.machine.model(Some(&self.argument))?);
            services.send_status();
        }
        Ok(format!("Model: {}", lock(&services.model).clone()?.name()))
    }
}

fn report(services: &Services, outcome: Result<String, String>) {
    match outcome {
        Ok(text) => services.events.notice(Level::Info, text),
        Err(text) => services.events.notice(Level::Error, text),
    }
}

fn help() -> String {
    let line =
        |(name, arguments, purpose)| format!("{:<24}{purpose}", format!("/{name} {arguments}"));
    HELP.map(line).join("\n")
}

fn list_conversations(services: &Services) -> Result<String, String> {
    let listed = services.ports.store.list().map_err(|error| error.to_string())?;
    if listed.is_empty() {
        return Ok("This project has no conversations yet.".to_owned());
    }
    let mut text = "Open one with /resume ID:".to_owned();
    for conversation in listed.iter().take(CONVERSATIONS_LISTED) {
        let prompt = conversation.first_prompt.lines().next().unwrap_or_default();
        let _ = write!(text, "\n{}  {}", conversation.id, shorten(prompt, 60));
    }
    Ok(text)
}
