//! A project's conversations, each a folder with a log and the files that it refers to.

mod log;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tandem_agent::conversation::{FORMAT, Record};
use tandem_agent::ports::{Listed, Log, Opened, Store};

use crate::places::create_private_folder;
use log::{FileLog, LOG_NAME};

pub struct FileStore {
    folder: PathBuf,
    root: PathBuf,
}

impl FileStore {
    pub fn new(folder: PathBuf, root: &Path) -> Self {
        Self { folder, root: root.to_owned() }
    }
}

impl Store for FileStore {
    fn create(&self) -> io::Result<Box<dyn Log>> {
        let now = jiff::Timestamp::now();
        let id = format!("{}-{:08x}", now.strftime("%Y%m%d"), fastrand::u32(..));
        let folder = self.folder.join(&id);
        let in_folder =
            |e: io::Error| io::Error::new(e.kind(), format!("{}: {e}", folder.display()));
        create_private_folder(&folder).map_err(in_folder)?;
        let log = FileLog::create(id, folder.clone()).map_err(in_folder)?;
        let project = self.root.to_string_lossy().into_owned();
        log.append(&Record::Header { format: FORMAT, created: now.to_string(), project })?;
        Ok(Box::new(log))
    }

    fn open(&self, id: &str, replay: &mut dyn FnMut(Record)) -> io::Result<Opened> {
        let folder = self.folder.join(id);
        let is_id = id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_id || !folder.join(LOG_NAME).is_file() {
            let cause = "this project has no such conversation. /resume lists them.";
            return Err(io::Error::new(ErrorKind::NotFound, cause));
        }
        FileLog::open(id.to_owned(), folder, replay)
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let describe = |entry: fs::DirEntry| {
            let (id, path) = (entry.file_name().into_string().ok()?, entry.path().join(LOG_NAME));
            let used = fs::metadata(&path).ok()?.modified().ok()?;
            Some((used, Listed { id, first_prompt: log::first_prompt(&path)? }))
        };
        let mut listed: Vec<_> = entries.flatten().filter_map(describe).collect();
        listed.sort_by_key(|(used, _)| std::cmp::Reverse(*used));
        Ok(listed.into_iter().map(|(_, listed)| listed).collect())
    }
}
