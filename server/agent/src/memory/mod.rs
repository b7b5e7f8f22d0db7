//! Notes that outlast a conversation: Markdown files, which the model writes with its ordinary
//! tools. Tandem keeps their index, and hands over those that a prompt calls for.

pub mod command;
mod index;
mod library;
mod ranking;
pub mod recall;
pub mod saving;
mod terms;

use std::path::{Path, PathBuf};

use crate::prompt::texts::fill;
use crate::services::Services;
use crate::turn::Turn;
use crate::{Level, count};
pub use library::Library;

/// A file of this name in the folder is what `/memory off` leaves.
const OFF_MARK: &str = "off";
/// In bytes: what the lean first request has to spare.
const LEAN_INDEX: usize = 300;

/// `None` while memory is off.
pub fn folder(services: &Services) -> Option<PathBuf> {
    in_use(services).ok()?
}

fn in_use(services: &Services) -> Result<Option<PathBuf>, String> {
    let folder = services.settings().has_memory.then(|| place(services)).transpose()?;
    Ok(folder.filter(|folder| services.ports.disk.stamp(&folder.join(OFF_MARK)).is_none()))
}

/// Whether memory is on or off.
fn place(services: &Services) -> Result<PathBuf, String> {
    let folder =
        services.ports.store.memory_folder(services.settings().memory_directory.as_deref());
    folder.map_err(|error| format!("The memory is not used. {error}"))
}

fn guidance(services: &Services, folder: &Path) -> String {
    fill(services.texts().memory, [("folder", &folder.to_string_lossy())])
}

/// For the system prompt: how to use memory, and the start of the index.
pub async fn briefing(turn: &Turn, is_lean: bool) -> Option<String> {
    let services = &turn.services;
    let folder =
        in_use(services).map_err(|cause| services.events.notice(Level::Warning, cause)).ok()??;
    let room = if is_lean { LEAN_INDEX } else { turn.largest_result() / 2 };
    let (shown, left_out) = index::opening(&index::refresh(services, &folder).await, room);
    let mut parts = vec![guidance(services, &folder)];
    parts.extend((!shown.is_empty()).then(|| format!("{}:\n{shown}", index::NAME)));
    if left_out > 0 {
        parts.push(fill(services.texts().memory_cut, [("number", &left_out.to_string())]));
    }
    // A lean index is nearly always cut, and nothing can be done about it.
    if left_out > 0 && !is_lean {
        let notice = format!(
            "The memory's index is cut: {} did not fit. Those notes can still be recalled. \
             /memory consolidate makes them fewer.",
            count(left_out, "more line")
        );
        services.events.notice(Level::Warning, notice);
    }
    Some(parts.join("\n"))
}

/// Reads the notes ahead of the first prompt.
pub fn warm_up(services: &Services) {
    if let Some(folder) = folder(services) {
        tokio::spawn(library::notes(services, &folder));
    }
}
