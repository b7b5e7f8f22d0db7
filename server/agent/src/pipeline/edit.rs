//! Carries out an approved edit, and tells the model what became of it.

use tandem_text::line_of;

use crate::conversation::Record;
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::workspace::Proposal;

pub async fn apply(turn: &Turn, proposal: Proposal) -> Result<Outcome, String> {
    let (workspace, session) = (&turn.services.workspace, &turn.session);
    let path = proposal.file.path.clone();
    let label = workspace.label(&path);
    let checkpoint = |before: Option<&[u8]>| {
        let before = before.map(|bytes| session.log.keep(bytes)).transpose()?;
        session.record(Record::Checkpoint { path: path.to_string_lossy().into_owned(), before })
    };
    session.seen.touch(&proposal.file);
    let written = workspace.write(proposal, &checkpoint, &turn.cancel).await;
    let (landed, after) = written.map_err(|error| error.advice(&label))?;
    session.seen.wrote(&landed, after);

    let diff = landed.diff(workspace);
    let line = line_of(landed.file.text(), landed.changes.span().start) + 1;
    let content = match landed.file.exists() {
        true if landed.is_whole => format!("Wrote {label} ({}).", diff.summary),
        true => format!("Edited {label}:{line} ({}).{}", diff.summary, landed.remark),
        false => format!("Created {label}."),
    };
    Ok(Outcome { diff: Some(diff.text), ..Outcome::success(content, diff.summary) })
}
