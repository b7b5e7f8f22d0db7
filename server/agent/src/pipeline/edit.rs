//! Carries out an edit, asking first if need be, and tells the model exactly what became of it.

use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};

use tandem_text::line_of;

use super::consent::{self, Question};
use super::{CANCELLED, Failure};
use crate::conversation::{FileChange, Record};
use crate::ports::Log;
use crate::ports::tracker::Content;
use crate::proposal::Offer;
use crate::review::Author;
use crate::services::Services;
use crate::session::Session;
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::workspace::{Held, Landed, Proposal, Size, Unconfirmed, WriteError};
use crate::{Answer, Approval, ApprovalKind, checks, count, memory};

struct Edit<'a> {
    turn: &'a Turn,
    /// The person was not asked, so what lands waits for review.
    is_unreviewed: bool,
    /// The person took only part of the proposal, or changed it.
    is_altered: bool,
    is_denied: bool,
    landed: Vec<Landed>,
    /// Why something was not applied.
    failures: Vec<String>,
}

pub(super) async fn run(
    turn: &Turn,
    edits: Vec<Proposal>,
    question: Option<Question>,
) -> Result<Outcome, Failure> {
    let is_unreviewed = question.is_none();
    let mut edit = Edit {
        turn,
        is_unreviewed,
        is_altered: false,
        is_denied: false,
        landed: Vec::new(),
        failures: Vec::new(),
    };
    // Language servers can start while the person reads the proposal.
    for Proposal { file, .. } in edits.iter().filter(|edit| edit.file.exists()) {
        checks::warm_up(turn, &file.path, &file.version);
    }
    let approved = match question {
        Some(question) => edit.ask(Offer::new(edits), &question).await,
        None => edits,
    };
    edit.apply_all(approved).await;
    memory::saving::after_edit(&turn.services, &turn.session, &edit.landed).await;
    edit.outcome().await
}

impl Edit<'_> {
    /// Applies single hunks as they are accepted, and returns what is approved in the end.
    async fn ask(&mut self, mut offer: Offer, question: &Question) -> Vec<Proposal> {
        let Turn { session, cancel, .. } = self.turn;
        let all = offer.files().to_vec();
        let mut ticket = self.turn.open(describe(self.turn, &offer, question));
        while !offer.files().is_empty() {
            match cancel.run_until_cancelled(ticket.answer()).await {
                Some(Answer::Hunk { id, accept }) => {
                    let Some(hunk) = offer.take(id) else { continue };
                    self.is_altered |= !accept;
                    if accept && self.landed.is_empty() {
                        session.checks.before_edit(self.turn, &all).await;
                    }
                    if accept && let Some(landed) = self.apply(hunk).await {
                        offer.move_past(landed);
                    }
                }
                Some(ref amended @ Answer::Amended { ref path, ref text, .. }) => {
                    if offer.admits(amended).is_err() || !offer.amend(path, text) {
                        continue;
                    }
                    self.is_altered = true;
                }
                answer => {
                    match answer
                        .ok_or(CANCELLED.into())
                        .and_then(|answer| question.settle(self.turn, answer))
                    {
                        Ok(_) => return offer.into_files(),
                        Err(Failure::Failed(text)) => self.failures.push(text),
                        Err(Failure::Denied(text) | Failure::Blocked(text)) => {
                            self.is_denied = true;
                            self.failures.push(text);
                        }
                    }
                    self.is_altered = true;
                    break;
                }
            }
            if !offer.files().is_empty() {
                ticket.update(describe(self.turn, &offer, question));
            }
        }
        Vec::new()
    }

    async fn apply_all(&mut self, edits: Vec<Proposal>) {
        let workspace = &self.turn.services.workspace;
        if self.landed.is_empty() {
            self.turn.session.checks.before_edit(self.turn, &edits).await;
        }
        // Half a rename is worse than none, so first see that every file can take its part.
        for edit in edits.iter().filter(|_| edits.len() > 1) {
            let now = workspace.read(&edit.file.path).await.map_err(Into::into);
            if let Err(error) = now.and_then(|now| edit.clone().rebase(now)) {
                return self.failures.push(error.advice(&workspace.label(&edit.file.path)));
            }
        }
        for edit in edits {
            if !(edit.changes.is_empty() && edit.file.exists()) {
                self.apply(edit).await;
            }
        }
    }

    async fn apply(&mut self, edit: Proposal) -> Option<&Landed> {
        let Turn { services, session, cancel, author, .. } = self.turn;
        let (workspace, path) = (&services.workspace, edit.file.path.clone());
        // A plan is reviewed as a whole.
        let is_plan = crate::lock(&session.conversation).plan_file.as_ref() == Some(&path);
        let is_memory = memory::saving::before_edit(services, &path);
        let is_own = is_plan || is_memory || services.ports.store.holds(&path);
        let author = (self.is_unreviewed && !is_own).then(|| author.clone());
        let on_disk = |before: Option<&[u8]>, after: &[u8]| {
            let mode = services.ports.disk.mode(&path);
            checkpoint(session, &path, before, after, |log, bytes| {
                Content::of_bytes(log, bytes, mode)
            })
        };
        session.seen.touch(&edit.file);
        let Some(held) = cancel.run_until_cancelled(workspace.hold(&path)).await else {
            self.failures.push(CANCELLED.to_owned());
            return None;
        };
        match workspace.write(&held, edit, &on_disk, cancel).await {
            Ok(landed) => {
                note_landed(services, session, &held, &landed, author.as_deref());
                Some(self.landed.push_mut(landed))
            }
            Err(error) => {
                self.failures.push(error.advice(&workspace.label(&path)));
                if let WriteError::Unconfirmed(edit) = error {
                    let (services, session) = (Arc::downgrade(services), Arc::downgrade(session));
                    tokio::spawn(await_landing(services, session, *edit, author));
                }
                None
            }
        }
    }

    async fn outcome(self) -> Result<Outcome, Failure> {
        let workspace = &self.turn.services.workspace;
        if self.landed.is_empty() {
            let nothing = "The person took none of this edit. Nothing was changed.".to_owned();
            let why = if self.failures.is_empty() { nothing } else { self.failures.join("\n") };
            return Err(if self.is_denied { Failure::Denied(why) } else { Failure::Failed(why) });
        }
        let diffs: Vec<_> =
            self.landed.iter().map(|landed| landed.proposal.diff(workspace)).collect();
        let diff: String = diffs.iter().map(|diff| diff.text.as_str()).collect();
        let mut lines = Vec::new();
        if self.is_altered {
            lines.push(format!(
                "The person altered your edit. Only this was applied:\n{}",
                diff.trim_end()
            ));
        } else {
            for (Landed { proposal: edit, .. }, diff) in self.landed.iter().zip(&diffs) {
                let (label, size) = (workspace.label(&edit.file.path), diff.size);
                let line = line_of(edit.file.text(), edit.changes.span().start) + 1;
                // It was written as if all would land.
                let remark = if self.failures.is_empty() { &*edit.remark } else { "" };
                lines.push(match edit.file.exists() {
                    true if edit.is_whole => format!("Wrote {label} ({size})."),
                    true => format!("Edited {label}:{line} ({size}).{remark}"),
                    false => format!("Created {label}."),
                });
            }
        }
        let is_clean_edit = !self.is_altered && self.failures.is_empty();
        lines.extend(self.failures.iter().map(|why| format!("As for the rest: {why}")));
        self.turn.session.checks.after_edit(self.turn, &self.landed).await;
        let size: Size = diffs.iter().map(|diff| diff.size).sum();
        Ok(Outcome {
            diff: Some(diff),
            is_clean_edit,
            ..Outcome::success(lines.join("\n"), size.to_string())
        })
    }
}

