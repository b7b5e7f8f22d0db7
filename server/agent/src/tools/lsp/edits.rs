//! A language server's rename or quick fix as proposals.

use std::ops::Range;
use std::path::Path;

use tandem_text::{ChangeSet, Coordinates, LineBreaks, Position, Rope, matching};

use super::{Lsp, Operation, ask};
use crate::ports::language::{Fix, Found};
use crate::tools::Context;
use crate::workspace::{Proposal, Version};

impl Lsp {
    pub(super) async fn edits(&self, cx: &Context, path: &Path) -> Result<Vec<Proposal>, String> {
        let file = cx.existing(path).await?;
        // The answer will be about the buffers as they are now, whatever is typed meanwhile.
        let buffers = cx.workspace().buffers.all();
        let Found::Fixes(fixes) = ask(cx, &file, self.query(cx, &file).await?).await? else {
            return Err("The language server gave no edit.".to_owned());
        };
        let number = self.fix.filter(|_| self.operation == Operation::QuickFixes).unwrap_or(1);
        let chosen = number.checked_sub(1).and_then(|index| fixes.into_iter().nth(index));
        let Fix { unit, edits, .. } =
            chosen.ok_or("The language server offers no such change there.")?;
        let mut proposals = Vec::new();
        for (path, edits) in edits {
            let mut file = cx.read(&path).await?;
            if let Some(buffer) =
                buffers.iter().find(|buffer| buffer.path == path && file.version.is_of_buffer())
            {
                file.version = Version::of(buffer);
            }
            let changes =
                change_set(file.text(), Coordinates { unit, breaks: LineBreaks::Any }, edits)?;
            proposals.extend((!changes.is_empty()).then(|| Proposal::new(file, changes)));
        }
        Some(proposals).filter(|all| !all.is_empty()).ok_or("Nothing would change.".to_owned())
    }
}

fn change_set(
    text: &str,
    coordinates: Coordinates,
    edits: Vec<(Range<Position>, String)>,
) -> Result<ChangeSet, String> {
    let rope = Rope::from_str(text);
    // An end may lie anywhere past the text, as that is how servers say "all the rest".
    let is_outside =
        |at: Position| coordinates.line_start(&rope, at.line.saturating_sub(1)).is_none();
    if edits.iter().any(|(range, _)| is_outside(range.start)) {
        return Err(
            "The language server's edits lie outside the file, so none was made.".to_owned()
        );
    }
    let offsets = |(range, new): (Range<_>, String)| {
        (coordinates.offset(&rope, range.start)..coordinates.offset(&rope, range.end), new)
    };
    let mut edits: Vec<_> = edits.into_iter().map(offsets).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut changes = ChangeSet::default();
    for (range, new) in edits {
        if range.start > range.end || range.start < changes.span().end {
            return Err("The language server's edits overlap, so none was made.".to_owned());
        }
        changes.push(range, &new);
    }
    // Servers may send whole files, and their own line endings.
    Ok(matching::rewrite(text, &changes.apply(text)))
}
