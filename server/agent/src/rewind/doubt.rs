//! Asks about changes that someone else may have made.

use std::path::{Path, PathBuf};

use tandem_text::{diff, printable, shorten};
use tokio_util::sync::CancellationToken;

use super::merge::{self, State};
use super::plan::{plan, take_back};
use super::restore::ByFile;
use crate::conversation::FileChange;
use crate::services::Services;
use crate::session::Session;
use crate::{Answer, Approval, ApprovalKind, count};

const LONGEST_DIFF: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Ask,
    Revert,
}

/// Shows what the changes of unsure origin amount to, and asks. Returns the files to leave so.
pub async fn ask(
    services: &Services,
    session: &Session,
    by_file: &ByFile<'_>,
    cancel: &CancellationToken,
) -> Vec<PathBuf> {
    let mut open = Vec::new();
    for (path, changes) in by_file.iter().filter(|(_, changes)| changes.iter().any(|c| c.unsure)) {
        let hunks = at_stake(services, session, path, changes).await;
        open.extend(hunks.map(|hunks| (path.to_path_buf(), hunks)));
    }
    let (mut left, mut rest) = (Vec::new(), open.into_iter());
    while let Some((path, hunks)) = rest.next() {
        let approval = question(&services.workspace.label(&path), &hunks, rest.len());
        match cancel.run_until_cancelled(services.approvals.ask(approval)).await {
            Some(Answer::Chose(choice)) if choice == "all" => break,
            Some(Answer::Chose(_)) => {}
            Some(Answer::Denied(_)) => left.push(path),
            _ => left.extend([path].into_iter().chain(rest.by_ref().map(|(path, _)| path))),
        }
    }
    left
}

/// What reverting the unsure changes would do beyond reverting the sure ones, if anything.
async fn at_stake(
    services: &Services,
    session: &Session,
    path: &Path,
    changes: &[&FileChange],
) -> Option<String> {
    let all = plan(services, session, path, changes).await.ok()?;
    let sure: Vec<_> = changes.iter().copied().filter(|change| !change.unsure).collect();
    let (some, _) = take_back(session, all.now, &sure).ok()?;
    let text = |state: State| state.and_then(|body| body.text()).unwrap_or_default();
    (!merge::is_same(&some, &all.target))
        .then(|| shorten(&diff::unified(&text(some), &text(all.target), 3).hunks, LONGEST_DIFF))
}

fn question(label: &str, hunks: &str, more: usize) -> Approval {
    let title = format!("{label} changed while a command ran, perhaps by other hands. Revert it?");
    let mut approval = Approval {
        diff: Some(printable(&format!("--- {label}\n+++ {label}\n{hunks}"))),
        ..Approval::new(ApprovalKind::Rewind, &title)
    };
    approval.offer("allow", "Allow: Revert it");
    if more > 0 {
        approval.offer("all", &format!("Allow: Revert it and {}", count(more, "more such file")));
    }
    approval
}
