//! The notes in a folder, each read again only when it changes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tandem_text::{printable, shorten};

use super::index;
use super::ranking::Document;
use crate::ports::MemoryFile;
use crate::services::Services;
use crate::{front_matter, lock, off_thread};

/// What bears on every task comes first. A note of no known type is about the project.
const KINDS: [&str; 4] = ["user", "feedback", "project", "reference"];
const LONGEST_DESCRIPTION: usize = 200;

#[derive(Default, Clone)]
pub struct Library(Arc<Mutex<HashMap<PathBuf, Arc<Note>>>>);

pub struct Note {
    pub file: MemoryFile,
    /// The file's name without `.md`.
    pub id: String,
    pub name: String,
    pub description: String,
    pub kind: &'static str,
    pub document: Document,
}

impl Note {
    /// `None` if it is empty.
    fn parse(file: MemoryFile, text: &str) -> Option<Self> {
        let (fields, body) = front_matter::split(Some(text).filter(|t| !t.trim().is_empty())?);
        let id = file.path.file_stem()?.to_str()?.to_owned();
        let name = fields.text("name").unwrap_or_else(|| id.clone());
        let description = fields.text("description").unwrap_or_else(|| {
            body.trim_start_matches(['#', ' ', '\n']).lines().next().unwrap_or_default().to_owned()
        });
        let kind = fields.text("type").unwrap_or_default().to_lowercase();
        let kind = KINDS.into_iter().find(|known| *known == kind).unwrap_or("project");
        let heading = if name == id { name.clone() } else { format!("{id} {name}") };
        let document = Document::new(&format!("{heading} {description}"), body);
        let (name, description) = (one_line(&name), one_line(&description));
        Some(Self { file, id, name, description, kind, document })
    }
}

fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    shorten(&printable(&words.join(" ")), LONGEST_DESCRIPTION)
}

/// Those that the model may read, by type and then the latest first.
pub fn notes(services: &Services, folder: &Path) -> impl Future<Output = Vec<Arc<Note>>> + use<> {
    let (library, store) = (services.memory.clone(), services.ports.store.clone());
    let (screen, folder) = (services.screen(), folder.to_owned());
    off_thread(move || {
        let mut known = lock(&library.0);
        let mut files = store.memory_files(&folder);
        files.retain(|file| !file.path.ends_with(index::NAME) && !screen.hides(&file.path));
        let note = |file: MemoryFile| match known.get(&file.path) {
            Some(note) if note.file == file => Some(note.clone()),
            _ => {
                let text = store.memory_text(&file.path).ok()?;
                Note::parse(file, &text).map(Arc::new)
            }
        };
        let mut notes: Vec<_> = files.into_iter().filter_map(note).collect();
        notes.sort_by_cached_key(|note| {
            let rank = KINDS.iter().position(|kind| *kind == note.kind);
            (rank, Reverse(note.file.modified_ms), note.id.clone())
        });
        *known = notes.iter().map(|note| (note.file.path.clone(), note.clone())).collect();
        notes
    })
}
