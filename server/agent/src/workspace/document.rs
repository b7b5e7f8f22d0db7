//! One open buffer, and how it stands to its file.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tandem_text::{
    ChangeSet, Coordinates, LineBreaks, Position, Rope, Stored, Text, Unit, same_lines,
};

use tokio::sync::watch;

use super::version::Revision;

/// How an editor counts.
#[derive(Debug, Clone, Copy)]
pub struct Habits {
    pub unit: Unit,
    /// Against LSP, a CR that does not end every line of the buffer is ordinary text.
    pub stray_cr_is_text: bool,
}

/// Replaces a range, or with none the whole text.
pub struct TextChange {
    pub range: Option<Range<Position>>,
    pub text: String,
}

/// A buffer at one moment. Cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    /// The editor's name for the buffer.
    pub id: Arc<str>,
    pub path: PathBuf,
    pub version: i32,
    pub text: Rope,
    pub coordinates: Coordinates,
    pub(super) revision: Arc<Revision>,
    may_have_lone_cr: bool,
}

impl Snapshot {
    /// `None` if the buffer was closed in between.
    pub fn changes_since(&self, earlier: &Self) -> Option<ChangeSet> {
        earlier.revision.changes_until(&self.revision)
    }

    /// Lines as the model counts them.
    pub fn by_line_feeds(&self) -> Coordinates {
        let breaks = LineBreaks::LineFeed { may_have_lone_cr: self.may_have_lone_cr };
        Coordinates { breaks, ..self.coordinates }
    }

    pub(crate) fn is_same_revision(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.revision, &other.revision)
    }
}

