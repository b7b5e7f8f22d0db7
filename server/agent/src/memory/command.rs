//! `/memory`.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use tandem_policy::Mode;

use super::library::{self, Note};
use super::{OFF_MARK, guidance, index, place};
use crate::commands::Then;
use crate::services::Services;
use crate::time::ago;
use crate::{Completion, Event, count, lock};

const MOST_LISTED: usize = 40;
const VERBS: [(&str, &str); 5] = [
    ("open", "edit the index, or a note"),
    ("forget", "delete a note"),
    ("consolidate", "have the model merge and prune the notes"),
    ("off", "use no memory in this repository"),
    ("on", "use it again"),
];

/// The notes can be listed, opened and forgotten while memory is off.
pub async fn run(services: &Services, words: &str) -> Result<Then, String> {
    let (verb, name) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let folder = place(services)?;
    let said = match (verb, name.trim()) {
        ("", _) => list(services, &folder).await,
        ("open", "") => {
            index::ensure(services, &folder);
            index::refresh(services, &folder).await;
            open(services, &folder.join(index::NAME))
        }
        ("open", name) => open(services, &find(services, &folder, name).await?.path(&folder)),
        ("forget", name) if !name.is_empty() => forget(services, &folder, name).await?,
        ("consolidate", _) => return consolidate(services, words).await,
        ("off" | "on", "") => switch(services, &folder, verb == "on").await?,
        _ => return Err("Usage: /memory [open [NAME]|forget NAME|consolidate|off|on]".into()),
    };
    Ok(Then::Say(said))
}

pub fn verbs() -> Vec<Completion> {
    VERBS.map(|(verb, purpose)| Completion::new(verb, purpose)).into()
}

pub async fn names(services: &Services) -> Vec<Completion> {
    let Ok(folder) = place(services) else { return Vec::new() };
    let notes = library::notes(services, &folder).await;
    notes.iter().map(|note| Completion::new(&note.id, &note.description)).collect()
}

/// A few words, for `/status` too.
pub async fn state(services: &Services) -> String {
    let folder = match place(services) {
        Ok(folder) => folder,
        Err(cause) => return cause,
    };
    let state = match super::folder(services) {
        Some(_) => "on",
        None if services.settings().has_memory => "off",
        None => "off in the settings",
    };
    let notes = count(library::notes(services, &folder).await.len(), "note");
    format!("{state}, {notes} in {}", folder.display())
}

async fn list(services: &Services, folder: &Path) -> String {
    let (notes, now) = (library::notes(services, folder).await, services.ports.machine.now_ms());
    let mut lines = vec![format!("Memory: {}", state(services).await)];
    for note in notes.iter().take(MOST_LISTED) {
        let age = ago(note.modified_ms, now);
        lines.push(format!("- {} ({}, {age}): {}", note.id, note.kind, note.description));
    }
    if notes.len() > MOST_LISTED {
        lines.push(format!("And {} more. /memory open shows all.", notes.len() - MOST_LISTED));
    }
    lines.extend(library::unreadable(services, folder, &notes).await.into_iter().take(MOST_LISTED));
    tandem_text::printable(&lines.join("\n"))
}

fn open(services: &Services, path: &Path) -> String {
    services.events.send(Event::Open { path: path.to_string_lossy().into(), focus: true });
    path.display().to_string()
}

async fn find(services: &Services, folder: &Path, name: &str) -> Result<Arc<Note>, String> {
    let (notes, id) = (library::notes(services, folder).await, name.strip_suffix(".md"));
    let by_file = notes.iter().find(|note| note.id == id.unwrap_or(name));
    let mut by_name = notes.iter().filter(|note| note.name.eq_ignore_ascii_case(name));
    let found = by_file.or_else(|| by_name.next().filter(|_| by_name.next().is_none()));
    found.cloned().ok_or_else(|| format!("No single note is called {name}. /memory lists them."))
}

async fn forget(services: &Services, folder: &Path, name: &str) -> Result<String, String> {
    let (workspace, note) = (&services.workspace, find(services, folder, name).await?);
    let (id, path) = (&note.id, note.path(folder));
    let removed = workspace.replace(&workspace.hold(&path).await, &path, None).await;
    removed.map_err(|error| format!("{id} was not deleted: {error}."))?;
    tell(services, format!("The person has deleted the memory {id}. Do not save it again."));
    Ok(match index::refresh(services, folder).await.contains(&index::link(id)) {
        true => format!("Forgot {id}. A line of your own in {} still names it.", index::NAME),
        false => format!("Forgot {id}."),
    })
}

async fn consolidate(services: &Services, words: &str) -> Result<Then, String> {
    let folder = super::folder(services).ok_or("Memory is off.")?;
    if library::notes(services, &folder).await.is_empty() {
        return Err("There are no notes to consolidate.".to_owned());
    }
    if services.mode() == Mode::Plan {
        return Err("Notes cannot be changed in plan mode.".to_owned());
    }
    let note = services.texts().memory_consolidate.replace("{folder}", &folder.to_string_lossy());
    Ok(Then::Instruct { text: format!("/memory {words}"), note })
}

async fn switch(services: &Services, folder: &Path, on: bool) -> Result<String, String> {
    if on && !services.settings().has_memory {
        return Err("The setting \"memory\" keeps it off.".to_owned());
    }
    let (disk, mark) = (&services.ports.disk, folder.join(OFF_MARK));
    match if on { disk.remove(&mark).await } else { disk.create(&mark).map(drop) } {
        Ok(()) if on => tell(services, guidance(services, folder)),
        Ok(()) => tell(services, "Memory is now off. Save no notes.".to_owned()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
        Err(error) => return Err(format!("{}: {error}", mark.display())),
    }
    Ok(format!("Memory: {}", state(services).await))
}

/// A conversation that has begun keeps its system prompt, so it gets news.
fn tell(services: &Services, news: String) {
    if services.session().is_some_and(|open| lock(&open.conversation).history.prefix.is_some()) {
        services.workspace.tell(news);
    }
}
