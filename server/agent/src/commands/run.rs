//! What each slash command does.

use std::fmt::Write;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Command, Then, Timing, all, arguments, report};
use crate::hooks::{self, lifecycle};
use crate::rewind::{self, Request};
use crate::services::Services;
use crate::{Event, Prompt, Selector, Verdict, WhichTurn, goal, lock, permissions, plan, review};

const CHOICES_LISTED: usize = 20;

impl Command {
    /// Returns what is to go to the model, with all that was attached to `prompt`.
    pub async fn run(
        &self,
        services: &Arc<Services>,
        cancel: &CancellationToken,
        prompt: Prompt,
    ) -> Option<Prompt> {
        if self.timing != Timing::AtOnce {
            permissions::refresh(services).await;
        }
        let then = match self.name.as_str() {
            "plan" => plan::command(services, &self.argument).await,
            "init" => Ok(crate::prompt::init(services, &self.argument)),
            "goal" => {
                let set = cancel.run_until_cancelled(goal::command::run(services, &self.argument));
                set.await
                    .unwrap_or(Err("Cancelled.".to_owned()))
                    .inspect_err(|_| prompt.clone().hand_back(&services.events))
            }
            _ => self.outcome(services, cancel).await.map(Then::Say),
        };
        let (text, notes) = match then {
            Ok(Then::Prompt(text)) => (text, Vec::new()),
            Ok(Then::Instruct { text, note }) => (text, vec![note]),
            Ok(Then::Say(text)) => {
                report(services, Ok(text));
                return None;
            }
            Err(cause) => {
                report(services, Err(cause));
                return None;
            }
        };
        Some(Prompt { text, notes, is_plain: true, ..prompt })
    }

    async fn outcome(
        &self,
        services: &Arc<Services>,
        cancel: &CancellationToken,
    ) -> Result<String, String> {
        match (self.name.as_str(), self.argument.as_str()) {
            ("mode", name) => {
                if !name.is_empty() {
                    services.set_mode(name.parse()?)?;
                }
                Ok(format!("Mode: {}", services.mode()))
            }
            ("model", name) => {
                if !name.is_empty() {
                    *lock(&services.model) = Ok(services.ports.machine.model(Some(name))?);
                    services.send_status();
                }
                Ok(format!("Model: {}", lock(&services.model).clone()?.name()))
            }
            ("permissions", argument) => permissions::command::run(services, argument).await,
            ("effort", level) => {
                if !level.is_empty() {
                    *lock(&services.effort) =
                        (level != "auto").then(|| level.parse()).transpose()?;
                    services.send_status();
                }
                Ok(format!(
                    "Effort: {}",
                    lock(&services.effort).map_or("auto", |effort| effort.name())
                ))
            }
            ("context", _) => crate::compaction::context::show(services),
            ("compact", focus) => crate::turn::compact(services, focus, cancel).await,
            ("output-style", name) => crate::prompt::styles::command(services, name).await,
            ("hooks", _) => Ok(hooks::list(services)),
            ("changes", _) => Ok(changes(services).await),
            ("keep", which) => {
                review::decide(services, Verdict::Keep, selector(services, which)?).await
            }
            ("revert", which) => {
                review::decide(services, Verdict::Revert, selector(services, which)?).await
            }
            ("rewind", "") => {
                Ok(choices(services, "/rewind", "N", "This conversation has no prompts yet.").await)
            }
            ("undo" | "rewind", words) => {
                rewind::rewind(services, Request::parse(words)?, cancel).await
            }
            ("redo", _) => rewind::redo(services, cancel).await,
            ("fork", prompt) => fork(services, prompt, cancel).await,
            ("new", _) => {
                if let Some(session) = services.session() {
                    lifecycle::end(services, &session, "clear").await;
                }
                services.close_conversation();
                services.events.send(Event::Conversation { id: None, history: Vec::new() });
                services.send_status();
                Ok("Started a new conversation.".to_owned())
            }
            ("resume", "") => {
                Ok(choices(services, "/resume", "ID", "This project has no conversations yet.")
                    .await)
            }
            ("resume", id) => {
                let left = services.session();
                services.resume(Some(id))?;
                if let Some(left) = left {
                    lifecycle::end(services, &left, "resume").await;
                }
                Ok(format!("Resumed conversation {id}."))
            }
            ("stop", "") => {
                Ok(choices(services, "/stop", "ID", "No command is running in the background.")
                    .await)
            }
            ("stop", id) => {
                services
                    .session()
                    .ok_or("No command has been started.")?
                    .tasks
                    .job(id)?
                    .stop()
                    .await;
                Ok(format!("Stopped {id}."))
            }
            ("trust", _) => permissions::trust::grant(services),
            ("help", _) => {
                let line = |(name, arguments, purpose)| {
                    format!("{:<38}{purpose}", format!("/{name} {arguments}"))
                };
                Ok(all().map(line).collect::<Vec<_>>().join("\n"))
            }
            (name, rest) => {
                services.events.send(Event::Unsent { text: format!("/{name} {rest}") });
                Err(format!("/{name} is not a command. /help lists them."))
            }
        }
    }
}

