//! A project's conversations, each a folder with a log and the files that it refers to.

mod catalog;
mod checkpoints;
mod log;
mod memory;
mod retention;
mod reviews;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use tandem_agent::StoredReview;
use tandem_agent::conversation::is_id;
use tandem_agent::ports::{Listed, Log, MemoryFile, Store};

use crate::places::create_private_folder;
use crate::{Places, stored};
use log::{AGENTS, FileLog, LOG_NAME};
use reviews::Reviews;

pub struct FileStore {
    places: Places,
    root: PathBuf,
    folder: PathBuf,
    /// The folder that the memory is named after.
    memory_owner: PathBuf,
    reviews: Reviews,
}

impl FileStore {
    pub fn new(places: &Places, root: &Path) -> Self {
        let folder = places.project(root);
        Self {
            places: places.clone(),
            root: root.to_owned(),
            memory_owner: memory::owner(
                root,
                &crate::resolve(root, &places.home).unwrap_or_default(),
            ),
            reviews: Reviews::new(folder.join("review")),
            folder,
        }
    }

    fn new_folder(&self) -> io::Result<(String, PathBuf)> {
        let id = format!("{}-{:08x}", jiff::Timestamp::now().strftime("%Y%m%d"), fastrand::u32(..));
        let folder = self.folder.join(&id);
        create_private_folder(&folder).map_err(stored::at(&folder))?;
        Ok((id, folder))
    }
}

impl Store for FileStore {
    fn create(&self) -> io::Result<Arc<dyn Log>> {
        let (id, folder) = self.new_folder()?;
        Ok(Arc::new(FileLog::create(id, folder, self.root.to_string_lossy().into())?))
    }

    fn open(&self, id: &str) -> io::Result<Arc<dyn Log>> {
        let folder = self.folder.join(id);
        if !is_id(id) || !folder.join(LOG_NAME).is_file() {
            let cause = "this project has no such conversation. /resume lists them.";
            return Err(io::Error::new(ErrorKind::NotFound, cause));
        }
        let log = FileLog::open(id.to_owned(), folder.clone())?;
        retention::note_opened(&folder);
        Ok(Arc::new(log))
    }

    fn fork(&self, id: &str) -> io::Result<String> {
        let (from, (id, to)) = (self.folder.join(id), self.new_folder()?);
        checkpoints::copy(&from, &to)?;
        fs::copy(from.join(LOG_NAME), to.join(LOG_NAME))?;
        for agent in entries(&from.join(AGENTS)) {
            let copy = to.join(AGENTS).join(agent.file_name());
            create_private_folder(&copy)?;
            fs::copy(agent.path().join(LOG_NAME), copy.join(LOG_NAME))?;
        }
        catalog::copy(&from, &to);
        Ok(id)
    }

    fn expire(&self, unused_for: Duration) -> Vec<io::Result<()>> {
        retention::expire(&self.places.projects(), unused_for)
    }

    fn reviews(&self, only: Option<&Path>) -> Vec<io::Result<StoredReview>> {
        self.reviews.load(only)
    }

    fn has_review(&self, path: &Path) -> bool {
        self.reviews.file(path).exists()
    }

    fn store_review(&self, path: &Path, review: Option<&StoredReview>) -> io::Result<()> {
        self.reviews.store(path, review)
    }

    fn skill_usage_file(&self) -> PathBuf {
        self.folder.join("skills.json")
    }

    fn plans_folder(&self) -> PathBuf {
        self.folder.join("plans")
    }

    fn memory_folder(&self, directory: Option<&Path>) -> io::Result<PathBuf> {
        let folder = self.places.memory(directory, &self.memory_owner);
        memory::check_format(&folder).map(|()| folder)
    }

    fn memory_files(&self, folder: &Path) -> Vec<MemoryFile> {
        memory::files(folder)
    }

    fn memory_text(&self, path: &Path) -> io::Result<String> {
        memory::text(path)
    }

    fn holds(&self, path: &Path) -> bool {
        self.places.holds(path)
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut listed: Vec<_> =
            entries.flatten().filter_map(|entry| catalog::describe(&entry.path())).collect();
        listed.sort_by_key(|listed| std::cmp::Reverse(listed.used_ms));
        Ok(listed)
    }

    fn prompts(&self, id: &str) -> String {
        catalog::prompts(&self.folder.join(id))
    }
}

/// None if the folder cannot be read.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn modified_ms(file: &fs::Metadata) -> u64 {
    let since = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.unwrap_or_default().as_millis() as u64
}
