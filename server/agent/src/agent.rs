//! The handle that front ends hold, and the one task that works through the inbox.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use serde_json::{Map, Value};
use tandem_policy::Mode;
use tandem_text::ChangeSet;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::commands::Timing;
use crate::event::Events;
use crate::hooks::lifecycle;
use crate::ports::Ports;
use crate::ports::configuration::Loaded;
use crate::retention::Retention;
use crate::services::Services;
use crate::workspace::Workspace;
use crate::{
    Answer, AnswerSchema, Approval, ApprovalKind, Completions, Event, Limits, Prompt, ProposalView,
    Reason, Selector, Verdict, background, commands, completion, crew, lock, review, turn,
};

pub struct Setup {
    pub ports: Ports,
    /// The project's folders, resolved. Relative paths start at the first.
    pub roots: Vec<PathBuf>,
    pub loaded: Loaded,
    pub limits: Limits,
}

pub struct Agent {
    services: Arc<Services>,
    worker: AbortOnDropHandle<()>,
    _watchers: [AbortOnDropHandle<()>; 2],
}

impl Agent {
    pub fn start(setup: Setup) -> (Self, UnboundedReceiver<Event>) {
        let (sender, events) = unbounded_channel();
        let services = Arc::new(Services::new(setup, Events::new(sender)));
        services.send_status();
        crate::mcp::configure(&services);
        let worker = AbortOnDropHandle::new(tokio::spawn(work(services.clone())));
        let watchers = [
            tokio::spawn(review::watch(services.clone())),
            tokio::spawn(background::watch(services.clone())),
        ];
        (Self { services, worker, _watchers: watchers.map(AbortOnDropHandle::new) }, events)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.services.workspace
    }

    /// Starts a turn, steers the running one, or runs a slash command.
    pub fn submit(&self, prompt: Prompt) {
        let services = self.services.clone();
        match prompt.command() {
            Some(command) if command.timing == Timing::AtOnce => {
                _ = command.run(&services, &Default::default(), prompt).now_or_never()
            }
            Some(command)
                if command.timing == Timing::BesideTurn
                    && !prompt.queue
                    && let Some(cancel) = self.lasting_work() =>
            {
                tokio::spawn(async move {
                    let follow_up = command.run(&services, &cancel, prompt).await;
                    follow_up.into_iter().for_each(|prompt| services.inbox.push(prompt));
                });
            }
            _ => services.inbox.push(prompt),
        }
    }

    /// What a command need not wait for. It waits for a brief one, such as `/clear`, which may
    /// change what it acts on, unless that is itself waiting for the person.
    fn lasting_work(&self) -> Option<CancellationToken> {
        let inbox = &self.services.inbox;
        let asks = || self.approvals().iter().any(|asked| asked.kind != ApprovalKind::Trust);
        inbox.running().filter(|_| !inbox.runs_briefly() || asks())
    }

    /// Keeps or reverts unreviewed changes, beside any running turn. The outcome is a notice.
    pub fn review(&self, verdict: Verdict, selector: Selector) {
        let services = self.services.clone();
        tokio::spawn(async move {
            commands::report(&services, review::decide(&services, verdict, selector).await);
        });
    }

    /// A file's text with its unreviewed changes, or one turn's, reverted.
    pub fn baseline(
        &self,
        path: PathBuf,
        turn: Option<u64>,
    ) -> impl Future<Output = Result<String, String>> + use<> {
        let services = self.services.clone();
        async move { review::baseline(&services, &path, turn).await }
    }

    /// The parts of a pending edit.
    pub fn proposal(&self, id: u64) -> Option<ProposalView> {
        let approval = self.approvals().into_iter().find(|approval| approval.id == id)?;
        Some(approval.proposal?.view(self.workspace()))
    }

    /// The ways in which a prompt that starts with `text` can go on.
    pub fn complete(&self, text: String) -> impl Future<Output = Completions> + use<> {
        let services = self.services.clone();
        async move { completion::complete(&services, &text).await }
    }

    /// Changes a file of Tandem's own, such as the chat, around the person's typing. Nothing is
    /// asked, marked or checkpointed.
    pub fn edit_own_file<F>(
        &self,
        path: PathBuf,
        mut edit: F,
    ) -> impl Future<Output = Result<(), String>> + use<F>
    where
        F: FnMut(&str) -> ChangeSet + Send,
    {
        let services = self.services.clone();
        async move {
            let held = services.workspace.hold(&path).await;
            services.workspace.retry_edit(&held, &path, |file| edit(file.text())).await.map(drop)
        }
    }

