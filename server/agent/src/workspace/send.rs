//! Sends one edit to the editor, and finds out from the buffer what became of it.

use std::time::Duration;

use tandem_text::{ChangeSet, diff};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::document::Landing;
use super::{Landed, Proposal, Snapshot, Version, Workspace, WriteError};
use crate::Level;
use crate::ports::Editor;

/// An answer this slow waited for the person.
const PROMPT_TIME: Duration = Duration::from_secs(1);
/// Then the person is told what the agent waits for.
const NOTICE_TIME: Duration = Duration::from_secs(15);
const ANSWER_LIMIT: Duration = Duration::from_secs(600);
const CONFIRM_LIMIT: Duration = Duration::from_secs(3);
/// Longer than editors hold back their changes.
const SETTLE_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    pub proposal: &'a Proposal,
    pub buffer: &'a Snapshot,
    /// The proposal's own, unless the buffer shows a file that has been deleted.
    pub changes: &'a ChangeSet,
}

/// An edit that the editor has, and may yet apply.
pub struct Unconfirmed {
    proposal: Proposal,
    landing: Landing,
}

impl Unconfirmed {
    /// `None` once the buffer is closed or gets another edit.
    pub async fn landed(mut self) -> Option<Landed> {
        let after = shown(&mut self.landing).await?;
        Some(Landed { proposal: self.proposal, after })
    }
}

async fn shown(landing: &mut Landing) -> Option<Version> {
    landing.wait_for(Option::is_some).await.ok()?.as_ref().map(Version::of)
}

impl Workspace {
    /// Returns the text that the edit left, or `None` if it was stale and did nothing. Time in the
    /// editor's own prompt is added to `deadline`.
    pub(super) async fn send(
        &self,
        editor: &dyn Editor,
        edit: Outgoing<'_>,
        deadline: &mut Instant,
        cancel: &CancellationToken,
    ) -> Result<Option<Version>, WriteError> {
        let Outgoing { proposal, buffer, changes } = edit;
        let landing = self.buffers.with(&buffer.id, |document| {
            document.now.is_same_revision(buffer).then(|| document.expect(changes))
        });
        let Some(mut landing) = landing.flatten() else { return Ok(None) };
        if changes.is_empty() {
            return Ok(Some(Version::of(buffer)));
        }
        let exchange = async {
            let asked = Instant::now();
            let answer = self.ask(editor, edit, landing.clone()).await?;
            if asked.elapsed() > PROMPT_TIME {
                *deadline += asked.elapsed();
            }
            let moved =
                || self.buffers.get(&buffer.id).is_none_or(|now| !now.is_same_revision(buffer));
            let patience = if answer.is_ok() { CONFIRM_LIMIT } else { SETTLE_TIME };
            let has_moved =
                timeout(patience, self.buffers.until(|| moved().then_some(()))).await.is_ok();
            match answer {
                Ok(()) if has_moved => {
                    let landed = self.settle(edit, &mut landing).await;
                    // Any other editor has made something of it, and would again.
                    (landed.is_some() || editor.claims_stale_edits()).then_some(Ok(landed))
                }
                Ok(()) => None,
                Err(_) if has_moved => Some(Ok(landing.borrow().as_ref().map(Version::of))),
                Err(reason) => Some(Err(WriteError::Refused(format!(
                    "the editor refused the edit ({reason})"
                )))),
            }
        };
        let outcome = cancel.run_until_cancelled(exchange).await.flatten();
        outcome.unwrap_or_else(|| {
            Err(WriteError::Unconfirmed(Box::new(Unconfirmed {
                proposal: proposal.clone(),
                landing,
            })))
        })
    }

    /// The editor's answer, or `None` if it gives none. A buffer that shows the edit, or is closed,
    /// does for one.
    async fn ask(
        &self,
        editor: &dyn Editor,
        Outgoing { buffer, changes, .. }: Outgoing<'_>,
        mut landing: Landing,
    ) -> Option<Result<(), String>> {
        let unanswered = async {
            if timeout(NOTICE_TIME, shown(&mut landing)).await.is_err() {
                let label = self.label(&buffer.path);
                let text = format!(
                    "The editor has not answered an edit to {label}. It may be waiting for you."
                );
                self.events.notice(Level::Warning, text);
                timeout(ANSWER_LIMIT - NOTICE_TIME, shown(&mut landing)).await.ok()?;
            }
            sleep(CONFIRM_LIMIT).await;
            Some(Ok(()))
        };
        tokio::select! {
            answer = editor.apply(buffer, changes) => Some(answer),
            outcome = unanswered => outcome,
        }
    }

    /// Neovim says yes to a stale edit and skips it, so what has moved may be only typing.
    async fn settle(&self, edit: Outgoing<'_>, landing: &mut Landing) -> Option<Version> {
        if timeout(SETTLE_TIME, shown(landing)).await.is_err() {
            // Just after the editor has sent its changes it holds none back: the time to try again.
            let _ = timeout(SETTLE_TIME / 2, self.buffers.next_change()).await;
        }
        let landed = landing.borrow().as_ref().map(Version::of);
        landed.or_else(|| self.landed_with_typing(edit))
    }

    /// An editor may report an edit and a keystroke as one change. Then the edit's place has
    /// changed, and holds just what was sent.
    fn landed_with_typing(
        &self,
        Outgoing { buffer, changes, .. }: Outgoing<'_>,
    ) -> Option<Version> {
        let (before, now) =
            (String::from(&buffer.text), String::from(&self.buffers.get(&buffer.id)?.text));
        let expected = changes.apply(&before);
        let is_there = changes.invert(&before).rebase(&diff::changes(&expected, &now)).is_ok()
            && changes.rebase(&diff::changes(&before, &now)).is_err();
        is_there.then(|| Version::plain(&expected))
    }
}