impl Text for Snapshot {
    fn size(&self) -> usize {
        self.text.size()
    }

    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.text.pieces(range)
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text.line_start(offset)
    }

    fn line_feeds(&self, range: Range<usize>) -> usize {
        match self.may_have_lone_cr {
            true => self.text.line_feeds(range),
            false => self.text.byte_to_line(range.end) - self.text.byte_to_line(range.start),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Saved,
    /// Its only unsaved changes are the agent's.
    Edited,
    /// It holds the person's unsaved typing.
    Typed,
    /// The file has changed under a clean buffer, so the disk is the truth.
    Stale,
    /// Both have changed.
    Conflict,
}

impl Standing {
    pub fn is_unsaved(self) -> bool {
        !matches!(self, Self::Saved | Self::Stale)
    }
}

/// An edit that has been sent to the editor.
struct Sent {
    expected: Rope,
    /// The buffer held nothing of the person's before it.
    keeps_own: bool,
    landed: watch::Sender<Option<Snapshot>>,
}

/// Gives the buffer as an edit left it, once it shows that edit.
pub type Landing = watch::Receiver<Option<Snapshot>>;

pub struct Document {
    pub now: Snapshot,
    sent: Option<Sent>,
    /// The trouble that the person has been told of, so that it is told once.
    pub reported: Option<Standing>,
    habits: Habits,
    ending: &'static str,
    /// The file's text when it and the buffer last agreed. `None` if there was no file.
    on_disk: Option<Rope>,
    /// The buffer's text then. `None` if it was opened modified.
    clean: Option<Rope>,
    /// The text after the agent's last edit, if nothing else was unsaved.
    own: Option<Rope>,
    /// Shared with each save that the editor has been asked for and has not answered.
    pub saving: Arc<()>,
}

impl Document {
    pub fn new(
        id: &str,
        path: PathBuf,
        version: i32,
        text: &str,
        stored: Option<&Stored>,
        habits: Habits,
    ) -> Self {
        let rope = Rope::from_str(text);
        let is_clean = stored.map_or_else(|| same_lines(&rope, ""), |s| s.loads_as(&rope));
        let coordinates = Coordinates { unit: habits.unit, breaks: LineBreaks::Any };
        let mut document = Self {
            sent: None,
            reported: None,
            habits,
            ending: line_endings(text).next().unwrap_or("\n"),
            on_disk: stored
                .map(|stored| if is_clean { rope.clone() } else { stored.text().into() }),
            clean: is_clean.then(|| rope.clone()),
            own: None,
            saving: Arc::default(),
            now: Snapshot {
                id: id.into(),
                path,
                version,
                text: rope,
                coordinates,
                revision: Arc::default(),
                may_have_lone_cr: false,
            },
        };
        document.watch_endings(0, text);
        document
    }

    pub fn change(&mut self, version: i32, changes: Vec<TextChange>) {
        self.now.version = version;
        for change in changes {
            let changes = self.change_set(&change);
            changes.apply_to(&mut self.now.text);
            self.watch_endings(changes.span().start, &change.text);
            self.now.revision = self.now.revision.advance(changes);
            self.sent.take_if(|sent| sent.landed.is_closed());
            if let Some(sent) = self.sent.take_if(|sent| same_lines(&self.now.text, &sent.expected))
            {
                sent.landed.send_replace(Some(self.now.clone()));
                self.own = sent.keeps_own.then(|| self.now.text.clone());
            }
        }
    }

    /// The buffer and the file agree again.
    pub fn saved(&mut self) {
        self.clean = Some(self.now.text.clone());
        self.on_disk = self.clean.clone();
        (self.own, self.reported) = (None, None);
    }

    pub fn is_being_saved(&self) -> bool {
        Arc::strong_count(&self.saving) > 1
    }

    pub fn is_being_edited(&self) -> bool {
        self.sent.as_ref().is_some_and(|sent| !sent.landed.is_closed())
    }

    pub fn expect(&mut self, changes: &ChangeSet) -> Landing {
        let mut expected = self.now.text.clone();
        changes.apply_to(&mut expected);
        let keeps_own = !self.is_modified() || self.is_own();
        let (landed, landing) = watch::channel(None);
        self.sent = Some(Sent { expected, keeps_own, landed });
        landing
    }

    /// The agent means this buffer's text to be a file again, after the file was deleted.
    pub fn revive(&mut self) {
        (self.on_disk, self.clean, self.own) = (None, None, Some(self.now.text.clone()));
    }

    pub fn is_modified(&self) -> bool {
        self.clean.as_ref() != Some(&self.now.text)
    }

    pub fn compare(&mut self, stored: Option<&Stored>) -> Standing {
        // An editor empties a file before it writes it.
        let disk_moved = !self.is_being_saved() && self.has_disk_moved(stored);
        if disk_moved && stored.is_some_and(|stored| stored.loads_as(&self.now.text)) {
            self.saved();
            return Standing::Saved;
        }
        match (disk_moved, self.is_modified()) {
            (true, true) => Standing::Conflict,
            (true, false) => Standing::Stale,
            (false, false) => Standing::Saved,
            (false, true) if self.is_own() => Standing::Edited,
            (false, true) => Standing::Typed,
        }
    }

    pub fn has_disk_moved(&self, stored: Option<&Stored>) -> bool {
        match (stored, &self.on_disk) {
            (Some(stored), Some(on_disk)) => !stored.loads_as(on_disk),
            (stored, on_disk) => stored.is_some() != on_disk.is_some(),
        }
    }

    pub fn is_own(&self) -> bool {
        self.own.as_ref() == Some(&self.now.text)
    }

    fn change_set(&self, TextChange { range, text }: &TextChange) -> ChangeSet {
        let Snapshot { text: old, coordinates, .. } = &self.now;
        let Some(range) = range else { return ChangeSet::single(0..old.len_bytes(), text) };
        let start = coordinates.offset(old, range.start);
        let end = coordinates.offset(old, range.end).max(start);
        // Neovim ends every line, even a last one that it sent without an ending.
        let is_past_end = range.start.column == 0
            && coordinates.line_start(old, range.start.line).is_none()
            && coordinates
                .line_start(old, range.start.line.saturating_sub(1))
                .is_some_and(|at| at < start);
        let missing = if is_past_end && !text.is_empty() { self.ending } else { "" };
        ChangeSet::single(start..end, format!("{missing}{text}"))
    }

    fn watch_endings(&mut self, at: usize, inserted: &str) {
        let now = &mut self.now;
        now.may_have_lone_cr |= (now.holds_before(at, "\r") && !now.holds(at, "\n"))
            || (inserted.contains('\r') && line_endings(inserted).any(|ending| ending == "\r"));
        let mut is_mixed = now.coordinates.breaks != LineBreaks::Any;
        if self.habits.stray_cr_is_text && line_endings(inserted).any(|e| e != self.ending) {
            // Rare: the buffer mixes endings, or has changed from one kind to another.
            let text = String::from(&now.text);
            self.ending = line_endings(&text).next().unwrap_or("\n");
            is_mixed = line_endings(&text).any(|ending| ending != self.ending);
        }
        now.coordinates.breaks =
            if is_mixed { now.by_line_feeds().breaks } else { LineBreaks::Any };
    }
}

fn line_endings(text: &str) -> impl Iterator<Item = &'static str> {
    text.match_indices(['\r', '\n']).filter_map(|(at, found)| match found {
        "\r" if text[at..].starts_with("\r\n") => Some("\r\n"),
        "\r" => Some("\r"),
        _ => (!text[..at].ends_with('\r')).then_some("\n"),
    })
}
