//! The one owner of file text: the open buffer if there is one, else the disk.

mod buffers;
mod document;
pub(crate) mod media;
mod proposal;
mod seen;
mod send;
mod sync;
mod version;
mod write;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use dashmap::DashMap;
use tandem_media::{notebook, pdf, picture};
use tandem_policy::Target;
use tandem_text::Stored;

use crate::event::Events;
use crate::lock;
use crate::ports::language::Source;
use crate::ports::{Disk, Editor, Overlay, Ports};
pub use buffers::Buffers;
pub(crate) use document::Standing;
pub use document::{Habits, Snapshot, TextChange};
pub(crate) use proposal::{Proposal, Size};
pub(crate) use seen::Seen;
pub(crate) use send::Unconfirmed;
pub(crate) use version::Version;
pub(crate) use write::{Held, Landed, WriteError};

/// A log that is open in the editor may never hold still.
const MOST_REREADS: usize = 8;

pub struct Workspace {
    pub buffers: Buffers,
    roots: Mutex<Vec<PathBuf>>,
    disk: Arc<dyn Disk>,
    editor: Option<Arc<dyn Editor>>,
    events: Events,
    /// For the model's next step.
    news: Mutex<Vec<String>>,
    writers: DashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>,
}

/// A file as a tool sees it. One that does not exist is empty.
#[derive(Clone)]
pub(crate) struct File {
    pub path: PathBuf,
    pub version: Version,
    stored: Option<Arc<Stored>>,
    buffer: Option<(Snapshot, Standing)>,
}

/// What a file is to a reader. Images and PDFs are known by their bytes, whatever their names.
pub(crate) enum Content {
    Text(File),
    Notebook(File),
    Image(Vec<u8>),
    Pdf(Vec<u8>),
}

impl File {
    pub fn text(&self) -> &str {
        &self.version.text
    }

    pub fn exists(&self) -> bool {
        self.stored.is_some() || self.standing().is_some_and(Standing::is_unsaved)
    }

    pub fn buffer(&self) -> Option<&Snapshot> {
        self.buffer.as_ref().map(|(buffer, _)| buffer)
    }

    pub fn source(&self) -> Source {
        Source { path: self.path.clone(), text: self.version.text.clone() }
    }

    pub fn standing(&self) -> Option<Standing> {
        self.buffer.as_ref().map(|(_, standing)| *standing)
    }
}

impl Workspace {
    pub(crate) fn new(roots: Vec<PathBuf>, ports: &Ports, events: Events) -> Self {
        Self {
            buffers: Buffers::default(),
            roots: Mutex::new(roots),
            disk: ports.disk.clone(),
            editor: ports.editor.clone(),
            events,
            news: Mutex::default(),
            writers: DashMap::new(),
        }
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        lock(&self.roots).clone()
    }

    /// Where relative paths and commands start.
    pub fn root(&self) -> PathBuf {
        lock(&self.roots).first().cloned().unwrap_or_default()
    }

    /// An empty list is ignored: a project always has a folder.
    pub fn set_roots(&self, roots: Vec<PathBuf>) {
        if !roots.is_empty() && roots != self.roots() {
            let names: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
            self.tell(format!("The project's folders are now: {}", names.join(", ")));
            *lock(&self.roots) = roots;
        }
    }

    pub fn is_in_project(&self, path: &Path) -> bool {
        lock(&self.roots).iter().any(|root| path.starts_with(root))
    }

    pub fn resolve(&self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        self.disk.resolve(&self.root(), path.as_ref())
    }

    /// A link's own name can be denied or secret too.
    pub(crate) fn target(&self, path: &str) -> io::Result<Target> {
        self.target_from(self.root(), path)
    }

    pub(crate) fn target_from(&self, base: PathBuf, path: &str) -> io::Result<Target> {
        let (real, mut named) = (self.disk.resolve(&base, path.as_ref())?, base);
        for (index, part) in Path::new(path).components().enumerate() {
            match part {
                Component::Normal(name) if index == 0 && name == "~" => {
                    named = self.resolve("~")?
                }
                Component::ParentDir => _ = named.pop(),
                Component::CurDir => {}
                part => named.push(part),
            }
        }
        Ok(Target { real, named })
    }

