//! What the model knows of each file that it has read or edited.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tandem_media::notebook::Fingerprint;
use tandem_text::diff;

use super::{File, Landed, Version};
use crate::lock;
use crate::page::Page;
use crate::services::Services;

/// A longer diff costs more than it is likely to be worth.
const LONGEST_DIFF: usize = 3000;
/// For one step, as after a formatter has run over the project.
const ALL_DIFFS: usize = 8000;

#[derive(Default)]
pub struct Seen(Mutex<BTreeMap<PathBuf, Known>>);

struct Known {
    version: Version,
    /// The lines of this very version that a read has shown.
    shown: Vec<Range<usize>>,
    /// The model has seen all of the text, in reads, diffs and its own edits.
    is_whole: bool,
    /// It will have, with the next request. Calls of the same reply were written without it.
    will_be_whole: bool,
    /// Of a notebook: the cells whose source the model has seen or written, in any version.
    cells: HashSet<Fingerprint>,
    /// Those that it will have seen, with the next request.
    coming_cells: Vec<Fingerprint>,
    /// Of the file on disk, when it was last looked at for news.
    stamp: Option<u64>,
    /// The instructions for its folder have yet to be looked for.
    is_newcomer: bool,
}

impl Known {
    fn new(version: Version, is_whole: bool) -> Self {
        Self {
            version,
            shown: Vec::new(),
            is_whole,
            will_be_whole: false,
            cells: HashSet::new(),
            coming_cells: Vec::new(),
            stamp: None,
            is_newcomer: true,
        }
    }

    fn move_to(&mut self, version: Version) {
        self.version = version;
        self.shown.clear();
    }

    fn has_shown(&self, lines: &Range<usize>) -> bool {
        let reach = |from, range: &Range<usize>| {
            if range.start <= from { range.end.max(from) } else { from }
        };
        self.shown.iter().fold(lines.start, reach) >= lines.end
    }
}

impl Seen {
    pub fn has(&self, path: &Path) -> bool {
        lock(&self.0).contains_key(path)
    }

    pub fn knows_whole(&self, file: &File) -> bool {
        lock(&self.0)
            .get(&file.path)
            .is_some_and(|k| k.is_whole && k.version.text == file.version.text)
    }

    pub fn has_other_version(&self, file: &File) -> bool {
        lock(&self.0).get(&file.path).is_some_and(|known| known.version.text != file.version.text)
    }

    pub fn has_shown(&self, file: &File, lines: &Range<usize>) -> bool {
        lock(&self.0)
            .get(&file.path)
            .is_some_and(|k| k.version.text == file.version.text && k.has_shown(lines))
    }

    /// An open file as the model last saw it, if the person has typed in it since.
    pub fn before_typing(&self, file: &File) -> Option<File> {
        let version = lock(&self.0).get(&file.path)?.version.clone();
        (file.buffer.is_some() && version.text != file.version.text)
            .then(|| File { version, ..file.clone() })
    }

    pub fn read(&self, path: &Path, version: &Version, page: &Page) {
        let mut files = lock(&self.0);
        let known =
            files.entry(path.to_owned()).or_insert_with(|| Known::new(version.clone(), false));
        if known.version.text != version.text {
            *known = Known::new(version.clone(), false);
        }
        known.shown.extend(page.whole_lines.iter().cloned());
        known.shown.sort_by_key(|range| range.start);
        known.will_be_whole |= known.has_shown(&(0..page.total));
    }

    /// Cells are not the file's text, so they never let a `Write` replace it.
    pub fn read_cells(&self, file: &File, cells: Vec<Fingerprint>) {
        self.with(file, |known| {
            if known.version.text != file.version.text {
                (known.is_whole, known.will_be_whole) = (false, false);
                known.move_to(file.version.clone());
            }
            known.coming_cells.extend(cells);
        });
    }

    /// The call may yet be denied, so this brings no file into view.
    pub fn wrote_cell(&self, file: &File, cell: Fingerprint) {
        if let Some(known) = lock(&self.0).get_mut(&file.path) {
            known.cells.insert(cell);
        }
    }

    pub fn knows_cell(&self, file: &File, cell: Fingerprint) -> bool {
        self.knows_whole(file)
            || lock(&self.0).get(&file.path).is_some_and(|known| known.cells.contains(&cell))
    }

    /// A request is about to carry all results so far to the model.
    pub fn deliver(&self) {
        for known in lock(&self.0).values_mut() {
            known.is_whole |= std::mem::take(&mut known.will_be_whole);
            known.cells.extend(known.coming_cells.drain(..));
        }
    }