/// Checkpoints an edit to a buffer, marks it for review under its `author` if it has one, and
/// counts it as seen by the model.
fn note_landed(
    services: &Services,
    session: &Session,
    held: &Held,
    landed: &Landed,
    author: Option<&Author>,
) {
    let file = &landed.proposal.file;
    if file.buffer().is_some() {
        let (before, after) = (file.exists().then(|| file.text()), &*landed.after.text);
        // If the log has failed, storing the next record reports it.
        let _ = checkpoint(session, &file.path, before, after, Content::of_text);
    }
    if let Some(author) = author {
        services.review.record(services, held, landed, author);
    }
    services.ports.configuration.note_edit(&file.path, file.text(), &landed.after.text);
    session.seen.wrote(landed);
}

async fn await_landing(
    services: Weak<Services>,
    session: Weak<Session>,
    edit: Unconfirmed,
    author: Option<Arc<Author>>,
) -> Option<()> {
    let landed = edit.landed().await?;
    let (services, session, path) =
        (services.upgrade()?, session.upgrade()?, &landed.proposal.file.path);
    let workspace = &services.workspace;
    note_landed(&services, &session, &workspace.hold(path).await, &landed, author.as_deref());
    workspace.tell(format!("The unconfirmed edit to {} has now landed.", workspace.label(path)));
    Some(())
}

fn checkpoint<T: ?Sized>(
    session: &Session,
    path: &Path,
    before: Option<&T>,
    after: &T,
    keep: impl Fn(&dyn Log, &T) -> io::Result<Content>,
) -> io::Result<()> {
    crate::worktree::note_edit(session, path)?;
    let before = before.map_or(Ok(Content::Absent), |before| keep(&*session.log, before))?;
    let after = keep(&*session.log, after)?;
    let files = vec![FileChange { path: path.to_owned(), before, after, unsure: false, by: None }];
    session.record(Record::Changed { files, uncovered: Vec::new() })
}

fn describe(turn: &Turn, offer: &Offer, question: &Question) -> Approval {
    let workspace = &turn.services.workspace;
    let diffs: Vec<_> = offer.files().iter().map(|edit| edit.diff(workspace)).collect();
    let size: Size = diffs.iter().map(|diff| diff.size).sum();
    let names: Vec<_> =
        offer.files().iter().map(|edit| consent::name(workspace, &edit.file.path)).collect();
    let title = match offer.files() {
        [only] if !only.file.exists() => format!("Create {} ({size})", names[0]),
        [_] => format!("Edit {} ({size})", names[0]),
        _ => format!("Edit {} ({size}): {}", count(names.len(), "file"), names.join("; ")),
    };
    let mut approval = Approval {
        diff: Some(diffs.into_iter().map(|diff| diff.text).collect()),
        places: offer.places(),
        proposal: Some(Arc::new(offer.clone())),
        ..Approval::new(ApprovalKind::Edit, &title)
    };
    approval.offer("allow", "Allow");
    question.complete(turn, &mut approval);
    approval
}
