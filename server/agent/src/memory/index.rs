//! `MEMORY.md`: whatever a person writes there, and below it a list that Tandem derives from the
//! notes.

use std::path::Path;
use std::sync::Arc;

use tandem_text::diff;

use super::library::{self, Note};
use crate::Level;
use crate::services::Services;
use crate::workspace::{File, Standing, Workspace};

pub const NAME: &str = "MEMORY.md";
const MARK: &str = "<!-- Tandem writes the list below from the notes. Lines above are yours. -->";
const MOST_LINES: usize = 200;
const MOST_BYTES: usize = 25_000;

/// Brings the file in step with the notes, and returns its text. Two processes may race here, since
/// the next call mends the list.
pub async fn refresh(services: &Services, folder: &Path) -> String {
    let Services { workspace, ports, events, .. } = services;
    let (path, notes) = (folder.join(NAME), library::notes(services, folder).await);
    let is_needless = notes.is_empty() && ports.disk.stamp(&path).is_none();
    if is_needless || services.screen().hides(&path) {
        return String::new();
    }
    ensure(services, folder);
    let mut text = String::new();
    let edit = |file: &File| {
        text = compose(file.text(), &notes);
        diff::changes(file.text(), &text)
    };
    let edited = workspace.retry_edit(&workspace.hold(&path).await, &path, edit).await;
    match edited {
        Ok(Some(_)) => save_unless_typed_in(workspace, &path).await,
        Ok(None) => {}
        Err(cause) => events.notice(Level::Warning, cause),
    }
    text
}

/// A command has no end of a turn to save it. If this fails, the buffer shows as modified.
async fn save_unless_typed_in(workspace: &Workspace, path: &Path) {
    let Ok(file) = workspace.read(path).await else { return };
    if let Some(buffer) = file.buffer().filter(|_| file.standing() == Some(Standing::Edited)) {
        let _ = workspace.save(std::slice::from_ref(buffer)).await;
    }
}

/// Makes the folder and the file for their owner alone. If that fails, so does the next write,
/// which says why.
pub fn ensure(services: &Services, folder: &Path) {
    let _ = services.ports.disk.create(&folder.join(NAME));
}

/// Lines that were added below the mark move above it. A note that those link to is not listed twice.
fn compose(old: &str, notes: &[Arc<Note>]) -> String {
    if old.contains("\r\n") {
        return compose(&old.replace('\r', ""), notes).replace('\n', "\r\n");
    }
    let (above, below) = old.split_once(MARK).unwrap_or((old, ""));
    let added: Vec<_> = below.lines().filter(|line| !is_entry(line) && *line != MARK).collect();
    let own = [above.trim_end(), added.join("\n").trim_matches('\n')].join("\n\n");
    let own = own.trim_matches('\n');
    let mut text = format!("{own}{}{MARK}\n", if own.is_empty() { "" } else { "\n\n" });
    for note in notes {
        let link = link(&note.id);
        if !own.contains(&link) {
            text += &format!("- [{}{link} {}: {}\n", note.name, note.kind, note.description);
        }
    }
    text
}

/// The end of a link to a note, in which neither a space nor a line break may stand.
pub fn link(id: &str) -> String {
    format!("]({}.md)", tandem_text::printable(id).replace(char::is_whitespace, "%20"))
}

fn is_entry(line: &str) -> bool {
    let target = |(end, _)| Some(line[..end].rsplit_once("](")?.1);
    let mut targets = line.match_indices(".md)").filter_map(target);
    line.starts_with("- [") && targets.any(|target: &str| !target.contains('/'))
}

/// The whole lines that fit, and how many are left out.
pub fn opening(text: &str, room: usize) -> (String, usize) {
    let text = Vec::from_iter(text.lines().filter(|line| *line != MARK)).join("\n");
    let (lines, mut used) = (text.trim().lines(), 0);
    let fits = |line: &&str| {
        used += line.len() + 1;
        used <= room.min(MOST_BYTES)
    };
    let shown: Vec<_> = lines.clone().take(MOST_LINES).take_while(fits).collect();
    (shown.join("\n"), lines.count() - shown.len())
}
