//! The handle that front ends hold, and the one task that works through the inbox.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::task::AbortOnDropHandle;

use crate::event::Events;
use crate::ports::Ports;
use crate::session::Services;
use crate::workspace::Workspace;
use crate::{Answer, Approval, Event, Limits, Prompt, Reason, Settings, commands, turn};

pub struct Setup {
    pub ports: Ports,
    /// The project's folders, resolved. Relative paths start at the first.
    pub roots: Vec<PathBuf>,
    pub settings: Settings,
    pub limits: Limits,
}

pub struct Agent {
    services: Arc<Services>,
    worker: AbortOnDropHandle<()>,
}

impl Agent {
    pub fn start(setup: Setup) -> (Self, UnboundedReceiver<Event>) {
        let (sender, events) = unbounded_channel();
        let services = Arc::new(Services::new(setup, Events(sender)));
        services.send_status();
        let worker = AbortOnDropHandle::new(tokio::spawn(work(services.clone())));
        (Self { services, worker }, events)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.services.workspace
    }

    /// Starts a turn, steers the running one, or runs a slash command.
    pub fn submit(&self, prompt: Prompt) {
        match commands::parse(&prompt.text) {
            Some(command) if command.is_immediate() => command.run_now(&self.services),
            _ => self.services.inbox.push(prompt),
        }
    }

    /// Opens a stored conversation: the one called `id`, or the latest.
    pub fn resume(&self, id: Option<&str>) -> Result<(), String> {
        self.services.resume(id)
    }

    pub fn cancel(&self) {
        self.services.inbox.cancel();
    }

    /// The oldest first.
    pub fn approvals(&self) -> Vec<Approval> {
        self.services.approvals.pending()
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<(), String> {
        self.services.approvals.answer(id, answer)
    }

    /// Waits until all that was submitted is done. Its events have then been sent.
    pub async fn settled(&self) {
        self.services.inbox.settled().await;
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.worker.abort();
        self.services.close_conversation();
    }
}

async fn work(services: Arc<Services>) {
    loop {
        let (prompt, cancel) = services.inbox.start().await;
        let job = async {
            match commands::parse(&prompt.text) {
                Some(command) => command.run(&services).await,
                None => turn::run(&services, prompt, cancel).await,
            }
        };
        if AssertUnwindSafe(job).catch_unwind().await.is_err() {
            let ending = Reason::Failed.because("Tandem hit a bug. Its log has the details.");
            services.events.send(Event::TurnEnded(ending));
        }
        services.inbox.finish();
    }
}
