use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Outcome, Tool};
use crate::crew::hire::{Order, hire};
use crate::crew::library::{self, COORDINATOR, GENERAL};
use crate::crew::{Waited, mail, role, team};

/// After this long, an agent that is waited for moves to the background.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Deserialize, JsonSchema)]
pub struct Agent {
    prompt: String,
    description: Option<String>,
    subagent_type: Option<String>,
    #[serde(default)]
    run_in_background: bool,
    name: Option<String>,
    model: Option<String>,
    mode: Option<Start>,
    isolation: Option<Isolation>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Isolation {
    Worktree,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Start {
    Plan,
}

impl Tool for Agent {
    const NAME: &str = "Agent";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if self.prompt.trim().is_empty() {
            return Err("prompt is empty.".to_owned());
        }
        let (services, session) = (&cx.turn.services, &cx.turn.session);
        let is_coordinator = role::is_coordinator(session);
        let team = team::name(session).filter(|_| self.name.is_some() && session.agent().is_none());
        if self.mode.is_some() && team.is_none() {
            return Err("Only a teammate can plan first. Make a team, and give a name.".to_owned());
        }
        let kind = match self.subagent_type.as_deref().filter(|name| !name.is_empty()) {
            Some(COORDINATOR) => return Err("A coordinator is no subagent.".to_owned()),
            Some(name) => Some(library::find(services, name).await?),
            None if is_coordinator || team.is_some() => {
                Some(library::find(services, GENERAL).await?)
            }
            None => None,
        };
        let is_background = self.run_in_background
            || is_coordinator
            || team.is_some()
            || kind.as_ref().is_some_and(|kind| kind.is_background);
        let order = Order {
            title: self.description.unwrap_or_else(|| self.prompt.clone()),
            name: self.name,
            model: self.model,
            must_plan: self.mode.is_some(),
            is_isolated: self.isolation.is_some(),
            kind,
            team,
            ..Order::default()
        };
        Ok(Action::run([], async move {
            let turn = &cx.turn;
            let hired = hire(turn, order).await?;
            let (member, report) = (hired.member.clone(), hired.begin(self.prompt)?);
            let limit = if is_background { Duration::ZERO } else { LONGEST_WAIT };
            let label = member.badge.label();
            match member.wait(turn, report, limit).await {
                Waited::Ended(report) => Ok(report.outcome(&member)),
                Waited::Cancelled if !is_background => {
                    member.halt().await;
                    Err(format!("Cancelled by the person, and {label} was stopped."))
                }
                _ => Ok(Outcome::success(
                    format!(
                        "{label} works in the background. You are told when it ends, so do not poll."
                    ),
                    format!("{label} is in the background"),
                )),
            }
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SendMessage {
    to: String,
    message: String,
    approve: Option<bool>,
}

impl Tool for SendMessage {
    const NAME: &str = "SendMessage";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if self.message.trim().is_empty() && self.approve.is_none() {
            return Err("message is empty.".to_owned());
        }
        Ok(Action::run([], async move {
            let (services, session) = (&cx.turn.services, &cx.turn.session);
            let sent = mail::send(services, session, &self.to, &self.message, self.approve)?;
            Ok(Outcome::success(sent, "sent"))
        }))
    }
}
