//! One conversation's log: a record a line, written by one process at a time.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tandem_agent::conversation::Record;
use tandem_agent::format::{self, FORMAT};
use tandem_agent::lock;
use tandem_agent::ports::Log;

use super::{catalog, checkpoints};
use crate::places::create_private_folder;
use crate::platform::{self, private_file};
use crate::stored;

pub const AGENTS: &str = "agents";
pub const LOG_NAME: &str = "log.jsonl";
/// A child that the last holder was just starting shares its lock, until its own program loads.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub struct FileLog {
    id: String,
    folder: PathBuf,
    /// Locked. The system lets go of the lock when the process ends, however it ends.
    file: File,
    /// Records that the disk has not taken yet. They go ahead of the next one.
    unwritten: Mutex<Vec<u8>>,
}

impl FileLog {
    pub fn create(id: String, folder: PathBuf, project: String) -> io::Result<Self> {
        let log = Self::lock(id, folder, private_file().create_new(true))?;
        let created = jiff::Timestamp::now().to_string();
        log.append(&Record::Header { format: FORMAT, created, project })?;
        Ok(log)
    }

    pub fn open(id: String, folder: PathBuf) -> io::Result<Self> {
        let log = Self::lock(id, folder, &mut OpenOptions::new())?;
        check_format(&log.path()).map(|()| log)
    }

    fn lock(id: String, folder: PathBuf, options: &mut OpenOptions) -> io::Result<Self> {
        let path = folder.join(LOG_NAME);
        let file = platform::open_to_append(options, &path).map_err(stored::at(&path))?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        let locked = loop {
            match platform::try_append_alone(&file) {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(5));
                }
                locked => break locked,
            }
        };
        match locked {
            Err(TryLockError::WouldBlock) => {
                Err(io::Error::other("it is in use by another Tandem process."))
            }
            locked => {
                Ok(locked.map(|()| Self { id, folder, file, unwritten: Mutex::default() })?)
            }
        }
    }

    fn write(&self, more: Vec<u8>) -> io::Result<()> {
        let mut unwritten = lock(&self.unwritten);
        match unwritten.is_empty() {
            true => *unwritten = more,
            false => unwritten.extend(more),
        }
        let length = self.file.metadata()?.len();
        // A full disk must not leave half a record for the next one to follow.
        (&self.file).write_all(&unwritten).map_err(|error| {
            let _ = platform::cut(&self.file, length);
            stored::at(&self.path())(error)
        })?;
        *unwritten = Vec::new();
        Ok(())
    }
}

impl Drop for FileLog {
    fn drop(&mut self) {
        let _ = self.write(Vec::new());
    }
}

impl Log for FileLog {
    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> PathBuf {
        self.folder.join(LOG_NAME)
    }

    fn branch(&self, id: &str, is_new: bool) -> io::Result<Arc<dyn Log>> {
        let folder = self.folder.join(AGENTS).join(id);
        if !is_new {
            return Ok(Arc::new(Self::open(id.to_owned(), folder)?));
        }
        create_private_folder(&folder)?;
        Ok(Arc::new(Self::create(id.to_owned(), folder, String::new())?))
    }

    fn branch_path(&self, id: &str) -> PathBuf {
        self.folder.join(AGENTS).join(id).join(LOG_NAME)
    }

    fn output_folder(&self) -> PathBuf {
        self.folder.join("output")
    }

    fn replay(&self, visit: &mut dyn FnMut(Record)) -> io::Result<usize> {
        let unwritten = lock(&self.unwritten).clone();
        let mut reader = BufReader::new(File::open(self.path())?.chain(unwritten.as_slice()));
        let (mut line, mut length, mut damaged) = (Vec::new(), 0, 0);
        while reader.read_until(b'\n', &mut line)? > 0 {
            let is_ended = line.ends_with(b"\n");
            match serde_json::from_slice(&line) {
                Ok(record) => {
                    visit(record);
                    if !is_ended {
                        return (&self.file).write_all(b"\n").map(|()| damaged);
                    }
                }
                Err(_) if is_ended => damaged += 1,
                // Torn by a crash. The next record must not continue it.
                Err(_) => platform::cut(&self.file, length)?,
            }
            length += line.len() as u64;
            line.clear();
        }
        Ok(damaged)
    }

    fn append(&self, record: &Record) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        let written = self.write(line);
        written.and(catalog::note(&self.folder, record).map_err(stored::at(&self.folder)))
    }

    fn keep(&self, bytes: &[u8]) -> io::Result<String> {
        checkpoints::keep(&self.folder, bytes)
    }

    fn kept(&self, hash: &str) -> io::Result<Vec<u8>> {
        checkpoints::kept(&self.folder, hash)
    }
}

pub fn check_format(path: &Path) -> io::Result<()> {
    format::check(&lines(path)?.next().transpose()?.unwrap_or_default())
}

pub fn lines(path: &Path) -> io::Result<io::Split<BufReader<File>>> {
    Ok(BufReader::new(File::open(path)?).split(b'\n'))
}
