//! Hooks: the person's own programs, requests and prompts, run at events of the agent's work.

mod config;
mod handlers;
pub(crate) mod lifecycle;
mod running;
mod said;
pub(crate) mod tool;

use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};
use tandem_policy::{Call, Match, Verdict};

use crate::mcp::aliases;
use crate::services::Services;
use crate::session::Session;
use crate::{Level, lock, permissions};
pub use config::{Handler, Hook, HookConfig, HookEvent, HookGroup};
pub(crate) use handlers::{ask_model, environment_file, run_program};
pub(crate) use running::Running;
pub(crate) use said::Said;

/// An event, as hooks see it.
pub(crate) struct Firing<'a> {
    pub services: &'a Arc<Services>,
    pub session: &'a Arc<Session>,
    pub event: HookEvent,
    /// What matchers are held against. With `None` they are ignored.
    pub subject: Option<&'a str>,
    /// What `if` rules are held against.
    pub call: Option<&'a Call>,
}

/// Whether any hook at all listens for one of these.
pub(crate) fn exist(services: &Services, session: &Session, events: &[HookEvent]) -> bool {
    services
        .settings()
        .hooks
        .iter()
        .chain(&of_skills(session))
        .any(|hook| events.contains(&hook.event))
}

fn of_skills(session: &Session) -> Vec<Hook> {
    session.lineage().flat_map(|session| session.skills.hooks()).collect()
}

impl<'a> Firing<'a> {
    pub fn of(services: &'a Arc<Services>, session: &'a Arc<Session>, event: HookEvent) -> Self {
        Self { services, session, event, subject: None, call: None }
    }

    pub fn about(self, subject: &'a str) -> Self {
        Self { subject: Some(subject), ..self }
    }

    /// Runs the matching hooks side by side. `fields` are the event's own.
    pub async fn fire(&self, fields: impl FnOnce() -> Value) -> Said {
        self.run(self.matching().await, fields).await
    }

    /// A hook that several sources name is there once, in the form that can best block. A hook's
    /// own helper sets off none.
    pub async fn matching(&self) -> Vec<Hook> {
        if exist(self.services, self.session, &[self.event]) {
            permissions::recheck_trust(self.services);
        }
        let (settings, mut hooks) = (self.services.settings(), Vec::<Hook>::new());
        let skills = of_skills(self.session);
        for hook in settings.hooks.iter().chain(&skills).filter(|_| !self.session.is_out_of_sight())
        {
            let is_same = |other: &Hook| other.config.handler == hook.config.handler;
            if hook.event == self.event
                && !hooks.iter().any(|other| is_same(other) && other.force() >= hook.force())
                && let met @ (Match::Yes | Match::Perhaps) = self.meets(hook).await
            {
                hooks.retain(|other| !is_same(other));
                hooks.push(Hook { may_allow: met == Match::Yes, ..hook.clone() });
            }
        }
        hooks
    }

    pub async fn run(&self, hooks: Vec<Hook>, fields: impl FnOnce() -> Value) -> Said {
        let Self { services, session, .. } = *self;
        if hooks.is_empty() {
            return Said::default();
        }
        session.lineage().for_each(|session| session.skills.spend(&hooks));
        // An editor that is quitting may never answer.
        let is_last = self.event == HookEvent::SessionEnd;
        if !is_last
            && hooks.iter().any(|hook| matches!(hook.config.handler, Handler::Command { .. }))
        {
            services.workspace.save_own_edits(&Default::default()).await;
        }
        let input = self.input(fields());
        let (detached, awaited): (Vec<_>, Vec<_>) =
            hooks.into_iter().partition(|hook| !hook.is_awaited() && !is_last);
        for hook in detached {
            running::detach(services, session, hook, input.clone());
        }
        let answers = awaited.iter().map(|hook| answer(services, session, hook, &input));
        join_all(answers).await.into_iter().fold(Said::default(), Said::and)
    }

    /// One that knows an MCP tool only by another of its names runs, but cannot allow the call.
    async fn meets(&self, hook: &Hook) -> Match {
        let met = self.meets_as(hook, self.subject, self.call).await;
        let Some(call) = self.call.filter(|_| met == Match::No) else { return met };
        for alias in aliases::of(self.services, Some(self.session), call) {
            if self.meets_as(hook, Some(&alias.tool), Some(&alias)).await != Match::No {
                return Match::Perhaps;
            }
        }
        Match::No
    }

    async fn meets_as(&self, hook: &Hook, subject: Option<&str>, call: Option<&Call>) -> Match {
        match (hook.condition.clone(), call) {
            _ if subject.is_some_and(|subject| !hook.matcher.matches(subject)) => Match::No,
            (Some(rule), Some(call)) => {
                self.services
                    .consult(call, move |policy, call, at| policy.matches(&rule, call, at))
                    .await
            }
            (Some(_), None) => Match::No,
            (None, _) => Match::Yes,
        }
    }

    fn input(&self, fields: Value) -> Value {
        let mut input = json!({
            "session_id": self.session.log.id(),
            "transcript_path": self.session.log.path().to_string_lossy(),
            "cwd": self.session.folder(self.services).to_string_lossy(),
            "permission_mode": self.services.mode_for(self.session, None),
            "hook_event_name": self.event,
        });
        if let Some(agent) = self.session.agent() {
            (input["agent_id"], input["agent_type"]) =
                (json!(agent.badge.id), json!(agent.badge.kind));
        }
        if let (Some(input), Value::Object(fields)) = (input.as_object_mut(), fields) {
            input.extend(fields);
        }
        input
    }
}

/// A hook that crashes, cannot be reached or takes too long has refused nothing.
async fn answer(
    services: &Arc<Services>,
    session: &Arc<Session>,
    hook: &Hook,
    input: &Value,
) -> Said {
    let limit = hook.time_limit();
    let said = tokio::time::timeout(limit, handlers::run(services, session, hook, input)).await;
    let said = said.unwrap_or_else(|_| Err(format!("it took over {} s", limit.as_secs_f32())));
    let mut said = said.unwrap_or_else(Said::failure);
    said.permission.take_if(|(verdict, _)| *verdict == Verdict::Allow && !hook.may_allow);
    if let Some(cause) = said.failure.take() {
        let name = tandem_text::shorten(&hook.to_string(), 120);
        services.events.notice(Level::Warning, format!("The hook {name} failed: {cause}"));
    }
    said.messages.drain(..).for_each(|text| services.events.notice(Level::Warning, text));
    said
}

/// For `/hooks`.
pub(crate) fn list(services: &Services) -> String {
    let settings = services.settings();
    let mut hooks: Vec<_> = settings.hooks.iter().collect();
    hooks.sort_by_key(|hook| hook.event);
    let mut lines: Vec<_> = hooks.iter().map(|hook| format!("{hook}  ({})", hook.source)).collect();
    let goal = services.session().and_then(|session| lock(&session.conversation).goal.clone());
    lines.extend(goal.map(|goal| format!("Stop: {}  (/goal)", goal.as_hook())));
    if settings.are_hooks_off {
        lines.push("disableAllHooks has switched hooks off.".to_owned());
    } else if lines.is_empty() {
        lines.push("There are no hooks.".to_owned());
    }
    if !settings.trust.waiting.is_empty() {
        lines.push(
            "Some of this folder's settings wait for /trust. /permissions lists them.".into(),
        );
    }
    lines.join("\n")
}
