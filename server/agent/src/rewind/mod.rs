//! Going back to an earlier prompt, and forward again.

mod doubt;
pub mod merge;
mod plan;
mod report;
mod restore;

use std::io;

use tandem_text::first_line;
use tokio_util::sync::CancellationToken;

use crate::conversation::{self, Record};
use crate::pipeline::note_background_changes;
use crate::services::Services;
use crate::session::Session;
use crate::{Event, count, lock};
use doubt::Doubt;
use report::Restored;
use restore::Way;

/// What `/rewind` was asked for.
pub struct Request {
    /// Counted from 1. The latest if `None`.
    prompt: Option<usize>,
    conversation: bool,
    files: bool,
    doubt: Doubt,
}

impl Request {
    /// Its changes to files stay.
    pub const LAST_PROMPT: Self =
        Self { prompt: None, conversation: true, files: false, doubt: Doubt::Ask };

    pub fn parse(words: &str) -> Result<Self, String> {
        let mut request = Self { prompt: None, conversation: true, files: true, doubt: Doubt::Ask };
        for word in words.split_whitespace() {
            match word {
                "files" => (request.conversation, request.files) = (false, true),
                "conversation" => (request.conversation, request.files) = (true, false),
                "both" => (request.conversation, request.files) = (true, true),
                "all" => request.doubt = Doubt::Revert,
                _ => {
                    let advice =
                        || format!("{word} is not a prompt's number, files, conversation or all.");
                    request.prompt = Some(word.parse().map_err(|_| advice())?);
                }
            }
        }
        Ok(request)
    }
}

/// The first line of each prompt that can be gone back to.
pub fn prompts(services: &Services) -> Vec<String> {
    let Some(session) = services.session() else { return Vec::new() };
    let conversation = lock(&session.conversation);
    conversation.timeline.points.iter().map(|point| first_line(&point.prompt, 70)).collect()
}

pub async fn rewind(
    services: &Services,
    request: Request,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let prompts = prompts(services);
    let session =
        services.session().filter(|_| !prompts.is_empty()).ok_or("There is nothing to undo.")?;
    let number = request.prompt.unwrap_or(prompts.len());
    let Some(prompt) = number.checked_sub(1).filter(|index| *index < prompts.len()) else {
        return Err(format!(
            "There is no prompt {number}: this conversation has {}.",
            prompts.len()
        ));
    };
    if request.files {
        ensure_no_agent_works(&session)?;
    }
    if !session.tasks.list().is_empty() {
        note_background_changes(services, &session).await;
    }
    let (changes, uncovered, text) = {
        let timeline = &lock(&session.conversation).timeline;
        let (changes, uncovered) = timeline.changes_since(prompt);
        (changes.to_vec(), uncovered.to_vec(), timeline.points[prompt].prompt.clone())
    };
    let Request { conversation, files, doubt, .. } = request;
    let mut restored = Restored::default();
    if files {
        restored = restore::revert(services, &session, &changes, Way::Undo(doubt), cancel).await?;
        restored.note_uncovered(uncovered);
    }
    let record = Record::Rewound { prompt, conversation, files };
    let stored = finish(services, &session, record, &restored, conversation);
    if conversation {
        services.events.send(Event::Unsent { text });
    }
    let what = match (conversation, files) {
        (true, true) => "Rewound",
        (true, false) => "Rewound the conversation, but no files,",
        (false, _) => "Rewound the files, but not the conversation,",
    };
    let report = restored.report(services);
    let advice = match restored.is_worth_another_try() {
        true => "To try again once that is mended: /redo, then the same command.",
        false => "/redo takes this back.",
    };
    let report = format!("{what} to before prompt {number}: {}{report}\n{advice}", prompts[prompt]);
    conclude(&restored, report, stored)
}

pub async fn redo(services: &Services, cancel: &CancellationToken) -> Result<String, String> {
    let last = services.session().and_then(|session| {
        let last = lock(&session.conversation).last_rewind();
        Some((last?, session))
    });
    let ((changes, is_outdated), session) = last.ok_or("There is no rewind to take back.")?;
    ensure_no_agent_works(&session)?;
    let restored = restore::revert(services, &session, &changes, Way::Redo, cancel).await?;
    let report = restored.report(services);
    // Only the rewind's own record leads back to what these files held.
    if restored.is_worth_another_try() {
        let advice = "Once that is mended, /redo again.";
        return Err(format!("The rewind is not taken back yet.{report}\n{advice}"));
    }
    let stored = finish(services, &session, Record::Redone, &restored, !is_outdated);
    let what = if is_outdated {
        "Took back the rewind of the files. The conversation has gone on since."
    } else {
        "Took back the rewind."
    };
    conclude(&restored, format!("{what}{report}"), stored)
}

/// It would go on as if its edits still stood.
fn ensure_no_agent_works(session: &Session) -> Result<(), String> {
    let working = session.crew.working();
    match Vec::from_iter(working.iter().map(|member| member.badge.label())).join(", ") {
        none if none.is_empty() => Ok(()),
        names => Err(format!("Agents are still at work: {names}. Wait for them, or /stop them.")),
    }
}

/// The conversation moves even if its log cannot follow yet.
fn finish(
    services: &Services,
    session: &Session,
    record: Record,
    restored: &Restored,
    moves_history: bool,
) -> io::Result<()> {
    let stored = session.record(record);
    if moves_history {
        reload_history(services, session)?;
    } else if !restored.changes.is_empty() {
        let (files, report) = (count(restored.changes.len(), "file"), restored.report(services));
        let text = format!("The person put {files} back as at another time.{report}");
        session.record(Record::Note { text })?;
    }
    stored
}

fn reload_history(services: &Services, session: &Session) -> io::Result<()> {
    session.seen.clear();
    session.checks.clear();
    session.note_taker.stop();
    let history = {
        let mut conversation = lock(&session.conversation);
        let loaded = conversation::load(session.log.as_ref(), &services.workspace)?;
        conversation.history = loaded.conversation.history;
        loaded.history
    };
    services.send_status();
    services.events.send(Event::Conversation { id: Some(session.log.id().to_owned()), history });
    crate::background::announce_again(services);
    Ok(())
}

fn conclude(restored: &Restored, report: String, stored: io::Result<()>) -> Result<String, String> {
    match stored {
        Err(error) => Err(format!("{report}\nThe conversation cannot be stored: {error}")),
        Ok(()) if restored.failures.is_empty() => Ok(report),
        Ok(()) => Err(report),
    }
}
