//! The arguments and the list of the commands that review changes.

use crate::services::Services;
use crate::{Selector, WhichTurn, review};

pub fn selector(services: &Services, which: &str) -> Result<Selector, String> {
    let at_line =
        which.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?)));
    let (path, line) = match at_line {
        Some((_, 0)) => return Err("Lines count from 1.".to_owned()),
        Some(("", _)) => return Err("A line needs its file: PATH:LINE.".to_owned()),
        Some((path, line)) => (path, Some(line - 1)),
        None => (which, None),
    };
    Ok(match path.trim_start_matches('@').trim_matches('"') {
        "" | "all" => Selector::default(),
        "turn" => Selector { turn: Some(WhichTurn::Last), ..Selector::default() },
        path => {
            let path =
                services.workspace.resolve(path).map_err(|error| format!("{path}: {error}"))?;
            Selector { path: Some(path), line, ..Selector::default() }
        }
    })
}

pub async fn list(services: &Services) -> String {
    let mut lines = Vec::new();
    for file in review::list(services, None).await {
        for hunk in file.hunks {
            let (line, added, removed) = (hunk.line + 1, hunk.new.len(), hunk.old.len());
            lines.push(format!("{}:{line}  +{added} -{removed}  {}", file.label, hunk.prompt));
        }
    }
    if lines.is_empty() { "There are no unreviewed changes.".to_owned() } else { lines.join("\n") }
}