    /// The model is about to edit this file, whether or not it has read it.
    pub fn touch(&self, file: &File) {
        self.with(file, |_| {});
    }

    fn with(&self, file: &File, act: impl FnOnce(&mut Known)) {
        let known = || Known::new(file.version.clone(), file.text().is_empty());
        act(lock(&self.0).entry(file.path.clone()).or_insert_with(known));
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.0).keys().cloned().collect()
    }

    /// The files that have come into view since the last call, or since a compaction.
    pub fn take_newcomers(&self) -> Vec<PathBuf> {
        let take = |(path, known): (&PathBuf, &mut Known)| {
            std::mem::take(&mut known.is_newcomer).then(|| path.clone())
        };
        lock(&self.0).iter_mut().filter_map(take).collect()
    }

    /// What the model read is no longer in its history.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// The results of its reads have been cleared, so it may need them again.
    pub fn forget_reads(&self) {
        for known in lock(&self.0).values_mut() {
            *known = Known { stamp: known.stamp, ..Known::new(known.version.clone(), false) };
        }
    }

    /// Open ones still count when a command asks about saving.
    pub fn forget_closed_files(&self) {
        lock(&self.0).retain(|_, known| known.version.is_of_buffer());
        self.forget_reads();
    }

    pub fn wrote(&self, Landed { proposal: landed, after }: &Landed) {
        let is_whole = landed.is_whole;
        let mut files = lock(&self.0);
        let Some(known) = files.get_mut(&landed.file.path) else { return };
        if is_whole || known.version.text == landed.file.version.text {
            known.move_to(after.clone());
            known.is_whole |= is_whole;
            return;
        }
        // The edit went in over changes that the model has yet to hear of. They stay news.
        let unheard = diff::changes(landed.file.text(), &known.version.text);
        if let Ok(own) = landed.changes.rebase(&unheard) {
            known.move_to(Version::plain(&own.apply(&known.version.text)));
        }
    }

    /// A note for each file that has changed since the model saw it.
    pub async fn news(&self, services: &Services) -> Vec<String> {
        let Services { workspace, ports, .. } = services;
        let may_differ = |(path, known): (&PathBuf, &mut Known)| {
            let stamp = ports.disk.stamp(path);
            let is_typed_in = workspace
                .buffers
                .at(path)
                .map_or(known.version.is_of_buffer(), |b| !known.version.is(&b));
            (std::mem::replace(&mut known.stamp, stamp) != stamp || is_typed_in)
                .then(|| path.clone())
        };
        let paths: Vec<_> = lock(&self.0).iter_mut().filter_map(may_differ).collect();
        let mut notes = Vec::<String>::new();
        for path in paths {
            let label = workspace.label(&path);
            match workspace.read(&path).await {
                // Leave to read it once is no leave to follow it.
                Ok(file)
                    if file.exists()
                        && self.has_other_version(&file)
                        && services.screen().hides(&path) =>
                {
                    lock(&self.0).remove(&path);
                    notes.push(format!("{label} has changed since you saw it."));
                }
                Ok(file) if file.exists() => {
                    let room = ALL_DIFFS.saturating_sub(notes.iter().map(String::len).sum());
                    notes.extend(self.catch_up(file, &label, room.min(LONGEST_DIFF)));
                }
                _ if lock(&self.0).remove(&path).is_some_and(|k| !k.version.text.is_empty()) => {
                    notes.push(format!("{label} is gone or can no longer be read."));
                }
                _ => {}
            }
        }
        notes
    }

    /// Brings the model's knowledge up to `file`, and returns what it must be told for that.
    fn catch_up(&self, file: File, label: &str, room: usize) -> Option<String> {
        let mut files = lock(&self.0);
        let known = files.get_mut(&file.path)?;
        if known.version.text == file.version.text {
            known.version = file.version;
            return None;
        }
        let hunks = diff::unified(&known.version.text, file.text(), 1).hunks;
        let fits = hunks.len() <= room;
        (known.is_whole, known.will_be_whole) =
            (known.is_whole && fits, known.will_be_whole && fits);
        known.move_to(file.version);
        Some(match fits {
            true => format!("{label} has changed since you saw it:\n{}", hunks.trim_end()),
            false => {
                format!("{label} has changed a lot since you saw it. Read it again if you need it.")
            }
        })
    }
}
