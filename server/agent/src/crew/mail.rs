//! Messages between the lead, its agents and the person.

use super::member::{Planning, State};
use super::{Member, team};
use crate::conversation::digest::without_middle;
use crate::services::Services;
use crate::session::Session;
use crate::{count, lock};

pub const LEAD: &str = "lead";
pub(super) const RESERVED: [&str; 4] = [LEAD, "team-lead", "parent", "all"];
const LONGEST: usize = 30_000;

/// An agent's words travel in a note, and must not pass for Tandem's own.
pub(super) fn quoted(words: &str) -> String {
    without_middle(words, LONGEST)
        .lines()
        .map(|line| format!("> {}", line.replace("</note", "‹/note")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Reaches a running turn at its next step, or starts one. With no `member` it is for the lead.
fn post(services: &Services, member: Option<&Member>, text: String) -> Result<(), String> {
    let is_posted = deliver(services, member, text, |_| true);
    let refusal = "It has been woken too often, and will read this once the person speaks.";
    is_posted.then_some(()).ok_or_else(|| refusal.to_owned())
}

/// The same, but an agent that was stopped or has failed sleeps on.
pub(super) fn notify(services: &Services, member: Option<&Member>, text: String) {
    deliver(services, member, text, |state| !state.is_dead());
}

fn deliver(
    services: &Services,
    member: Option<&Member>,
    text: String,
    may_wake: fn(&State) -> bool,
) -> bool {
    let Some(member) = member else { return services.inbox.deliver(text) };
    let mut state = lock(&member.state);
    let is_woken = may_wake(&state) && member.inbox.deliver(text);
    state.report.take_if(|_| is_woken);
    member.changed.notify_one();
    is_woken
}

pub fn name_of(session: &Session) -> &str {
    session.agent().map_or(LEAD, |member| member.badge.label())
}

/// `approves` answers a teammate's plan.
pub fn send(
    services: &Services,
    from: &Session,
    to: &str,
    words: &str,
    approves: Option<bool>,
) -> Result<String, String> {
    let mut text = format!("Message from the agent {}:\n{}", name_of(from), quoted(words));
    let team = from.agent().map_or_else(|| team::name(from), |own| own.badge.team.clone());
    let member = match (to, from.agent()) {
        ("*" | "all", _) => {
            team.ok_or("You are in no team, so name one agent.")?;
            let mut others = team::members(from);
            others.retain(|other| other.badge.label() != name_of(from));
            let lead = from.agent().map(|_| None);
            let all = others.iter().map(|other| Some(&**other)).chain(lead);
            let reached = all.filter(|to| post(services, *to, text.clone()).is_ok()).count();
            return Ok(format!("Sent to {}.", count(reached, "agent")));
        }
        (LEAD | "team-lead" | "parent", None) => return Err("You are the lead.".to_owned()),
        (LEAD | "team-lead" | "parent", Some(own)) => {
            let to = own.parent.agent().filter(|_| to == "parent");
            return post(services, to, text).map(|()| "Sent.".to_owned());
        }
        _ => from.crew.find(to)?,
    };
    let is_mate =
        team.is_some() && member.badge.team == team && member.badge.label() != name_of(from);
    if !(member.works_for(from) || is_mate) {
        return Err(format!("{to} is neither your agent nor your teammate."));
    }
    let was_working = member.is_working();
    if !was_working {
        from.crew.has_room()?;
    }
    if let Some(approves) = approves {
        if from.agent().is_some() || !member.awaits_lead() {
            return Err(format!("No plan of {to} waits for your answer."));
        }
        lock(&member.state).planning = (!approves).then_some(Planning::Drafting);
        let texts = services.texts();
        text = format!(
            "{}\n{text}",
            if approves { texts.agent_plan_approved } else { texts.agent_plan_refused }
        );
    }
    post(services, Some(&member), text)?;
    Ok(match was_working {
        true => format!("{to} gets it at its next step."),
        false => format!("{to} has resumed in the background. You are told when it ends."),
    })
}

pub fn send_plan(services: &Services, from: &Session, plan: &str) -> Result<(), String> {
    let member =
        from.agent().filter(|own| own.is_planning()).ok_or("Your plan is approved already.")?;
    if plan.trim().is_empty() {
        return Err("The plan is empty. Write it out in full.".to_owned());
    }
    lock(&member.state).planning = Some(Planning::Sent);
    let name = member.badge.label();
    let text = format!(
        "The agent {name} waits for your answer to its plan. Give it with SendMessage, with approve set.\n{}",
        quoted(plan)
    );
    post(services, None, text)
}

/// `/tell`.
pub fn from_person(services: &Services, member: &Member, words: &str) -> Result<(), String> {
    member.inbox.renew();
    post(services, Some(member), format!("The person writes to you directly:\n{words}"))
}