async fn choices(services: &Services, command: &str, argument: &str, if_none: &str) -> String {
    let choices = arguments(services, command).await;
    let mut text = if choices.is_empty() {
        if_none.to_owned()
    } else {
        format!("Choose one with {command} {argument}:")
    };
    for choice in choices.into_iter().take(CHOICES_LISTED) {
        let _ = write!(text, "\n{}  {}", choice.text, choice.detail.unwrap_or_default());
    }
    text
}

fn selector(services: &Services, which: &str) -> Result<Selector, String> {
    let at_line =
        which.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?)));
    let (path, line) = match at_line {
        Some((_, 0)) => return Err("Lines count from 1.".to_owned()),
        Some(("", _)) => return Err("A line needs its file: PATH:LINE.".to_owned()),
        Some((path, line)) => (path, Some(line - 1)),
        None => (which, None),
    };
    Ok(match path.trim_start_matches('@').trim_matches('"') {
        "" | "all" => Selector::default(),
        "turn" => Selector { turn: Some(WhichTurn::Last), ..Selector::default() },
        path => {
            let path =
                services.workspace.resolve(path).map_err(|error| format!("{path}: {error}"))?;
            Selector { path: Some(path), line, ..Selector::default() }
        }
    })
}

async fn changes(services: &Services) -> String {
    let mut lines = Vec::new();
    for file in review::list(services, None).await {
        for hunk in file.hunks {
            let (line, added, removed) = (hunk.line + 1, hunk.new.len(), hunk.old.len());
            lines.push(format!("{}:{line}  +{added} -{removed}  {}", file.label, hunk.prompt));
        }
    }
    if lines.is_empty() { "There are no unreviewed changes.".to_owned() } else { lines.join("\n") }
}

async fn fork(
    services: &Services,
    prompt: &str,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let original =
        services.session().ok_or("There is no conversation to fork.")?.log.id().to_owned();
    let is_known = |number: usize| (1..=rewind::prompts(services).len()).contains(&number);
    if !prompt.is_empty() && !prompt.parse().is_ok_and(is_known) {
        return Err(format!("There is no prompt {prompt}. /rewind lists them."));
    }
    let id =
        services.ports.store.fork(&original).map_err(|error| format!("Cannot fork: {error}"))?;
    services.resume(Some(&id))?;
    if !prompt.is_empty() {
        rewind::rewind(services, Request::parse(&format!("{prompt} conversation"))?, cancel)
            .await?;
    }
    if let Some(fork) = services.session() {
        plan::copy(services, &fork)
            .await
            .map_err(|error| format!("The plan was not copied: {error}"))?;
    }
    Ok(format!("Now in {id}, a copy of {original}. The files are as they were."))
}
