//! The unified diff of a call's result, as the pairs of texts that ACP takes.

use std::path::PathBuf;

use agent_client_protocol::v1::schema::{Diff, ToolCallLocation};

use super::client::Client;

pub fn hunks(client: &Client, unified: &str) -> Vec<(Diff, ToolCallLocation)> {
    let (mut lines, mut hunks) = (unified.split_inclusive('\n').peekable(), Vec::new());
    let (mut path, mut is_new) = (PathBuf::new(), false);
    while let Some(line) = lines.next() {
        let line = line.trim_end_matches('\n');
        if let Some(label) = line.strip_prefix("--- ") {
            is_new = label == "/dev/null";
        } else if let Some(label) = line.strip_prefix("+++ ") {
            path = client.name(label);
        } else if let Some([(_, old_count), (start, new_count)]) = ranges(line) {
            let (mut old, mut new, mut first_change) = (Vec::new(), Vec::new(), None);
            // By the counts, since a line of text can look like a header.
            while (old.len() < old_count || new.len() < new_count)
                && let Some((sign, text)) = lines.next().and_then(|line| line.split_at_checked(1))
            {
                let is_last = lines.next_if(|line| line.starts_with('\\')).is_some();
                let text = if is_last { text.trim_end_matches('\n') } else { text };
                first_change = first_change.or((sign != " ").then_some(start + new.len()));
                old.extend((sign != "+").then_some(text));
                new.extend((sign != "-").then_some(text));
            }
            let diff = Diff::new(&path, new.concat()).old_text((!is_new).then(|| old.concat()));
            hunks.push((diff, location(path.clone(), first_change.unwrap_or(start))));
        }
    }
    hunks
}

/// `line` is counted from 1.
pub fn location(path: PathBuf, line: usize) -> ToolCallLocation {
    ToolCallLocation::new(path).line(u32::try_from(line.max(1)).ok())
}

/// The first line and the count, before and after.
fn ranges(header: &str) -> Option<[(usize, usize); 2]> {
    let (old, new) = header.strip_prefix("@@ -")?.strip_suffix(" @@")?.split_once(" +")?;
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        start.parse().ok().zip(count.parse().ok())
    };
    Some([range(old)?, range(new)?])
}
