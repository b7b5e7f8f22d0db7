//! Matches with the definitions that they stand in, which saves the round of reads that follows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use tandem_text::shorten;

use super::MOST_BYTES;
use crate::ports::language::Symbol;
use crate::ports::{FileMatches, FoundLine};
use crate::tools::Context;

const MOST_FILES: usize = 30;
/// Of a longer definition, only the line that names it is added.
const LONGEST_DEFINITION: usize = 150;
/// For a line's number and its end.
const MARGIN: usize = 8;

/// Spends only the room that the matches leave, so it pushes none of them out.
pub async fn widen(cx: &Context, found: &mut [(PathBuf, FileMatches)]) {
    let plain = found.iter().map(|(path, matches)| path.as_os_str().len() + size(&matches.lines));
    let mut room = MOST_BYTES.saturating_sub(plain.sum());
    for (path, matches) in found.iter_mut().take(MOST_FILES) {
        let Ok(file) = cx.read(path).await else { continue };
        let Some(symbols) = cx.turn.services.ports.syntax.outline(&file.source()).await else {
            continue;
        };
        let text: Vec<_> = file.text().lines().collect();
        let hits = matches.lines.iter().filter(|line| line.is_match);
        let around: Vec<_> = hits.filter_map(|line| innermost(&symbols, line)).collect();
        let mut lines: BTreeMap<_, _> =
            matches.lines.drain(..).map(|line| (line.number, line)).collect();
        for symbol in around {
            let absent = |range: Range<usize>| {
                let added = range.filter_map(|index| context_line(&text, index));
                added.filter(|line| !lines.contains_key(&line.number)).collect::<Vec<_>>()
            };
            let choices = [symbol.lines.clone(), symbol.line..symbol.line + 1].into_iter();
            let mut choices = choices.filter(|range| range.len() <= LONGEST_DEFINITION).map(absent);
            let added = choices.find(|added| size(added) <= room).unwrap_or_default();
            room -= size(&added);
            lines.extend(added.into_iter().map(|line| (line.number, line)));
        }
        matches.lines = lines.into_values().collect();
    }
}

fn innermost<'a>(symbols: &'a [Symbol], line: &FoundLine) -> Option<&'a Symbol> {
    let index = usize::try_from(line.number).ok()?.checked_sub(1)?;
    symbols.iter().filter(|symbol| symbol.lines.contains(&index)).max_by_key(|symbol| symbol.depth)
}

fn context_line(text: &[&str], index: usize) -> Option<FoundLine> {
    let text = shorten(text.get(index)?, FoundLine::LONGEST);
    Some(FoundLine { number: index as u64 + 1, text, is_match: false })
}

fn size(lines: &[FoundLine]) -> usize {
    lines.iter().map(|line| line.text.len() + MARGIN).sum()
}
