//! Slash commands. They are prompts, so every front end has all of them.

mod run;

use tandem_model::Effort;
use tandem_policy::Mode;

use crate::prompt::templates::{self, TEMPLATES};
use crate::services::Services;
use crate::{Completion, Level, review, rewind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// It waits for nothing.
    AtOnce,
    BesideTurn,
    AfterTurn,
}

/// Name, arguments, purpose and timing.
const COMMANDS: [(&str, &str, &str, Timing); 23] = [
    ("mode", "[NAME]", "show or change what runs without asking", Timing::AtOnce),
    ("model", "[PROVIDER/ID]", "show or change the model", Timing::AtOnce),
    ("effort", "[LEVEL]", "show or change how hard the model thinks", Timing::AtOnce),
    ("output-style", "[NAME]", "list or change the ways to write replies", Timing::BesideTurn),
    ("init", "[WISHES]", "draft an AGENTS.md for this project", Timing::AfterTurn),
    ("context", "", "show what fills the model's window", Timing::BesideTurn),
    ("compact", "[INSTRUCTIONS]", "replace the history with a summary", Timing::AfterTurn),
    ("plan", "[TEXT|open]", "plan before anything changes, or show the plan", Timing::BesideTurn),
    ("goal", "[CONDITION|pause|resume|clear]", "work until a condition is met", Timing::BesideTurn),
    (
        "permissions",
        "[CALL]",
        "list the rules, or say how a call would be judged",
        Timing::BesideTurn,
    ),
    ("hooks", "", "list the hooks", Timing::BesideTurn),
    ("changes", "", "list the unreviewed changes", Timing::BesideTurn),
    (
        "keep",
        "[PATH[:LINE]|turn]",
        "keep unreviewed changes: all, or only these",
        Timing::BesideTurn,
    ),
    (
        "revert",
        "[PATH[:LINE]|turn]",
        "revert unreviewed changes: all, or only these",
        Timing::BesideTurn,
    ),
    ("undo", "[all]", "take back the last prompt and what it changed", Timing::AfterTurn),
    ("redo", "", "take back the last undo or rewind", Timing::AfterTurn),
    (
        "rewind",
        "[N [files|conversation]]",
        "list the prompts, or go back to before one",
        Timing::AfterTurn,
    ),
    ("fork", "[N]", "go on in a copy of the conversation, from before prompt N", Timing::AfterTurn),
    ("new", "", "start a new conversation", Timing::AfterTurn),
    ("resume", "[ID]", "list this project's conversations, or open one", Timing::AfterTurn),
    ("stop", "ID", "end a background command", Timing::BesideTurn),
    (
        "trust",
        "",
        "let this folder's hooks, allow rules and servers take effect",
        Timing::BesideTurn,
    ),
    ("help", "", "list the commands", Timing::AtOnce),
];

pub(crate) struct Command {
    name: String,
    argument: String,
    pub timing: Timing,
}

/// What follows a command.
pub(crate) enum Then {
    Say(String),
    /// These words of the person's go to the model.
    Prompt(String),
    /// The same, with a note from Tandem.
    Instruct {
        text: String,
        note: String,
    },
}

/// A text that starts with a path, such as `/etc/hosts is wrong`, is a prompt. So is a template.
pub(crate) fn parse(text: &str) -> Option<Command> {
    let line = text.trim().strip_prefix('/').filter(|_| templates::find(text).is_none())?;
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    let timing =
        COMMANDS.iter().find(|known| known.0 == name).map_or(Timing::AtOnce, |known| known.3);
    is_name.then(|| Command { name: name.to_owned(), argument: argument.trim().to_owned(), timing })
}

pub(crate) fn report(services: &Services, outcome: Result<String, String>) {
    match outcome {
        Ok(text) => services.events.notice(Level::Info, text),
        Err(text) => services.events.notice(Level::Error, text),
    }
}

/// Name, arguments and purpose of commands and templates alike.
fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let templates =
        TEMPLATES.iter().map(|template| (template.name, "[@PLACE] [TEXT]", template.purpose));
    templates
        .chain(COMMANDS.iter().map(|&(name, arguments, purpose, _)| (name, arguments, purpose)))
}

pub(crate) fn names() -> Vec<Completion> {
    all().map(|(name, _, purpose)| Completion::new(format!("/{name}"), purpose)).collect()
}

/// What can follow `start`, which is a command with any earlier arguments.
pub(crate) async fn arguments(services: &Services, start: &str) -> Vec<Completion> {
    let words: Vec<_> = start.split_whitespace().collect();
    let plain = |text: String| Completion::new(text, "");
    match words.as_slice() {
        ["/mode"] => Mode::ALL.map(|mode| Completion::new(mode.name(), mode.purpose())).into(),
        ["/goal"] => ["pause", "resume", "clear"].map(|word| plain(word.into())).into(),
        ["/effort"] => ["auto"]
            .into_iter()
            .chain(Effort::ALL.map(Effort::name))
            .map(|word| plain(word.into()))
            .collect(),
        ["/output-style"] => crate::prompt::styles::names(services).await,
        ["/model"] => services.ports.machine.models().into_iter().map(plain).collect(),
        ["/resume"] => {
            let listed = services.ports.store.list().unwrap_or_default().into_iter();
            listed
                .map(|one| Completion::new(one.id, tandem_text::first_line(&one.first_prompt, 70)))
                .collect()
        }
        ["/rewind" | "/fork"] => {
            let prompts = rewind::prompts(services).into_iter().enumerate().rev();
            prompts
                .map(|(index, prompt)| Completion::new((index + 1).to_string(), prompt))
                .collect()
        }
        ["/stop"] => {
            let tasks = services.session().map(|session| session.tasks.list()).unwrap_or_default();
            let running = tasks.into_iter().filter(|task| task.running);
            running.map(|task| Completion::new(task.id, task.command)).collect()
        }
        ["/rewind", _] => ["both", "files", "conversation"].map(|word| plain(word.into())).into(),
        ["/keep" | "/revert"] => {
            let files =
                review::list(services, None).await.into_iter().map(|file| plain(file.label));
            [Completion::new("turn", "the latest turn's changes")]
                .into_iter()
                .chain(files)
                .collect()
        }
        _ => Vec::new(),
    }
}
