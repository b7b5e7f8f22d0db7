//! Instruction files. Those that always apply go into the prefix. Those for a subfolder or for
//! some paths are appended when the model first sees a file there.

mod folders;
mod markdown;
mod reach;
mod reader;
mod scopes;

use std::io;
use std::path::PathBuf;

use serde_json::json;
use tandem_text::shorten;

use super::briefing::{self, Briefing, Known};
use super::texts::fill;
use super::warn;
use crate::conversation::Record;
use crate::hooks::{HookEvent, lifecycle};
use crate::lock;
use crate::turn::Turn;
pub use folders::markdown_files;
pub use reach::Reach;
use reader::{Found, Reader};
pub use scopes::Scopes;

/// In bytes. All that is loaded at one time gets no more than a tool's result.
const LONGEST_FILE: usize = 64_000;

pub async fn at_start(turn: &Turn) -> (String, Vec<Known>) {
    let mut reader = Reader::new(&turn.services, Vec::new());
    for folder in folders::standing(&turn.services) {
        reader.take_standing(&folder).await;
    }
    let is_compacted = lock(&turn.session.conversation).history.has_lost_start();
    present(turn, reader.found, if is_compacted { "compact" } else { "session_start" })
}

/// For `files` that have just come into view.
pub async fn tell_relevant(turn: &Turn, mut files: Vec<PathBuf>) -> io::Result<()> {
    let Turn { services, session, .. } = turn;
    files.retain(|file| services.workspace.is_in_project(file));
    if files.is_empty() {
        return Ok(());
    }
    let known = briefing::all(&lock(&session.conversation).history)
        .flat_map(|said| said.files.clone())
        .collect();
    let mut reader = Reader::new(services, known);
    for folder in folders::standing(services).into_iter().chain(folders::above(services, &files)) {
        reader.take_relevant(&folder, &files).await;
    }
    if reader.found.is_empty() {
        return Ok(());
    }
    let (text, files) = present(turn, reader.found, "nested_traversal");
    turn.record(Record::Briefed { text, briefing: Briefing { files, ..Briefing::default() } })
}

fn present(turn: &Turn, found: Vec<Found>, occasion: &str) -> (String, Vec<Known>) {
    let (services, texts) = (&turn.services, turn.services.texts());
    let lengths = found.iter().map(|file| file.text.len()).collect();
    let limit = fair_share(lengths, turn.largest_result()).min(LONGEST_FILE);
    let mut parts = Vec::new();
    for file in &found {
        let (label, scope) = (services.workspace.label(&file.path), &file.known.scope);
        let mut text = shorten(&file.text, limit);
        if file.text.len() > limit {
            warn(services, format!("Only the first {limit} bytes of {label} are used."));
            text = format!("{text}\n{}", texts.instructions_cut);
        }
        let form = if scope.is_empty() { texts.instructions } else { texts.instructions_scoped };
        parts.push(fill(form, [("file", &label), ("scope", scope), ("text", &text)]));
        announce(turn, file, occasion);
    }
    (parts.join("\n\n"), found.into_iter().map(|file| file.known).collect())
}

/// The most that each may keep, so that only the longest are cut.
fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

fn announce(turn: &Turn, Found { path, parent, cause, .. }: &Found, occasion: &str) {
    let reason = match parent {
        Some(_) => "include",
        None if cause.globs.is_empty() => occasion,
        None => "path_glob_match",
    };
    let mut fields = json!({
        "file_path": path.to_string_lossy(),
        "memory_type": cause.owner,
        "load_reason": reason,
    });
    for (key, path) in [("trigger_file_path", &cause.trigger), ("parent_file_path", parent)] {
        path.iter().for_each(|path| fields[key] = path.to_string_lossy().into());
    }
    if !cause.globs.is_empty() {
        fields["globs"] = cause.globs.clone().into();
    }
    let event = HookEvent::InstructionsLoaded;
    lifecycle::announce(&turn.services, &turn.session, event, Some(reason), fields);
}
