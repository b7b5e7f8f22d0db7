//! Prompts written in the code, as comments that start `agent:`.

use std::ops::Range;

use serde_json::{Value, json};
use tandem_agent::workspace::Snapshot;

use super::convert;

const KEYWORD: &str = "agent:";
const LEADERS: [&str; 8] = ["//", "#", "--", "/*", "<!--", ";", "%", "(*"];
const CLOSERS: [&str; 3] = ["*/", "-->", "*)"];
const LONGEST_COMMENT: usize = 30;
/// Lines sent on each side of the comments.
const SURROUNDINGS: usize = 40;

pub struct Comment {
    lines: Range<usize>,
    text: String,
}

/// The comment leader of a line that holds a prompt, and what follows the keyword.
pub fn split(line: &str) -> Option<(&'static str, &str)> {
    let (before, after) = line.split_once(KEYWORD)?;
    Some((LEADERS.into_iter().find(|leader| before.trim_end().ends_with(leader))?, after))
}

pub fn at(buffer: &Snapshot, line: usize) -> Option<Comment> {
    let mut starts = (line.saturating_sub(LONGEST_COMMENT)..=line).rev();
    starts
        .find_map(|start| starting_at(buffer, start))
        .filter(|comment| comment.lines.contains(&line))
}

pub fn all(buffer: &Snapshot) -> Vec<Comment> {
    let text = String::from(&buffer.text);
    let starts = text.lines().enumerate().filter(|(_, line)| split(line).is_some());
    starts.filter_map(|(start, _)| starting_at(buffer, start)).collect()
}

/// A comment on a line of its own goes on over the comment lines below it.
fn starting_at(buffer: &Snapshot, start: usize) -> Option<Comment> {
    let first = convert::line_text(buffer, start)?;
    let (leader, rest) = split(&first)?;
    let rest = CLOSERS.iter().fold(rest.trim(), |rest, closer| rest.trim_end_matches(closer));
    let mut comment = Comment { lines: start..start + 1, text: rest.trim().to_owned() };
    while first.trim_start().starts_with(leader)
        && comment.lines.len() < LONGEST_COMMENT
        && let Some(line) =
            convert::line_text(buffer, comment.lines.end).filter(|line| split(line).is_none())
        && let Some(more) = line.trim().strip_prefix(leader).filter(|more| more.starts_with(' '))
    {
        comment.text += more;
        comment.lines.end += 1;
    }
    Some(comment).filter(|comment| !comment.text.is_empty())
}

/// The arguments of a `tandem.prompt` that sends these comments.
pub fn prompt(buffer: &Snapshot, label: &str, comments: &[Comment]) -> Value {
    let mut text = String::new();
    for comment in comments {
        text += &format!("{} ({label}:{})\n", comment.text, comment.lines.start + 1);
    }
    text += "\nI wrote this in `agent:` comments. Remove them as you edit.";
    let first =
        comments.first().map_or(0, |comment| comment.lines.start).saturating_sub(SURROUNDINGS);
    let end = comments.last().map_or(0, |comment| comment.lines.end) + SURROUNDINGS;
    let range =
        json!({"start": {"line": first, "character": 0}, "end": {"line": end, "character": 0}});
    json!([text, {"attach": [{"uri": buffer.id, "range": range}]}])
}
