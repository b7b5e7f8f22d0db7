//! The same loop in a conversation of its own, which works for another.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Turn;
use super::stopping::Holds;
use crate::conversation::{Conversation, Prefix, Record};
use crate::crew::remote::Remote;
use crate::crew::servers;
use crate::goal::Pursuit;
use crate::hooks::HookEvent;
use crate::services::Services;
use crate::session::{Helper, Origin, Session};
use crate::{Ending, Reason, SaveBeforeCommands, lock, tools};

/// Out of sight, with a system prompt of its own. Returns its last reply.
pub fn run_helper(
    services: Arc<Services>,
    helper: Helper,
    system: &'static str,
    task: String,
) -> BoxFuture<'static, Result<String, String>> {
    let tools = tools::specs(services.texts(), |tool| helper.tools.has(tool));
    let system = vec![system.into(), format!("Project: {}", services.workspace.root().display())];
    let log = helper.parent.log.clone();
    let session =
        Session::new(&services, log, Conversation::default(), Origin::Helper(helper.into()));
    let turn = Turn::new(&services, session, "", CancellationToken::new());
    *lock(&turn.save_before_commands) = SaveBeforeCommands::Never;
    let prefix = Record::Prefix(Prefix { system, tools, ..Prefix::default() });
    async move {
        let work = async {
            [prefix, Record::Woken { text: task }].into_iter().try_for_each(|r| turn.record(r))?;
            turn.steps(false, &mut Pursuit::new()).await
        };
        let (Ok(ending) | Err(ending)) = work.await;
        turn.close().await;
        ending.message.map_or_else(|| Ok(turn.last_reply()), Err)
    }
    .boxed()
}

impl Turn {
    /// What the person has answered about saving holds for the agent too.
    pub fn for_agent(&self, session: Arc<Session>, author: &str) -> Self {
        let save_before_commands = self.save_before_commands.clone();
        Self {
            save_before_commands,
            ..Self::new(&self.services, session, author, self.cancel.clone())
        }
    }

    /// For what a helper's parent answers for.
    pub fn as_parent(&self) -> Self {
        let parent = self.session.helper().map_or(&self.session, |helper| &helper.parent);
        Self { session: parent.clone(), ..self.clone() }
    }

    /// An agent's turn, on what is in its inbox. Returns what it said last in this turn.
    pub fn serve(&self) -> BoxFuture<'_, (Ending, String)> {
        async move {
            servers::hold(&self.services, &self.session);
            let replies = || lock(&self.session.conversation).totals.all.requests;
            let (before, mut remote) = (replies(), Remote::of(self));
            let (Ok(mut ending) | Err(mut ending)) = self.help(before == 0, remote.as_mut()).await;
            let reply = match remote {
                Some(remote) => remote.end(&mut ending).await,
                None if replies() > before => self.last_reply(),
                None => String::new(),
            };
            self.wind_up(&ending).await;
            let stored = self.session.record(Record::TurnEnded(ending.clone()));
            (stored.map_or_else(Ending::from, |()| ending), reply)
        }
        .boxed()
    }

    async fn help(
        &self,
        is_first: bool,
        remote: Option<&mut Remote<'_>>,
    ) -> Result<Ending, Ending> {
        if let Some(member) = self.session.agent().filter(|_| is_first) {
            let firing = self.firing(HookEvent::SubagentStart).about(&member.badge.kind);
            let said = self.cancel.run_until_cancelled(firing.fire(|| json!({}))).await;
            self.tell(self.heed(said.ok_or(Reason::Cancelled)?).context)?;
        }
        match remote {
            Some(remote) => self.relay(remote).await,
            None => self.steps(false, &mut Pursuit::new()).await,
        }
    }

    /// Another program takes the steps. Mail and hooks keep it going as they would any agent.
    async fn relay(&self, remote: &mut Remote<'_>) -> Result<Ending, Ending> {
        let (mut holds, mut pursuit) = (Holds::default(), Pursuit::new());
        loop {
            let mail = self.session.inbox(&self.services).take_steering();
            for text in mail.into_iter().map(|one| one.text).filter(|text| !text.is_empty()) {
                self.session.record(Record::Woken { text })?;
            }
            remote.prompt().await?;
            if self.may_stop(&self.last_reply(), &mut holds, &mut pursuit).await? {
                return Ok(Reason::Done.into());
            }
        }
    }

    /// Ends the commands and hooks that a helper has left running.
    pub async fn close(&self) {
        self.session.tasks.end_those_of(&self.services, &self.session);
        self.session.hooks.let_finish().await;
        self.session.hooks.end();
        servers::release(&self.services, &self.session);
    }
}
