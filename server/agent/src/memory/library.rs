//! The notes in a folder. What is made of each is kept in a file beside them, so that a note is read
//! when it has changed, and not by every run on its way to the first request.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tandem_policy::Screen;
use tandem_text::{printable, shorten};

use super::index;
use super::ranking::Document;
use super::terms::{self, Term};
use crate::ports::{MemoryFile, Store};
use crate::services::Services;
use crate::{front_matter, lock, off_thread};

/// What bears on every task comes first. A note of no known type is about the project.
const KINDS: [&str; 4] = ["user", "feedback", "project", "reference"];
const LONGEST_DESCRIPTION: usize = 200;
const CACHE: &str = ".recall.json";

#[derive(Default, Clone)]
pub struct Library(Arc<Mutex<HashMap<String, Arc<Note>>>>);

#[derive(Serialize, Deserialize)]
pub struct Note {
    /// The file's name without `.md`.
    pub id: String,
    pub modified_ms: u64,
    stamp: (u64, i64, i64),
    pub name: String,
    pub description: String,
    pub kind: String,
    pub document: Document,
}

impl Note {
    /// `None` if it is empty.
    fn parse(id: &str, file: &MemoryFile, text: &str) -> Option<Self> {
        let (fields, body) = front_matter::split(Some(text).filter(|t| !t.trim().is_empty())?);
        let name = fields.text("name").unwrap_or_else(|| id.to_owned());
        let description = fields.text("description").unwrap_or_else(|| {
            let start = body.trim_start_matches(|c: char| c == '#' || c.is_whitespace());
            start.lines().next().unwrap_or_default().to_owned()
        });
        let kind = fields.text("type").map(|kind| kind.to_lowercase());
        let heading = if name == id { name.clone() } else { format!("{id} {name}") };
        Some(Self {
            id: id.to_owned(),
            modified_ms: file.modified_ms,
            stamp: file.stamp,
            name: one_line(&name),
            description: one_line(&description),
            kind: kind.filter(|kind| KINDS.contains(&kind.as_str())).unwrap_or("project".into()),
            document: Document::new(&format!("{heading} {description}"), body),
        })
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.md", self.id))
    }
}

fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    shorten(&printable(&words.join(" ")), LONGEST_DESCRIPTION)
}

/// Those that the model may read, by type and then the latest first.
pub fn notes(services: &Services, folder: &Path) -> impl Future<Output = Vec<Arc<Note>>> + use<> {
    let (library, screen) = (services.memory.clone(), services.screen());
    let (store, disk) = (services.ports.store.clone(), services.ports.disk.clone());
    let (cache, folder) = (folder.join(CACHE), folder.to_owned());
    async move {
        let is_cold = lock(&library.0).is_empty();
        let stored = if is_cold { disk.read(&cache).await.ok().flatten() } else { None };
        let (notes, to_store) = off_thread(move || {
            library.restore(&stored.unwrap_or_default());
            let (notes, has_changed) = library.look(store.as_ref(), &folder, &screen);
            let to_store = has_changed.then(|| serde_json::to_vec(&(terms::edition(), &notes)));
            (notes, to_store)
        })
        .await;
        // If this fails, the next run reads the notes again.
        if let Some(Ok(bytes)) = to_store {
            // For its owner alone, which a write keeps.
            let _ = disk.create(&cache);
            let _ = disk.write(&cache, bytes).await;
        }
        notes
    }
}

/// The files beside `notes` that cannot be read, each with the cause.
pub async fn unreadable(services: &Services, folder: &Path, notes: &[Arc<Note>]) -> Vec<String> {
    let (store, screen) = (services.ports.store.clone(), services.screen());
    let read: HashSet<_> = notes.iter().map(|note| note.path(folder)).collect();
    let folder = folder.to_owned();
    off_thread(move || {
        let fault = |MemoryFile { path, .. }| {
            let cause = store.memory_text(&path).err()?;
            Some(format!("{} is not used: {cause}.", path.file_name()?.display()))
        };
        let files = files(store.as_ref(), &folder, &screen).into_iter();
        files.filter(|file| !read.contains(&file.path)).filter_map(fault).collect()
    })
    .await
}

fn files(store: &dyn Store, folder: &Path, screen: &Screen) -> Vec<MemoryFile> {
    let mut files = store.memory_files(folder);
    files.retain(|file| !file.path.ends_with(index::NAME) && !screen.hides(&file.path));
    files
}

impl Library {
    /// A cache that is damaged, or from another edition, counts as none.
    fn restore(&self, bytes: &[u8]) {
        let mut known = lock(&self.0);
        if known.is_empty()
            && let Ok((edition, notes)) = serde_json::from_slice::<(Term, Vec<Arc<Note>>)>(bytes)
            && edition == terms::edition()
        {
            *known = by_id(&notes);
        }
    }

    /// Also says whether they differ from those that were known.
    fn look(&self, store: &dyn Store, folder: &Path, screen: &Screen) -> (Vec<Arc<Note>>, bool) {
        let (mut known, mut has_new) = (lock(&self.0), false);
        let files = files(store, folder, screen);
        let note = |file: &MemoryFile| {
            let id = file.path.file_stem()?.to_str()?;
            known.get(id).filter(|note| note.stamp == file.stamp).cloned().or_else(|| {
                let note = Note::parse(id, file, &store.memory_text(&file.path).ok()?)?;
                has_new = true;
                Some(Arc::new(note))
            })
        };
        let mut notes: Vec<_> = files.iter().filter_map(note).collect();
        notes.sort_by_cached_key(|note| {
            let rank = KINDS.iter().position(|kind| *kind == note.kind);
            (rank, Reverse(note.modified_ms), note.id.clone())
        });
        let has_changed = has_new || notes.len() != known.len();
        if has_changed {
            *known = by_id(&notes);
        }
        (notes, has_changed)
    }
}

fn by_id(notes: &[Arc<Note>]) -> HashMap<String, Arc<Note>> {
    notes.iter().map(|note| (note.id.clone(), note.clone())).collect()
}
