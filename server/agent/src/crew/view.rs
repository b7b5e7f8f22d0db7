//! What the person sees of an agent.

use super::Member;
use super::member::{Badge, Planning};
use super::report::Status;
use crate::cost::report::price;
use crate::{Event, TaskKind, TaskState, lock};

impl Member {
    /// What the conversation shows of the agent's own events: its notices, and its calls while its
    /// parent waits for it.
    pub fn relay(&self, mut event: Event) -> Option<Event> {
        let (mut state, Badge { id: own, .. }, label) =
            (lock(&self.state), &self.badge, self.badge.label());
        let (is_shown, id) = match &mut event {
            Event::ToolStarted { id, name, title } => {
                state.activity = format!("{name} {title}");
                self.changed.notify_one();
                *title = format!("[{label}] {title}");
                let is_awaited = state.waiter.as_ref().is_some_and(|waiter| !waiter.is_closed());
                (is_awaited && state.shown_calls.insert(id.clone()), id)
            }
            Event::ToolOutput { id, .. } => (state.shown_calls.contains(id), id),
            Event::ToolEnded { id, .. } => (state.shown_calls.remove(id), id),
            Event::Notice { text, .. } | Event::Activity { text } => {
                *text = format!("[{label}] {text}");
                return Some(event);
            }
            _ => return None,
        };
        *id = format!("{own}-{id}");
        is_shown.then_some(event)
    }

    pub(super) fn shown(&self) -> TaskState {
        let (state, badge) = (lock(&self.state), &self.badge);
        let (words, running) = match state.report.as_ref().map(|report| report.status) {
            None if state.activity.is_empty() => ("working", true),
            None => (state.activity.as_str(), true),
            Some(Status::Done) if state.planning == Some(Planning::Sent) => {
                ("waits for the lead", true)
            }
            Some(Status::Done) if badge.team.is_some() => ("idle", true),
            Some(status) => (status.word(), false),
        };
        TaskState {
            running,
            parent: badge.parent.clone(),
            cost: (state.spent.requests > 0).then(|| price(&state.spent)),
            ..TaskState::new(TaskKind::Agent, &badge.id, &badge.caption(), words)
        }
    }
}
