//! Everything that waits for the person. Front ends only display an approval and relay its answer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Serialize;
use tandem_model::without_keys;
use tandem_text::{printable, revealed};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::event::Events;
use crate::proposal::Offer;
use crate::{Event, lock, safe_to_show};

/// In characters.
const LONGEST_TITLE: usize = 160;
const START_OF_TITLE: usize = 120;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: u64,
    pub kind: ApprovalKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The text of a plan, in Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// The first of `places`.
    #[serde(flatten, serialize_with = "first_place")]
    #[schemars(with = "FirstPlace")]
    pub places: Vec<(PathBuf, usize)>,
    #[serde(skip)]
    pub(crate) proposal: Option<Arc<Offer>>,
    pub choices: Vec<Choice>,
    pub free_text: bool,
}

#[derive(Serialize, JsonSchema)]
struct FirstPlace {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
}

fn first_place<S: serde::Serializer>(
    places: &[(PathBuf, usize)],
    to: S,
) -> Result<S::Ok, S::Error> {
    let (path, line) =
        places.first().map(|(path, line)| (path.to_string_lossy().into(), *line)).unzip();
    FirstPlace { path, line }.serialize(to)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalKind {
    Edit,
    Command,
    Access,
    Save,
    Question,
    Rewind,
    Plan,
    Trust,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Choice {
    pub id: String,
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// The id of a choice.
    Chose(String),
    Wrote(String),
    Denied(Option<String>),
    /// There is no person to ask.
    Unattended,
    /// Decides one hunk of a proposal, and leaves the rest pending.
    Hunk {
        id: u64,
        accept: bool,
    },
    /// The person's own version of a proposed file. The proposal stays pending.
    Amended {
        revision: u64,
        path: PathBuf,
        text: String,
    },
}

impl Approval {
    /// A `title` that does not fit on a line is repeated whole in the detail, so that nothing can
    /// hide behind its end.
    pub(crate) fn new(kind: ApprovalKind, title: &str) -> Self {
        let whole = kind.show(title.trim_ascii());
        let mut title = on_one_line(&whole);
        let length = title.chars().count();
        if length > LONGEST_TITLE {
            let start = String::from_iter(title.chars().take(START_OF_TITLE));
            title = format!("{start}… ({} more characters)", length - START_OF_TITLE);
        }
        Self {
            id: 0,
            kind,
            detail: (title != whole).then_some(whole),
            title,
            diff: None,
            plan: None,
            places: Vec::new(),
            proposal: None,
            choices: Vec::new(),
            free_text: false,
        }
    }

    pub(crate) fn offer(&mut self, id: &str, label: &str) {
        let label = on_one_line(&self.kind.show(label));
        self.choices.push(Choice { id: id.to_owned(), label });
    }

    fn admits(&self, answer: &Answer) -> Result<(), String> {
        let ids: Vec<_> = self.choices.iter().map(|choice| choice.id.as_str()).collect();
        let is_offered = match answer {
            Answer::Chose(choice) => ids.contains(&choice.as_str()),
            Answer::Wrote(_) => self.free_text,
            Answer::Denied(_) | Answer::Unattended => true,
            partial => {
                return self
                    .proposal
                    .as_ref()
                    .ok_or("This approval is not for an edit.")?
                    .admits(partial);
            }
        };
        is_offered
            .then_some(())
            .ok_or_else(|| format!("That is not one of the choices: {}.", ids.join(", ")))
    }

    pub(crate) fn explain(&mut self, text: &str) {
        let earlier = self.detail.take().map(|detail| detail + "\n").unwrap_or_default();
        self.detail = Some(earlier + &self.kind.show(text));
    }
}

impl ApprovalKind {
    fn show(self, text: &str) -> String {
        match self {
            // It is prose, in any script, and its answer allows nothing.
            Self::Question => safe_to_show(text),
            _ => revealed(&without_keys(text)),
        }
    }
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.replace('\n', " ⏎ ").split_ascii_whitespace()).join(" ")
}

pub(crate) struct Approvals {
    events: Events,
    last_id: AtomicU64,
    pending: Mutex<BTreeMap<u64, (Approval, UnboundedSender<Answer>)>>,
}

impl Approvals {
    pub fn new(events: Events) -> Self {
        Self { events, last_id: AtomicU64::new(0), pending: Mutex::default() }
    }

    /// Dropping the future withdraws the approval.
    pub async fn ask(&self, approval: Approval) -> Answer {
        self.open(approval, None).answer().await
    }

    /// For an approval that may be answered in parts, or that an `agent` asks for.
    pub fn open(&self, approval: Approval, agent: Option<&str>) -> Ticket<'_> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, answers) = unbounded_channel();
        let label =
            agent.map(|name| format!("[{}] ", on_one_line(&printable(name)))).unwrap_or_default();
        let ticket = Ticket { approvals: self, id, label, answers };
        let approval = ticket.mark(approval);
        lock(&self.pending).insert(id, (approval.clone(), sender));
        self.events.send(Event::Approval(approval));
        ticket
    }

    pub fn pending(&self) -> Vec<Approval> {
        let mut all: Vec<_> =
            lock(&self.pending).values().map(|(approval, _)| approval.clone()).collect();
        all.sort_by_key(|approval| approval.kind == ApprovalKind::Trust);
        all
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<(), String> {
        let mut pending = lock(&self.pending);
        let (approval, sender) = pending.get(&id).ok_or("That approval is no longer pending.")?;
        approval.admits(&answer)?;
        let is_partial = matches!(answer, Answer::Hunk { .. } | Answer::Amended { .. });
        let _ = sender.send(answer);
        if !is_partial {
            pending.remove(&id);
        }
        Ok(())
    }
}

/// Dropping it withdraws the approval.
pub(crate) struct Ticket<'a> {
    approvals: &'a Approvals,
    id: u64,
    label: String,
    answers: UnboundedReceiver<Answer>,
}

impl Ticket<'_> {
    pub async fn answer(&mut self) -> Answer {
        self.answers.recv().await.unwrap_or(Answer::Unattended)
    }

    fn mark(&self, approval: Approval) -> Approval {
        Approval {
            id: self.id,
            title: self.label.clone() + &approval.title,
            diff: approval.diff.map(|diff| approval.kind.show(&diff)),
            plan: approval.plan.map(|plan| safe_to_show(&plan)),
            ..approval
        }
    }

    pub fn update(&self, approval: Approval) {
        if let Some((shown, _)) = lock(&self.approvals.pending).get_mut(&self.id) {
            *shown = self.mark(approval);
            self.approvals.events.send(Event::Approval(shown.clone()));
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.approvals.pending).remove(&self.id);
        self.approvals.events.send(Event::ApprovalEnded { id: self.id });
    }
}
