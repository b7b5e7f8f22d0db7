//! How an agent's work ended, and who hears of it.

use std::time::Duration;

use super::{Member, mail, team};
use crate::conversation::Spent;
use crate::cost::report::price;
use crate::services::Services;
use crate::tools::Outcome;
use crate::{Ending, Reason, count, lock, time};

#[derive(Clone)]
pub struct Report {
    pub status: Status,
    text: String,
    /// Tandem's own words about it.
    pub remark: String,
    usage: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Done,
    Stopped,
    Failed,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

impl Report {
    pub(super) fn bare(status: Status, text: String) -> Self {
        Self { status, text, remark: String::new(), usage: String::new() }
    }

    /// `spent` is for all its work so far.
    pub(super) fn new(ending: Ending, last_reply: &str, spent: &Spent, took: Duration) -> Self {
        let status = match ending.reason {
            Reason::Done => Status::Done,
            Reason::Cancelled => Status::Stopped,
            _ => Status::Failed,
        };
        let text = match (status, last_reply.trim()) {
            (Status::Done, reply) => reply.to_owned(),
            (_, "") => ending.message.unwrap_or_default(),
            (_, reply) => {
                format!("{}\nIts last words: {reply}", ending.message.unwrap_or_default())
            }
        };
        let (requests, tokens) = (
            count(spent.requests, "request"),
            spent.usage.prompt().saturating_add(spent.usage.output),
        );
        let took = time::duration(took.as_secs_f64());
        Self {
            status,
            text: text.trim().to_owned(),
            remark: String::new(),
            usage: format!("; {requests}, {tokens} tokens, {}, {took}", price(spent)),
        }
    }

    fn words(&self) -> &str {
        if self.text.is_empty() { "(It gave no report.)" } else { &self.text }
    }

    fn remarks(&self) -> String {
        self.remark.lines().filter(|line| !line.is_empty()).flat_map(|line| ["\n", line]).collect()
    }

    pub fn outcome(&self, member: &Member) -> Outcome {
        let summary = format!("{} {}{}", member.badge.label(), self.status.word(), self.usage);
        let content = format!("{}\n({summary}){}", self.words(), self.remarks());
        Outcome { ok: self.status == Status::Done, ..Outcome::success(content, summary) }
    }

    /// For one that works for a skill.
    pub fn into_text(self) -> Result<String, String> {
        if self.status == Status::Done {
            Ok(self.words().to_owned() + &self.remarks())
        } else {
            Err(self.words().to_owned())
        }
    }
}

pub(super) fn deliver(services: &Services, member: &Member, mut report: Report) {
    let (crew, badge) = (&member.parent.crew, &member.badge);
    let waiter = {
        let mut state = lock(&member.state);
        if std::mem::take(&mut state.is_stopping) {
            member.inbox.cancel();
            report.status = Status::Stopped;
        }
        // Mail that came too late for this turn starts another.
        state.report = (!member.inbox.has_steering()).then(|| report.clone());
        state.waiter.take()
    };
    member.changed.notify_one();
    if crew.closed.is_cancelled() {
        return;
    }
    if report.status != Status::Done {
        let is_child =
            |other: &&std::sync::Arc<Member>| other.badge.parent.as_ref() == Some(&badge.id);
        crew.members().iter().filter(is_child).for_each(|child| child.stop());
    }
    let (remark, is_urgent) = team::after_work(services, member, report.status);
    report.remark += &format!("\n{remark}");
    let Some(report) = waiter.map_or(Some(report.clone()), |waiter| waiter.send(report).err())
    else {
        return;
    };
    if member.awaits_lead() && report.status == Status::Done {
        return;
    }
    let id = badge.name.as_ref().map_or(String::new(), |_| format!(", id {}", badge.id));
    let heading = format!(
        "Agent {} ({}{id}) {}{}.",
        badge.label(),
        badge.title,
        report.status.word(),
        report.usage
    );
    let notice = format!("{heading}\n{}{}", mail::quoted(report.words()), report.remarks());
    match is_urgent {
        true => mail::notify(services, member.parent.agent(), notice),
        false => member.parent.inbox(services).leave(notice),
    }
}
