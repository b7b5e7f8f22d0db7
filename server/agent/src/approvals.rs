//! Everything that waits for the person. Front ends only display an approval and relay its answer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use tandem_text::{printable, shorten};
use tokio::sync::oneshot;

use crate::event::Events;
use crate::{Event, lock};

const LONGEST_TITLE: usize = 160;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: u64,
    pub kind: ApprovalKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Text, because JSON has no way to carry every path.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "lossy")]
    pub path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub choices: Vec<Choice>,
    pub free_text: bool,
}

fn lossy<S: serde::Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(to)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalKind {
    Edit,
    Command,
    Access,
    Save,
    Question,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
}

impl Approval {
    /// A `title` that does not fit on a line is repeated whole in the detail, so that nothing can
    /// hide behind its end.
    pub(crate) fn new(kind: ApprovalKind, title: &str) -> Self {
        let whole = printable(title.trim());
        let title = shorten(&whole.replace('\n', " ⏎ "), LONGEST_TITLE);
        Self {
            id: 0,
            kind,
            detail: (title != whole).then_some(whole),
            title,
            diff: None,
            path: None,
            line: None,
            choices: Vec::new(),
            free_text: false,
        }
    }

    pub(crate) fn offer(&mut self, id: &str, label: &str) {
        let label = printable(label).replace('\n', " ");
        self.choices.push(Choice { id: id.to_owned(), label });
    }

    pub(crate) fn explain(&mut self, text: &str) {
        let earlier = self.detail.take().map(|detail| detail + "\n").unwrap_or_default();
        self.detail = Some(earlier + &printable(text));
    }
}

pub(crate) struct Approvals {
    events: Events,
    last_id: AtomicU64,
    pending: Mutex<BTreeMap<u64, (Approval, oneshot::Sender<Answer>)>>,
}

impl Approvals {
    pub fn new(events: Events) -> Self {
        Self { events, last_id: AtomicU64::new(0), pending: Mutex::default() }
    }

    /// Dropping the future withdraws the approval.
    pub async fn ask(&self, mut approval: Approval) -> Answer {
        struct Withdraw<'a>(&'a Approvals, u64);
        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                lock(&self.0.pending).remove(&self.1);
                self.0.events.send(Event::ApprovalEnded { id: self.1 });
            }
        }
        approval.id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let _withdraw = Withdraw(self, approval.id);
        let (sender, answer) = oneshot::channel();
        lock(&self.pending).insert(approval.id, (approval.clone(), sender));
        self.events.send(Event::Approval(approval));
        answer.await.unwrap_or(Answer::Unattended)
    }

    pub fn pending(&self) -> Vec<Approval> {
        lock(&self.pending).values().map(|(approval, _)| approval.clone()).collect()
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<(), String> {
        let mut pending = lock(&self.pending);
        let (approval, _) = pending.get(&id).ok_or("That approval is no longer pending.")?;
        let ids: Vec<_> = approval.choices.iter().map(|choice| choice.id.as_str()).collect();
        let fits = match &answer {
            Answer::Chose(choice) => ids.contains(&choice.as_str()),
            Answer::Wrote(_) => approval.free_text,
            Answer::Denied(_) | Answer::Unattended => true,
        };
        if !fits {
            return Err(format!("That is not one of the choices: {}.", ids.join(", ")));
        }
        if let Some((_, sender)) = pending.remove(&id) {
            let _ = sender.send(answer);
        }
        Ok(())
    }
}
