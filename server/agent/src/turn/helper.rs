//! The same loop in a conversation of its own, which works for another.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Turn;
use crate::conversation::{Conversation, Prefix, Record};
use crate::goal::Pursuit;
use crate::hooks::HookEvent;
use crate::services::Services;
use crate::session::{Agent, Helper, Origin, Session, Tools};
use crate::{Ending, Reason, SaveBeforeCommands, lock, tools};

/// For hooks that are still running when their helper ends.
const LAST_WAIT: Duration = Duration::from_millis(1500);

/// Out of sight, with a system prompt of its own. Returns its last reply.
pub fn run_helper(
    services: Arc<Services>,
    helper: Helper,
    system: &'static str,
    task: String,
) -> BoxFuture<'static, Result<String, String>> {
    let tools = tools::specs(services.texts(), |tool| helper.tools.has(tool));
    let system = vec![system.into(), format!("Project: {}", services.workspace.root().display())];
    let turn = Turn::new(&services, session(&services, helper), "", CancellationToken::new());
    *lock(&turn.save_before_commands) = SaveBeforeCommands::Never;
    let prefix = Record::Prefix(Prefix { system, tools, ..Prefix::default() });
    turn.work_on(vec![prefix, Record::Woken { text: task }])
}

fn session(services: &Services, helper: Helper) -> Arc<Session> {
    let log = helper.parent.log.clone();
    Session::new(services, log, Conversation::default(), Origin::Helper(Arc::new(helper)))
}

impl Turn {
    /// A helper in the person's sight. It shares this turn's cancel, and its edits count as this
    /// turn's in review and rewind.
    pub fn delegate(&self, kind: &str, tools: Tools) -> Result<Self, String> {
        let id = format!("agent-{}", lock(&self.session.conversation).records);
        let helper = Helper {
            parent: self.session.clone(),
            model: self.model().map_err(cause)?,
            most_replies: self.services.limits.replies,
            agent: Some(Agent { id, kind: kind.to_owned() }),
            tools,
        };
        let session = session(&self.services, helper);
        Ok(Self { session, fallback: Arc::default(), ..self.clone() })
    }

    /// Runs a helper whose conversation starts with `opening`, and returns its last reply.
    pub fn work_on(self, opening: Vec<Record>) -> BoxFuture<'static, Result<String, String>> {
        async move {
            let (Ok(ending) | Err(ending)) = self.help(opening).await;
            self.session.tasks.clear();
            let _ = tokio::time::timeout(LAST_WAIT, self.session.hooks.finished()).await;
            self.session.hooks.end();
            if ending.reason == Reason::Done { Ok(self.last_reply()) } else { Err(cause(ending)) }
        }
        .boxed()
    }

    async fn help(&self, opening: Vec<Record>) -> Result<Ending, Ending> {
        opening.into_iter().try_for_each(|record| self.session.record(record))?;
        if let Some(agent) = self.session.agent() {
            let firing = self.firing(HookEvent::SubagentStart).about(&agent.kind);
            let said = self.cancel.run_until_cancelled(firing.fire(|| json!({}))).await;
            self.tell(self.heed(said.unwrap_or_default()).context)?;
        }
        self.steps(false, &mut Pursuit::new()).await
    }
}

fn cause(ending: Ending) -> String {
    ending.message.unwrap_or("Cancelled by the person.".to_owned())
}
