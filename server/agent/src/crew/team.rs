//! A team: named agents that stay, and that are handed the board's tasks as these come free.

use std::sync::Arc;

use super::board::{self, Change, Task};
use super::report::Status;
use super::{Member, mail};
use crate::conversation::Record;
use crate::services::Services;
use crate::session::Session;
use crate::{count, lock};

/// A teammate has these, whatever its definition says.
pub const TOOLS: [&str; 6] =
    ["SendMessage", "SendPlan", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"];
/// Of one task to one teammate, who could otherwise give it back and get it again for ever.
const MOST_HAND_OUTS: usize = 3;

pub fn name(session: &Session) -> Option<String> {
    lock(&session.root().conversation).team.clone()
}

pub(super) fn has(session: &Session, member: &Member) -> bool {
    member.badge.team.is_some() && member.badge.team == name(session) && !member.is_dead()
}

/// Without those that were stopped or have failed.
pub fn members(session: &Session) -> Vec<Arc<Member>> {
    session.crew.members().into_iter().filter(|member| has(session, member)).collect()
}

pub fn create(session: &Session, new: &str) -> Result<(), String> {
    match name(session) {
        Some(old) => Err(format!("You lead the team {old} already. TeamDelete ends it.")),
        None if new.trim().is_empty() => Err("team_name is empty.".to_owned()),
        None => session.store(Record::Team { name: Some(new.trim().to_owned()) }),
    }
}

pub fn delete(services: &Services, session: &Session) -> Result<String, String> {
    let (name, members) = (name(session).ok_or("There is no team.")?, members(session));
    let working = members.iter().filter(|member| member.status().is_none());
    let working: Vec<_> = working.map(|member| member.badge.label()).collect();
    if !working.is_empty() {
        return Err(format!(
            "Still at work: {}. Wait for them, or use TaskStop.",
            working.join(", ")
        ));
    }
    let open = board::look(session, |board| board.tasks().filter(|task| task.is_open()).count());
    session.store(Record::Team { name: None })?;
    members.iter().for_each(|member| member.stop());
    services.background_changed.notify_one();
    Ok(format!("The team {name} and its task list are gone, with {}.", count(open, "open task")))
}

/// Gives each idle teammate a task, as far as there are any.
pub fn hand_out(services: &Services, session: &Session) {
    for member in members(session) {
        let name = member.badge.label();
        let claim = Change { status: Some(board::Status::InProgress), ..Change::default() };
        let is_free = || member.status() == Some(Status::Done) && !member.is_planning();
        let times = |id| lock(&member.state).handed.iter().filter(|own| **own == id).count();
        let claimed = board::change(session, |board| {
            let next = board.next_for(name, |id| times(id) < MOST_HAND_OUTS);
            board.updated(next.filter(|_| is_free()).ok_or("")?.id, name, claim)
        });
        if let Ok(Task { id, subject, description, .. }) = claimed {
            lock(&member.state).handed.push(id);
            member.inbox.renew();
            let task = mail::quoted(format!("{subject}\n{description}").trim_end());
            mail::notify(services, Some(&member), format!("Task {id} is now yours:\n{task}"));
        }
    }
}

/// Puts its open tasks back in the pool, and returns their ids.
pub(super) fn release(session: &Session, member: &Member) -> Vec<u32> {
    let (name, mut ids) = (member.badge.label(), Vec::new());
    let freed = |task: &Task| Task { owner: None, status: board::Status::Pending, ..task.clone() };
    while let Ok(task) = board::change(session, |board| {
        board.held_by(name).next().map(freed).ok_or_else(String::new)
    }) {
        ids.push(task.id);
    }
    ids
}

/// What to add to its report, and whether that should wake its parent. The lead sleeps on while
/// the team is busy.
pub(super) fn after_work(services: &Services, member: &Member, status: Status) -> (String, bool) {
    let (lead, name) = (&member.parent, member.badge.label());
    let list = |ids: Vec<u32>| Vec::from_iter(ids.iter().map(u32::to_string)).join(", ");
    if status != Status::Done || member.badge.team.is_none() {
        let freed = list(release(lead, member));
        hand_out(services, lead);
        let remark = if freed.is_empty() {
            freed
        } else {
            format!("Its tasks are back in the pool: {freed}.")
        };
        let is_dismissed = member.badge.team.is_some() && member.badge.team != self::name(lead);
        return (remark, !is_dismissed);
    }
    let held = board::look(lead, |board| {
        let begun = board.held_by(name).filter(|task| task.status == board::Status::InProgress);
        list(begun.map(|task| task.id).collect())
    });
    hand_out(services, lead);
    if !held.is_empty() {
        return (format!("It is idle, but has not completed its tasks: {held}."), true);
    }
    let is_quiet = members(lead).iter().all(|other| other.status().is_some());
    (if is_quiet { "The whole team is idle." } else { "" }.to_owned(), is_quiet)
}