    /// Stores what would otherwise be stored a moment later.
    fn flush(&self) {
        self.services.review.store(&self.services);
    }

    /// Opens a stored conversation: the one called `id`, or the latest.
    pub fn resume(&self, id: Option<&str>) -> Result<(), String> {
        self.services.resume(id)
    }

    pub fn set_mode(&self, mode: Mode) -> Result<(), String> {
        self.services.set_mode(mode)
    }

    /// From now on a turn ends well only with a reply that fits.
    pub fn answer_in(&self, schema: Arc<AnswerSchema>) {
        let _ = self.services.answer_schema.set(schema);
    }

    /// Kinds of agent by name, each with the fields of an agent's file and its `prompt`.
    pub fn define_agents(&self, agents: Map<String, Value>) -> Result<(), String> {
        let _ = self.services.given_agents.set(crew::library::from_json(agents)?);
        Ok(())
    }

    /// The next prompt, and those after it, go to this kind of agent.
    pub fn talk_to(&self, name: String) {
        *lock(&self.services.next_role) = Some(Some(name));
    }

    /// Has the Setup hooks run before the next prompt.
    pub fn set_up(&self) {
        self.services.wants_setup.store(true, std::sync::atomic::Ordering::Relaxed);
    }

    /// Takes in any change to the settings files.
    pub fn refresh_settings(&self) {
        let services = self.services.clone();
        tokio::spawn(async move { crate::permissions::refresh(&services).await });
    }

    pub fn cancel(&self) {
        self.services.session().inspect(|session| session.hooks.stop_wakers());
        self.services.inbox.cancel();
    }

    /// Cancels the turn, and ends all that could start another.
    pub fn stop(&self) {
        if let Some(session) = self.services.session() {
            session.schedule.clear();
            session.crew.close();
        }
        self.cancel();
    }

    /// Lets hooks and servers know that Tandem is about to exit.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let services = self.services.clone();
        async move {
            if let Some(session) = services.session() {
                for job in session.schedule.list() {
                    let text =
                        format!("Dropped, as Tandem is ending: {} ({})", job.title, job.state);
                    services.events.notice(crate::Level::Warning, text);
                }
                lifecycle::end(&services, &session, "other").await;
            }
            services.ports.language_servers.close();
            services.ports.mcp.close().await;
        }
    }

    /// The oldest first, but a question of trust, which holds nothing up, last.
    pub fn approvals(&self) -> Vec<Approval> {
        self.services.approvals.pending()
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<(), String> {
        self.services.approvals.answer(id, answer)
    }

    /// Waits until all that was submitted is done. Its events have then been sent.
    pub async fn settled(&self) {
        loop {
            self.services.inbox.settled().await;
            let Some(session) = self.services.session() else { return };
            if !session.hooks.await_wakers().await && self.services.inbox.is_idle() {
                return;
            }
        }
    }

    /// The same, and for the agents in the background and the person's loops.
    pub async fn finished(&self) {
        loop {
            self.settled().await;
            let Some(session) = self.services.session() else { return };
            let has_waited =
                session.crew.await_working().await | session.schedule.await_loops().await;
            if !has_waited && self.services.inbox.is_idle() {
                return;
            }
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.worker.abort();
        self.flush();
        self.services.trust_question.withdraw();
        self.services.close_conversation();
    }
}

async fn work(services: Arc<Services>) {
    crate::memory::warm_up(&services);
    let mut retention = Retention::default();
    loop {
        let (prompt, cancel) = services.inbox.start().await;
        let job = async {
            let prompt = match prompt.command() {
                Some(command) => {
                    if prompt.is_held {
                        services.events.send(Event::Taken { text: prompt.words() });
                    }
                    command.run(&services, &cancel, prompt).await
                }
                None => Some(prompt),
            };
            if let Some(prompt) = prompt {
                turn::run(&services, prompt, cancel.clone()).await;
                cancel.run_until_cancelled(retention.after_turn(&services)).await;
            }
        };
        if AssertUnwindSafe(job).catch_unwind().await.is_err() {
            services.events.send(Event::TurnEnded(Reason::Failed.because(turn::BUG)));
        }
        services.inbox.finish();
    }
}
