//! Between LSP's URIs and positions and the paths and offsets used inside.

use std::path::{Path, PathBuf};

use tandem_agent::workspace::{Snapshot, TextChange};
use tower_lsp_server::gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent, Uri};

/// `None` for anything but a file.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    tandem_host::resolve(Path::new("/"), &path).ok()
}

pub fn uri(buffer: &Snapshot) -> Uri {
    Uri::parse(&buffer.id).expect("a buffer's id is its URI")
}

pub fn range(buffer: &Snapshot, bytes: &std::ops::Range<usize>) -> Range {
    let position = |offset| {
        let position = buffer.coordinates.position(&buffer.text, offset);
        Position { line: position.line as u32, character: position.column as u32 }
    };
    Range { start: position(bytes.start), end: position(bytes.end) }
}

/// The lines that a selection touches, as the model counts them. `None` for a bare cursor.
pub fn lines(
    buffer: Option<&Snapshot>,
    Range { start, end }: Range,
) -> Option<std::ops::Range<usize>> {
    let recount = |at| buffer.map_or(position(at), |buffer| by_line_feeds(buffer, at));
    let (first, last) = (recount(start), recount(end));
    (start != end).then(|| first.line..last.line + usize::from(last.column > 0))
}

/// The line of a position, as the model counts lines.
pub fn line(buffer: &Snapshot, at: Position) -> usize {
    by_line_feeds(buffer, at).line
}

pub fn line_text(buffer: &Snapshot, line: usize) -> Option<String> {
    let Snapshot { text, coordinates, .. } = buffer;
    let end = coordinates.offset(text, tandem_text::Position { line, column: usize::MAX });
    Some(text.byte_slice(coordinates.line_start(text, line)?..end).into())
}

fn by_line_feeds(buffer: &Snapshot, at: Position) -> tandem_text::Position {
    let offset = buffer.coordinates.offset(&buffer.text, position(at));
    buffer.by_line_feeds().position(&buffer.text, offset)
}

pub fn position(at: Position) -> tandem_text::Position {
    tandem_text::Position { line: at.line as usize, column: at.character as usize }
}

pub fn change(event: TextDocumentContentChangeEvent) -> TextChange {
    match event {
        TextDocumentContentChangeEvent::TextDocumentContentChangePartial(part) => TextChange {
            range: Some(position(part.range.start)..position(part.range.end)),
            text: part.text,
        },
        TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) => {
            TextChange { range: None, text: whole.text }
        }
    }
}
