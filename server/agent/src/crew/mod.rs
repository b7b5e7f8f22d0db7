//! Agents that work for a conversation. Each is the one turn loop with another prompt, tool set
//! and inbox.
//!
//! [`definition`] and [`library`] say what kinds there are, [`hire`] makes a [`member`] of one,
//! [`work`] runs it, and [`report`] tells its parent. Teammates share a [`board`] of tasks, which
//! [`team`] hands out.

pub mod board;
pub mod command;
mod definition;
pub mod hire;
pub mod library;
pub mod mail;
mod member;
pub mod remote;
mod report;
pub mod role;
pub mod servers;
pub mod team;
mod tools;
mod view;
mod work;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use crate::{TaskState, lock};
pub use definition::Definition;
pub use member::{Badge, Member, Waited};
pub use tools::Tools;

/// The most that work at one time.
const MOST_WORKING: usize = 50;

/// All the agents of one conversation, however deep.
#[derive(Default)]
pub struct Crew {
    members: Mutex<Vec<Arc<Member>>>,
    /// Held from a look at the members or the board until the change that depends on it.
    deciding: Mutex<()>,
    /// The kinds of agent whose hooks and servers the person has agreed to, with those.
    agreed: Mutex<HashSet<(String, Vec<String>)>>,
    closed: CancellationToken,
}

impl Crew {
    pub fn members(&self) -> Vec<Arc<Member>> {
        lock(&self.members).clone()
    }

    /// A name that has been used again means its latest bearer.
    pub fn get(&self, name: &str) -> Option<Arc<Member>> {
        let is_called = |m: &&Arc<Member>| m.badge.id == name || m.badge.label() == name;
        lock(&self.members).iter().rfind(is_called).cloned()
    }

    pub fn find(&self, name: &str) -> Result<Arc<Member>, String> {
        self.get(name).ok_or_else(|| {
            let all = self.members();
            let latest: Vec<_> =
                all.iter().rev().take(MOST_WORKING).map(|m| m.badge.label()).collect();
            match latest.is_empty() {
                true => format!("There is no agent {name}, nor any other."),
                false => format!("There is no agent {name}. There are: {}.", latest.join(", ")),
            }
        })
    }

    pub fn working(&self) -> Vec<Arc<Member>> {
        self.members().into_iter().filter(|member| member.is_working()).collect()
    }

    fn has_room(&self) -> Result<(), String> {
        let full = || format!("{MOST_WORKING} agents are at work already. Wait for one to end.");
        (self.working().len() < MOST_WORKING).then_some(()).ok_or_else(full)
    }

    pub fn list(&self) -> Vec<TaskState> {
        self.members().iter().map(|member| member.shown()).collect()
    }

    /// Waits for those that work. False if none did.
    pub async fn await_working(&self) -> bool {
        let working = self.working();
        for member in &working {
            member.inbox.settled().await;
        }
        !working.is_empty()
    }

    /// Stops them all for good. No one is told.
    pub fn close(&self) {
        self.closed.cancel();
        std::mem::take(&mut *lock(&self.members)).iter().for_each(|m| m.inbox.cancel());
    }
}