    /// The shortest name that leads back to `path`.
    pub fn label(&self, path: &Path) -> String {
        match path.strip_prefix(self.root()) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    /// The editor has opened a file, whose buffer may already differ from the disk.
    pub async fn open(&self, id: &str, path: PathBuf, version: i32, text: &str, habits: Habits) {
        let stored = self.stored(&path).await.ok().flatten();
        self.buffers.open(document::Document::new(
            id,
            path,
            version,
            text,
            stored.as_ref(),
            habits,
        ));
    }

    /// The editor says that it has saved a buffer. Some say so too when they wrote it elsewhere.
    pub async fn saved(&self, id: &str) {
        let Some(buffer) = self.buffers.get(id) else { return };
        let stored = self.stored(&buffer.path).await.ok().flatten();
        let is_written = stored.as_ref().is_some_and(|stored| stored.loads_as(&buffer.text));
        if is_written || self.buffers.with(id, |d| d.has_disk_moved(stored.as_ref())) == Some(true)
        {
            self.buffers.saved(id);
        }
    }

    pub(crate) async fn read(&self, path: &Path) -> io::Result<File> {
        self.file(path, self.stored(path).await)
    }

    pub(crate) async fn content(&self, path: &Path) -> io::Result<Content> {
        let is_named_pdf = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("pdf"));
        let file = match self.bytes(path).await {
            Ok(Some(bytes)) if picture::is_image(&bytes) => return Ok(Content::Image(bytes)),
            Ok(Some(bytes)) if pdf::is_pdf(&bytes, is_named_pdf) => return Ok(Content::Pdf(bytes)),
            bytes => self.file(path, bytes.and_then(decode))?,
        };
        let is_notebook = notebook::is_notebook(path) && file.exists();
        Ok(if is_notebook { Content::Notebook(file) } else { Content::Text(file) })
    }

    /// Beside a buffer that was saved meanwhile, the old bytes would look like a change on disk.
    async fn bytes(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        for _ in 0..MOST_REREADS {
            let stamp = self.buffers.at(path).map(|_| self.disk.stamp(path));
            let bytes = self.disk.read(path).await;
            if stamp.is_none_or(|stamp| stamp == self.disk.stamp(path)) {
                return bytes;
            }
        }
        self.disk.read(path).await
    }

    fn file(&self, path: &Path, stored: io::Result<Option<Stored>>) -> io::Result<File> {
        let buffer = self.buffers.compare(path, stored.as_ref().ok().and_then(Option::as_ref));
        let (stored, version) = match &buffer {
            Some((buffer, standing)) if *standing != Standing::Stale => {
                (stored.ok().flatten(), Version::of(buffer))
            }
            _ => {
                let stored = stored?;
                let version = Version::plain(stored.as_ref().map_or("", Stored::text));
                (stored, version)
            }
        };
        Ok(File { path: path.to_owned(), version, stored: stored.map(Arc::new), buffer })
    }

    /// For searches, which can take the other buffers from the disk.
    pub(crate) fn overlay(&self) -> Overlay {
        let ahead = self.buffers.all_that(|buffer| buffer.is_modified() || buffer.is_being_saved());
        ahead.into_iter().map(|buffer| (buffer.path, buffer.text)).collect()
    }

    pub(crate) fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut *lock(&self.news))
    }

    pub(crate) fn tell(&self, note: String) {
        lock(&self.news).push(note);
    }

    async fn stored(&self, path: &Path) -> io::Result<Option<Stored>> {
        decode(self.bytes(path).await?)
    }
}

fn decode(bytes: Option<Vec<u8>>) -> io::Result<Option<Stored>> {
    bytes.map(Stored::decode).transpose().map_err(io::Error::other)
}
