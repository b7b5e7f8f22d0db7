//! Edits that the person was not asked about, marked until they are kept or reverted.
//!
//! The marks belong to the project, so they outlast turns, conversations and restarts. They follow
//! typing lazily: a keystroke costs nothing here until someone looks.

mod decide;
mod marked;
mod storing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tandem_text::first_line;
use tokio::sync::Notify;

use crate::services::Services;
use crate::session::Session;
use crate::workspace::{Held, Landed, Snapshot, Standing, Version};
use crate::{Event, lock};
pub use decide::{Selector, Verdict, WhichTurn};
pub(crate) use decide::{baseline, decide, list};
use marked::Marked;
pub use marked::StoredReview;

/// Keystrokes within this time are looked at together.
const PAUSE: Duration = Duration::from_millis(80);

/// The unreviewed hunks of one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileChanges {
    pub path: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i32>,
    pub created: bool,
    pub hunks: Vec<Unreviewed>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unreviewed {
    pub id: u64,
    pub line: usize,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub turn: u64,
    pub prompt: String,
}

/// A turn, as its marks name it.
pub(crate) struct Author {
    /// The time it began, in milliseconds, so that turns of all conversations are in order.
    turn: u64,
    prompt: String,
    is_agent: bool,
}

impl Author {
    pub fn new(services: &Services, session: &Session, prompt: &str) -> Self {
        let mut state = lock(&services.review.state);
        state.last_turn = services.ports.machine.now_ms().max(state.last_turn + 1);
        let (turn, is_agent) = (state.last_turn, session.helper().is_some());
        if !is_agent && !prompt.is_empty() {
            state.persons_turn = Some(turn);
        }
        Self { turn, prompt: first_line(&crate::safe_to_show(prompt), 80), is_agent }
    }
}

#[derive(Default)]
pub(crate) struct Review {
    state: Mutex<State>,
    wake: Notify,
}

#[derive(Default)]
struct State {
    files: BTreeMap<PathBuf, Marked>,
    last_turn: u64,
    /// The latest that was not an agent's.
    persons_turn: Option<u64>,
    /// Files to look at even if no buffer has changed.
    doubtful: BTreeSet<PathBuf>,
}

impl Review {
    /// The agent's edit has landed.
    pub fn record(&self, services: &Services, _: &Held, landed: &Landed, author: &Author) {
        let (file, changes) = (&landed.proposal.file, &landed.proposal.changes);
        if file.path.to_str().is_none() {
            return;
        }
        self.load(services, Some(&file.path));
        let mut state = lock(&self.state);
        let lead = state.persons_turn.filter(|_| author.is_agent);
        let marked = state.files.entry(file.path.clone()).or_default();
        marked.follow(&file.version);
        if marked.marks.is_empty() {
            marked.created = !file.exists();
            (marked.prompts, marked.leads) = Default::default();
        }
        // Another Tandem's turn may have begun in the same millisecond.
        let is_free = |turn: &u64| marked.prompts.get(turn).is_none_or(|its| *its == author.prompt);
        let turn = (author.turn..).find(is_free).unwrap_or(author.turn);
        marked.marks.record(file.text(), changes, turn);
        marked.prompts.insert(turn, author.prompt.clone());
        marked.leads.extend(lead.map(|lead| (turn, lead)));
        // The editor may have added a last line ending.
        marked.move_to(Version::plain(&changes.apply(file.text())));
        marked.follow(&landed.after);
        marked.note_change();
        if file.buffer().is_none() {
            storing::store(services, &file.path, marked);
        }
        state.doubtful.insert(file.path.clone());
        self.wake.notify_one();
    }

    /// Files may have changed on disk.
    pub fn look_again(&self) {
        let paths = self.paths();
        lock(&self.state).doubtful.extend(paths);
        self.wake.notify_one();
    }

    /// A rewind has written the file. Its marks go with their text, until a redo brings both back.
    pub fn set_aside(&self, _: &Held, path: &Path) {
        if let Some(marked) = lock(&self.state).files.get_mut(path) {
            marked.undone.push(marked.stored(path));
        }
    }

