//! What each slash command does.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Command, Then, Timing, catalog, changes, choices, conversations, report, status};
use crate::rewind::{self, Request};
use crate::services::Services;
use crate::{
    Event, Prompt, Verdict, background, cost, crew, export, goal, hooks, lock, mcp, memory,
    permissions, plan, review, skills,
};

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
        if self.name.starts_with(crate::ports::mcp::PREFIX) {
            return mcp::prompts::run(services, &self.name, &self.argument, prompt, cancel).await;
        }
        if let Some((name, arguments)) = self.skill()
            && let Some(found) = skills::command::prompt(services, name, arguments, &prompt).await
        {
            return found
                .map_err(|cause| {
                    prompt.hand_back(&services.events);
                    report(services, Err(cause));
                })
                .ok();
        }
        let then = match self.name.as_str() {
            "plan" => plan::command(services, &self.argument).await,
            "init" => Ok(crate::prompt::init(services, &self.argument)),
            "memory" => memory::command::run(services, &self.argument).await,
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

    /// The skill that it may call. `/skills NAME` reaches one that has the name of a command.
    fn skill(&self) -> Option<(&str, &str)> {
        match (self.name.as_str(), self.argument.as_str()) {
            ("skills", "") => None,
            ("skills", words) => Some(words.split_once(char::is_whitespace).unwrap_or((words, ""))),
            (name, _) if catalog::knows(name) => None,
            call => Some(call),
        }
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
            ("skills", "") => Ok(skills::command::list(services).await),
            ("skills", words) => Err(format!("There is no skill {words}. /skills lists them.")),
            ("hooks", _) => Ok(hooks::list(services)),
            ("mcp", words) => cancel
                .run_until_cancelled(mcp::command::run(services, words))
                .await
                .ok_or("Cancelled.")?,
            ("changes", _) => Ok(changes::list(services).await),
            ("keep", which) => {
                review::decide(services, Verdict::Keep, changes::selector(services, which)?).await
            }
            ("revert", which) => {
                review::decide(services, Verdict::Revert, changes::selector(services, which)?).await
            }
            ("rewind", "") => Ok(choices::offer(
                services,
                "/rewind",
                "N",
                "This conversation has no prompts yet.",
            )
            .await),
            ("undo" | "rewind", words) => {
                rewind::rewind(services, Request::parse(words)?, cancel).await
            }
            ("redo", _) => rewind::redo(services, cancel).await,
            ("fork", prompt) => conversations::fork(services, prompt, cancel).await,
            ("clear", _) => Ok(conversations::clear(services).await),
            ("resume", words) => conversations::resume(services, words).await,
            ("rename", title) => conversations::rename(services, title),
            ("export", target) => export::command(services, target).await,
            ("cost", _) => Ok(cost::report::show(services)),
            ("status", _) => Ok(status::show(services).await),
            ("agents", words) => crew::command::agents(services, words).await,
            ("coordinator", word) => crew::command::coordinator(services, word).await,
            ("tell", words) => crew::command::tell(services, words).inspect_err(|_| {
                services.events.send(Event::Unsent { text: format!("/tell {words}") });
            }),
            ("worktrees", words) => crate::worktree::command(services, words).await,
            ("background", _) => crew::command::background(services),
            ("loop", words) => background::schedule::command(services, words),
            ("stop", "") => {
                Ok(choices::offer(services, "/stop", "ID", "Nothing runs in the background.").await)
            }
            ("stop", id) => background::stop(services, id).await,
            ("trust", _) => permissions::trust::grant(services),
            ("help", about) => catalog::help(about),
            (name, rest) => {
                services.events.send(Event::Unsent { text: format!("/{name} {rest}") });
                Err(catalog::unknown(name))
            }
        }
    }
}
