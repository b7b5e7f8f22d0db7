//! Prompts that the agent has not taken yet, and the way to cancel what it is doing.

use std::collections::VecDeque;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::event::Events;
use crate::{Event, Level, Prompt};

/// With no word from the person in between.
const MOST_WAKE_UPS: u32 = 8;
/// The same for turns that agents start for one another.
const MOST_TURNS_BY_MAIL: u32 = 100;

pub(crate) struct Inbox {
    events: Events,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Prompt>,
    running: Option<CancellationToken>,
    /// What runs is a command that is soon over.
    is_brief: bool,
    wake_ups: u32,
    /// From other agents. It outlasts a cancel.
    mail: Vec<String>,
    /// The mail is to be read now, even if that takes a turn of its own.
    is_called: bool,
    turns_by_mail: u32,
}

impl State {
    fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.is_none() && !self.is_called
    }

    /// A turn that mail starts has an empty prompt, and finds the mail at its first step.
    fn next(&mut self) -> Option<Prompt> {
        self.waiting.pop_front().or_else(|| {
            self.turns_by_mail += u32::from(self.is_called);
            std::mem::take(&mut self.is_called).then(|| Prompt::wake_up(String::new()))
        })
    }

    fn is_running(&self) -> bool {
        self.running.as_ref().is_some_and(|cancel| !cancel.is_cancelled())
    }
}

impl Prompt {
    pub(crate) fn wake_up(text: String) -> Self {
        Self { is_wake_up: true, ..Self::new(text) }
    }
}

fn steers(prompt: &Prompt) -> bool {
    !prompt.queue && prompt.command().is_none()
}

impl Inbox {
    pub fn new(events: Events) -> Self {
        Self { events, state: watch::Sender::default() }
    }

    pub fn push(&self, mut prompt: Prompt) {
        self.state.send_modify(|state| {
            prompt.is_held = state.is_running();
            if prompt.is_held {
                self.events.send(Event::Held { text: prompt.words(), queued: !steers(&prompt) });
            }
            state.waiting.push_back(prompt);
            (state.wake_ups, state.turns_by_mail) = (0, 0);
        });
    }

    /// News that reaches the running turn, or starts one.
    pub fn wake(&self, text: String) {
        self.state.send_modify(|state| {
            state.wake_ups += 1;
            if state.wake_ups <= MOST_WAKE_UPS {
                return state.waiting.push_back(Prompt::wake_up(text));
            }
            let text = format!(
                "The agent has been woken {MOST_WAKE_UPS} times, and now waits for you. {text}"
            );
            self.events.notice(Level::Warning, text);
        });
    }

    /// Mail that reaches the running turn, or starts one. False if it must wait for the person.
    pub fn deliver(&self, text: String) -> bool {
        let has_room = self.state.borrow().turns_by_mail < MOST_TURNS_BY_MAIL;
        if !has_room {
            let text = format!(
                "Agents have started {MOST_TURNS_BY_MAIL} turns in a row. Their news now waits for you."
            );
            self.events.notice(Level::Warning, text);
        }
        self.state.send_modify(|state| {
            state.mail.push(text);
            state.is_called |= has_room;
        });
        has_room
    }

    /// Mail for the next step, whenever that comes.
    pub fn leave(&self, text: String) {
        self.state.send_modify(|state| state.mail.push(text));
    }

    /// Lets mail start turns again.
    pub fn renew(&self) {
        self.state.send_modify(|state| state.turns_by_mail = 0);
    }

    pub fn drop_mail(&self) {
        self.state.send_modify(|state| (state.mail, state.is_called) = (Vec::new(), false));
    }

    /// Neither steers a turn nor stands in line behind one.
    pub async fn push_when_idle(&self, prompt: Prompt) {
        let push = |state: &mut State| {
            state.is_idle().then(|| state.waiting.push_back(prompt.clone())).is_some()
        };
        while !self.state.send_if_modified(push) {
            self.settled().await;
        }
    }

    /// Waits for work. It counts as running until [`Self::finish`].
    pub async fn start(&self) -> (Prompt, CancellationToken) {
        let mut changes = self.state.subscribe();
        loop {
            let mut started = None;
            self.state.send_if_modified(|state| {
                started = state.next().map(|prompt| {
                    state.is_brief = prompt.command().is_some_and(|command| command.is_brief());
                    (prompt, state.running.insert(CancellationToken::new()).clone())
                });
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
                state
                    .mail
                    .drain(..)
                    .rev()
                    .for_each(|text| steering.push_front(Prompt::wake_up(text)));
                state.is_called = false;
            }
            false
        });
        steering.into()
    }

    /// What a cancel of the running work would set off.
    pub fn running(&self) -> Option<CancellationToken> {
        self.state.borrow().running.clone().filter(|cancel| !cancel.is_cancelled())
    }

    pub fn runs_briefly(&self) -> bool {
        self.state.borrow().is_brief
    }

    pub fn has_steering(&self) -> bool {
        let state = self.state.borrow();
        state.is_called || state.waiting.iter().any(steers)
    }

    /// Completes at the person's first prompt for the running turn after this call.
    pub fn new_steering(&self) -> impl Future<Output = ()> {
        let count =
            |state: &State| state.waiting.iter().filter(|p| steers(p) && !p.is_wake_up).count();
        let before = count(&self.state.borrow());
        async move { _ = self.state.subscribe().wait_for(|state| count(state) > before).await }
    }

    pub fn is_idle(&self) -> bool {
        self.state.borrow().is_idle()
    }

    /// Ends the running work, and hands what was waiting for it back to the person.
    pub fn cancel(&self) {
        self.state.send_modify(|state| {
            state.is_called = false;
            state.running.iter().for_each(CancellationToken::cancel);
            state.waiting.drain(..).for_each(|prompt| prompt.hand_back(&self.events));
        });
    }

    pub async fn settled(&self) {
        let _ = self.state.subscribe().wait_for(State::is_idle).await;
    }
}
