//! A history as plain text, for a model that judges or sums it up.

use tandem_model::{Block, Message, Role};
use tandem_text::shorten;

use super::is_note;

/// Of a call, a result or a note.
const LONGEST_DETAIL: usize = 3000;

/// As much of the end as fits in `room` bytes.
pub fn ending(messages: &[Message], room: usize) -> String {
    let mut used = 0;
    let fits = |entry: &String| {
        used += entry.len() + 2;
        used <= room
    };
    let shortened = entries(messages).rev().map(|entry| without_middle(&entry, room / 2));
    let mut kept: Vec<_> = shortened.take_while(fits).collect();
    kept.extend((used > room).then(|| "[Earlier steps are left out.]".to_owned()));
    kept.reverse();
    kept.join("\n\n")
}

/// All of it, in pieces of at most `room` bytes.
pub fn pieces(messages: &[Message], room: usize) -> Vec<String> {
    let mut pieces = vec![String::new()];
    for entry in entries(messages).map(|entry| without_middle(&entry, room / 2)) {
        match pieces.last_mut().filter(|piece| piece.len() + entry.len() < room) {
            Some(piece) => *piece += &format!("\n\n{entry}"),
            None => pieces.push(entry),
        }
    }
    pieces
}

fn entries(messages: &[Message]) -> impl DoubleEndedIterator<Item = String> {
    let entry = |role, block: &Block| match block {
        Block::Text { text } if role == Role::Assistant => Some(format!("[Agent]\n{text}")),
        Block::Text { text } if is_note(text) => Some(without_middle(text, LONGEST_DETAIL)),
        Block::Text { text } => Some(format!("[User]\n{text}")),
        Block::Call(call) => {
            Some(format!("[Call] {} {}", call.name, shorten(&call.arguments, LONGEST_DETAIL)))
        }
        Block::Result(result) => {
            let heading = if result.ok { "Result" } else { "Result, failed" };
            Some(format!("[{heading}]\n{}", without_middle(&result.content, LONGEST_DETAIL)))
        }
        _ => None,
    };
    messages.iter().flat_map(move |m| m.blocks.iter().filter_map(move |block| entry(m.role, block)))
}

/// A command's outcome is at the end of its output.
pub fn without_middle(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let (head, tail) = (limit / 3, text.len() - limit * 2 / 3);
    format!(
        "{}\n[…]\n{}",
        &text[..text.floor_char_boundary(head)],
        &text[text.ceil_char_boundary(tail)..]
    )
}