    pub async fn bring_back(&self, services: &Services, held: &Held, path: &Path) {
        self.load(services, Some(path));
        lock(&self.state).files.get_mut(path).map(Marked::redo);
        self.refresh(services, held, path).await;
    }

    fn paths(&self) -> Vec<PathBuf> {
        let state = lock(&self.state);
        let open = state.files.iter().filter(|(_, marked)| marked.is_open());
        open.map(|(path, _)| path.clone()).collect()
    }

    /// Brings a file's marks up to its present text, and shows them if they have moved.
    async fn refresh(&self, services: &Services, _: &Held, path: &Path) -> Option<FileChanges> {
        let stamp = services.ports.disk.stamp(path);
        if let Some(changes) = self.follow_typing(services, path, stamp) {
            return Some(changes);
        }
        let file = services.workspace.read(path).await.ok()?;
        let is_typed = file.standing() == Some(Standing::Typed);
        if !is_typed {
            self.load(services, Some(path));
        }
        let mut state = lock(&self.state);
        let marked = state.files.get_mut(path)?;
        // Typing is stored once it is saved. Until then a diff finds it again after a restart.
        let can_wait = is_typed || marked.unconfirmed.is_some();
        if marked.follow(&file.version) && !can_wait {
            marked.is_stored = false;
        }
        storing::store(services, path, marked);
        let is_in_step = !matches!(file.standing(), Some(Standing::Stale | Standing::Conflict));
        if let Some(buffer) = file.buffer().filter(|_| is_in_step) {
            marked.attach(buffer, stamp);
        }
        let hunks = marked.hunks(file.text());
        Some(show(services, path, marked, file.buffer(), hunks))
    }

    /// The same where only typing has happened, at a cost that does not follow the file's size.
    fn follow_typing(
        &self,
        services: &Services,
        path: &Path,
        stamp: Option<u64>,
    ) -> Option<FileChanges> {
        let buffer = services.workspace.buffers.typed_in(path)?;
        let mut state = lock(&self.state);
        let marked = state.files.get_mut(path)?;
        marked.follow_typing(&buffer, stamp)?;
        let hunks = marked.hunks(&buffer);
        Some(show(services, path, marked, Some(&buffer), hunks))
    }

    /// The files whose marks may be out of date.
    fn take_doubtful(&self, services: &Services) -> BTreeSet<PathBuf> {
        let mut state = lock(&self.state);
        let mut paths = std::mem::take(&mut state.doubtful);
        for (path, marked) in state.files.iter().filter(|(_, marked)| marked.is_watched()) {
            if marked.is_behind(services.workspace.buffers.at(path).as_ref()) {
                paths.insert(path.clone());
            }
        }
        paths
    }
}

fn show(
    services: &Services,
    path: &Path,
    marked: &mut Marked,
    buffer: Option<&Snapshot>,
    hunks: Vec<Unreviewed>,
) -> FileChanges {
    let changes = FileChanges {
        path: path.to_string_lossy().into_owned(),
        label: services.workspace.label(path),
        version: buffer.map(|buffer| buffer.version),
        created: marked.created,
        hunks,
    };
    let shown = Some(changes.clone()).filter(|changes| !changes.hunks.is_empty());
    if shown != marked.shown {
        marked.shown = shown;
        services.events.send(Event::Changes(changes.clone()));
    }
    marked.tidy();
    changes
}

/// Keeps the editor's view of the marks, and their stored copy, up to date.
pub(crate) async fn watch(services: Arc<Services>) {
    let review = &services.review;
    if services.ports.editor.is_some() {
        review.load(&services, None);
        review.look_again();
    }
    loop {
        let buffer_changed = services.workspace.buffers.next_change();
        for path in review.take_doubtful(&services) {
            // A write under way may be waiting for the person. The other files need not.
            if let Some(held) = services.workspace.try_hold(&path) {
                review.refresh(&services, &held, &path).await;
            } else {
                lock(&review.state).doubtful.insert(path);
                review.wake.notify_one();
            }
        }
        review.store(&services);
        let has_marks = lock(&review.state).files.values().any(Marked::is_open);
        tokio::select! {
            () = review.wake.notified() => {}
            () = buffer_changed, if has_marks => {}
        }
        tokio::time::sleep(PAUSE).await;
    }
}
