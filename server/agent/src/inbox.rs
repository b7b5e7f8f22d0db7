//! Prompts that the agent has not taken yet, and the way to cancel what it is doing.

use std::collections::VecDeque;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::event::Events;
use crate::{Event, Prompt, commands};

pub(crate) struct Inbox {
    events: Events,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Prompt>,
    running: Option<CancellationToken>,
}

impl State {
    fn is_running(&self) -> bool {
        self.running.as_ref().is_some_and(|cancel| !cancel.is_cancelled())
    }
}

fn steers(prompt: &Prompt) -> bool {
    !prompt.queue && commands::parse(&prompt.text).is_none()
}

impl Inbox {
    pub fn new(events: Events) -> Self {
        Self { events, state: watch::Sender::default() }
    }

    pub fn push(&self, prompt: Prompt) {
        self.state.send_modify(|state| {
            if state.is_running() {
                self.events.send(Event::Held { text: prompt.words(), queued: !steers(&prompt) });
            }
            state.waiting.push_back(prompt);
        });
    }

    /// Waits for work. It counts as running until [`Self::finish`].
    pub async fn start(&self) -> (Prompt, CancellationToken) {
        let mut changes = self.state.subscribe();
        loop {
            let mut started = None;
            self.state.send_if_modified(|state| {
                started = (state.waiting.pop_front())
                    .map(|prompt| (prompt, state.running.insert(CancellationToken::new()).clone()));
                false
            });
            match started {
                Some(started) => return started,
                None => drop(changes.changed().await),
            }
        }
    }

    pub fn finish(&self) {
        self.state.send_modify(|state| state.running = None);
    }

    /// The prompts meant for the running turn. Those sent after a cancel are for the next one.
    pub fn take_steering(&self) -> Vec<Prompt> {
        let mut steering = VecDeque::new();
        self.state.send_if_modified(|state| {
            if state.is_running() {
                (steering, state.waiting) = state.waiting.drain(..).partition(steers);
            }
            false
        });
        steering.into()
    }

    pub fn is_running(&self) -> bool {
        self.state.borrow().is_running()
    }

    pub fn has_steering(&self) -> bool {
        self.state.borrow().waiting.iter().any(steers)
    }

    /// Ends the running work, and hands what was waiting for it back to the person.
    pub fn cancel(&self) {
        self.state.send_modify(|state| {
            state.running.iter().for_each(CancellationToken::cancel);
            for prompt in state.waiting.drain(..) {
                self.events.send(Event::Unsent { text: prompt.words() });
            }
        });
    }

    pub async fn settled(&self) {
        let is_idle = |state: &State| state.waiting.is_empty() && state.running.is_none();
        let _ = self.state.subscribe().wait_for(is_idle).await;
    }
}
