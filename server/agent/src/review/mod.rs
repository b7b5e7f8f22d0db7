//! Edits that the person was not asked about, marked until they are kept or reverted.
//!
//! The marks belong to the project, so they outlast turns, conversations and restarts. They follow
//! typing lazily: a keystroke costs nothing here until someone looks.

mod decide;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tandem_text::{Marks, first_line};
use tokio::sync::Notify;

use crate::proposal::lines;
use crate::services::Services;
use crate::workspace::{File, Held, Landed, Standing, Version};
use crate::{Event, Level, lock};
pub use decide::{Selector, Verdict, WhichTurn};
pub(crate) use decide::{baseline, decide, list};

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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredReview {
    pub path: PathBuf,
    /// The text that the marks are about.
    text: Arc<str>,
    marks: Marks,
    created: bool,
    prompts: BTreeMap<u64, String>,
    /// When it was stored, in milliseconds. Another Tandem may have stored a later one.
    stored_at: u64,
}

/// A turn, as its marks name it.
pub(crate) struct Author {
    /// The time it began, in milliseconds, so that turns of all conversations are in order.
    turn: u64,
    prompt: String,
}

impl Author {
    pub fn new(services: &Services, prompt: &str) -> Self {
        let mut state = lock(&services.review.state);
        state.last_turn = services.ports.machine.now_ms().max(state.last_turn + 1);
        Self { turn: state.last_turn, prompt: first_line(prompt, 80) }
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
    /// Files to look at even if no buffer has changed.
    doubtful: BTreeSet<PathBuf>,
}

#[derive(Clone)]
struct Marked {
    version: Version,
    review: StoredReview,
    shown: Option<FileChanges>,
    is_stored: bool,
    /// As it was loaded, until that has been seen to fit. After a crash the edits may be in a
    /// buffer that the editor has yet to tell of.
    unconfirmed: Option<StoredReview>,
}

impl Marked {
    fn follow(&mut self, now: &Version) {
        if let Some(loaded) =
            self.unconfirmed.take_if(|loaded| now.is_of_buffer() || loaded.text == now.text)
        {
            (self.version, self.review) = (Version::plain(&loaded.text), loaded);
        }
        let typed = now.changes_since(&self.version);
        if !typed.is_empty() {
            self.review.marks.follow(&self.version.text, &typed, &now.text);
        }
        self.move_to(now);
    }

    fn is_watched(&self) -> bool {
        self.shown.is_some() || self.unconfirmed.is_some()
    }

    fn move_to(&mut self, version: &Version) {
        (self.version, self.review.text) = (version.clone(), version.text.clone());
    }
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
        let marked = state.files.entry(file.path.clone()).or_insert_with(|| {
            let (path, text) = (file.path.clone(), file.version.text.clone());
            let review = StoredReview {
                path,
                text,
                marks: Marks::default(),
                created: false,
                prompts: BTreeMap::new(),
                stored_at: 0,
            };
            Marked {
                version: file.version.clone(),
                review,
                shown: None,
                is_stored: false,
                unconfirmed: None,
            }
        });
        marked.follow(&file.version);
        let review = &mut marked.review;
        if review.marks.is_empty() {
            (review.created, review.prompts) = (!file.exists(), BTreeMap::new());
        }
        review.marks.record(file.text(), changes, author.turn);
        review.prompts.insert(author.turn, author.prompt.clone());
        // The editor may have added a last line ending.
        marked.move_to(&Version::plain(&changes.apply(file.text())));
        marked.follow(&landed.after);
        (marked.is_stored, marked.unconfirmed) = (false, None);
        state.doubtful.insert(file.path.clone());
        self.wake.notify_one();
    }

    /// Files may have changed on disk.
    pub fn look_again(&self) {
        let paths = self.paths();
        lock(&self.state).doubtful.extend(paths);
        self.wake.notify_one();
    }

