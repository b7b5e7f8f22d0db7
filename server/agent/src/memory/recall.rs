//! The notes that go with a prompt.

use super::{library, ranking};
use crate::lock;
use crate::page::Page;
use crate::time::ago;
use crate::turn::Turn;

const MOST_NOTES: usize = 5;
/// In bytes. The model can read on.
const LONGEST_NOTE: usize = 4000;

#[derive(Default)]
pub struct Recalled {
    pub names: Vec<String>,
    /// For the model.
    pub text: Option<String>,
}

/// The most relevant notes, less those that the conversation has had.
pub async fn for_prompt(turn: &Turn, prompt: &str) -> Recalled {
    let Turn { services, session, .. } = turn;
    let Some(folder) = super::folder(services) else { return Recalled::default() };
    let notes = library::notes(services, &folder).await;
    let documents: Vec<_> = notes.iter().map(|note| &note.document).collect();
    let (now, room) = (services.ports.machine.now_ms(), turn.largest_result() / MOST_NOTES);
    let (mut names, mut text) = (Vec::new(), services.texts().memory_recalled.to_owned());
    for index in ranking::relevant(&documents, prompt).into_iter().take(MOST_NOTES) {
        let (note, path) = (&notes[index], &notes[index].path(&folder));
        if session.seen.has(path) || lock(&session.conversation).history.recalled.contains(&note.id)
        {
            continue;
        }
        let Ok(file) = services.workspace.read(path).await else { continue };
        let page = Page::within(file.text(), None, room.min(LONGEST_NOTE));
        session.seen.read(path, &file.version, &page);
        let age = ago(note.modified_ms, now);
        text += &format!("\n\n{}, saved {age}:\n{}", path.display(), page.text);
        names.push(note.id.clone());
    }
    Recalled { text: (!names.is_empty()).then_some(text), names }
}