    pub fn store(&self, services: &Services) {
        for (path, marked) in lock(&self.state).files.iter_mut().filter(|(_, m)| !m.is_stored) {
            marked.review.stored_at = services.ports.machine.now_ms();
            let review = Some(&marked.review).filter(|review| !review.marks.is_empty());
            if let Err(error) = services.ports.store.store_review(path, review) {
                let label = services.workspace.label(path);
                let warning = format!("The marks in {label} will not outlast a restart: {error}");
                services.events.notice(Level::Warning, warning);
            }
            marked.is_stored = true;
        }
    }

    /// The files that have marks, were last shown with some, or may get them back.
    fn paths(&self) -> Vec<PathBuf> {
        let state = lock(&self.state);
        let open = state.files.iter().filter(|(_, m)| !m.review.marks.is_empty() || m.is_watched());
        open.map(|(path, _)| path.clone()).collect()
    }

    fn load(&self, services: &Services, only: Option<&Path>) {
        let mut state = lock(&self.state);
        for review in
            services.ports.store.reviews(only).into_iter().filter(|r| r.marks.fit(&r.text))
        {
            let ours = state.files.get(&review.path);
            if ours.is_none_or(|ours| ours.is_stored && ours.review.stored_at < review.stored_at) {
                let (version, shown) =
                    (Version::plain(&review.text), ours.and_then(|ours| ours.shown.clone()));
                state.files.insert(
                    review.path.clone(),
                    Marked {
                        version,
                        unconfirmed: Some(review.clone()),
                        review,
                        shown,
                        is_stored: true,
                    },
                );
            }
        }
    }

    /// Brings a file's marks up to its present text, and shows them if they have moved.
    async fn refresh(&self, services: &Services, _: &Held, path: &Path) -> Option<FileChanges> {
        let file = services.workspace.read(path).await.ok()?;
        if file.standing() != Some(Standing::Typed) {
            self.load(services, Some(path));
        }
        let mut state = lock(&self.state);
        let marked = state.files.get_mut(path)?;
        // Typing is stored once it is saved. Until then a diff finds it again after a restart.
        marked.is_stored &= marked.version.text == file.version.text
            || file.standing() == Some(Standing::Typed)
            || marked.unconfirmed.is_some();
        marked.follow(&file.version);
        let changes = describe(services, &file, &marked.review);
        let shown = Some(changes.clone()).filter(|changes| !changes.hunks.is_empty());
        if shown != marked.shown {
            marked.shown = shown;
            services.events.send(Event::Changes(changes.clone()));
        }
        Some(changes)
    }

    /// The files whose marks may be out of date.
    fn take_doubtful(&self, services: &Services) -> BTreeSet<PathBuf> {
        let mut state = lock(&self.state);
        let mut paths = std::mem::take(&mut state.doubtful);
        for (path, marked) in state.files.iter().filter(|(_, marked)| marked.is_watched()) {
            let buffer = services.workspace.buffers.at(path);
            if buffer.map_or(marked.version.is_of_buffer(), |buffer| !marked.version.is(&buffer)) {
                paths.insert(path.clone());
            }
        }
        paths
    }
}

fn describe(services: &Services, file: &File, review: &StoredReview) -> FileChanges {
    let hunks = review.marks.hunks(file.text()).into_iter().map(|hunk| Unreviewed {
        id: hunk.id,
        line: hunk.revert.line,
        old: lines(&hunk.revert.replacement),
        new: lines(&file.text()[hunk.revert.span]),
        turn: hunk.turn,
        prompt: review.prompts.get(&hunk.turn).cloned().unwrap_or_default(),
    });
    FileChanges {
        path: file.path.to_string_lossy().into_owned(),
        label: services.workspace.label(&file.path),
        version: file.buffer().map(|buffer| buffer.version),
        created: review.created,
        hunks: hunks.collect(),
    }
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
        tokio::select! {
            () = review.wake.notified() => {}
            () = buffer_changed, if !review.paths().is_empty() => {}
        }
        tokio::time::sleep(PAUSE).await;
    }
}
