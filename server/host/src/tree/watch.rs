//! Hears from the kernel which names were touched. An event is queued before the call that caused
//! it returns, so reading the queue to its end misses nothing, and no thread need wait on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use system::{Watcher, is_foreign};

pub type WatchId = i32;

/// By path inside the root.
pub type Events = BTreeMap<PathBuf, Event>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Event {
    pub was_written: bool,
    /// `None` if the file was only closed, which Tandem does after its rename.
    pub by_tandem: Option<bool>,
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::{HashMap, HashSet};
    use std::ffi::OsStr;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{Events, WatchId};
    use crate::disk::is_temporary;

    /// Closing is the only sign of a write through a memory map.
    const WANTED: WatchFlags = WatchFlags::ALL_EVENTS
        .difference(WatchFlags::ACCESS.union(WatchFlags::OPEN).union(WatchFlags::CLOSE_NOWRITE))
        .union(WatchFlags::ONLYDIR)
        .union(WatchFlags::EXCL_UNLINK);
    /// A program that never stops writing must not keep us reading.
    const MOST_EVENTS: usize = 1 << 20;

    /// Ext, XFS, Btrfs, F2FS, bcachefs, ZFS, tmpfs and overlays.
    const LOCAL: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0xf2f5_2010,
        0xca45_1a4e,
        0x2fc1_2fc1,
        0x0102_1994,
        0x794c_7630,
    ];

    /// Whether another machine may write there, which neither events nor cached stamps show.
    pub fn is_foreign(folder: &Path) -> bool {
        rustix::fs::statfs(folder).is_ok_and(|system| !LOCAL.contains(&(system.f_type as u32)))
    }

    pub struct Watcher {
        queue: OwnedFd,
        folders: HashMap<WatchId, PathBuf>,
        most_watches: usize,
        /// Those whose second event is still to come.
        own_renames: HashSet<u32>,
    }

    impl Watcher {
        pub fn new(most_watches: usize) -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, folders: HashMap::new(), most_watches, own_renames: HashSet::new() })
        }

        /// `None` if the folder is gone or closed to us. An error means that watches have run out.
        pub fn add(&mut self, root: &Path, folder: &Path) -> io::Result<Option<WatchId>> {
            let id = match inotify::add_watch(&self.queue, root.join(folder), WANTED) {
                Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::NAMETOOLONG) => {
                    return Ok(None);
                }
                id => id?,
            };
            self.folders.insert(id, folder.to_owned());
            if self.folders.len() > self.most_watches {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
            Ok(Some(id))
        }

        /// A watch moves with its folder, so it stays if it has been added under a new name.
        pub fn remove(&mut self, id: WatchId, folder: &Path) {
            if self.folders.get(&id).is_some_and(|watched| watched == folder) {
                self.folders.remove(&id);
                // The kernel has already removed that of a deleted folder.
                let _ = inotify::remove_watch(&self.queue, id);
            }
        }

        pub fn is_quiet(&self) -> bool {
            rustix::io::ioctl_fionread(&self.queue) == Ok(0)
        }

        /// `None` if the events do not tell the whole story.
        pub fn drain(&mut self) -> Option<Events> {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            let mut events = Events::new();
            let mut is_complete = true;
            for _ in 0..MOST_EVENTS {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(Errno::INTR) => continue,
                    Err(error) => return (is_complete && error == Errno::AGAIN).then_some(events),
                };
                let flags = event.events();
                is_complete &= !flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
                let Some(folder) = self.folders.get(&event.wd()) else { continue };
                let Some(name) = event.file_name() else {
                    // What happens to any other folder is also told to its parent.
                    is_complete &= !folder.as_os_str().is_empty();
                    continue;
                };
                let name = OsStr::from_bytes(name.to_bytes());
                if is_temporary(name) {
                    if flags.contains(ReadFlags::MOVED_FROM) {
                        self.own_renames.insert(event.cookie());
                    }
                    continue;
                }
                let known = events.entry(folder.join(name)).or_default();
                known.was_written |= flags.contains(ReadFlags::MODIFY);
                if !flags.contains(ReadFlags::CLOSE_WRITE) {
                    let is_moved = flags.contains(ReadFlags::MOVED_TO);
                    known.by_tandem = Some(is_moved && self.own_renames.remove(&event.cookie()));
                }
            }
            None
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::path::Path;

    use super::{Events, WatchId};

    pub fn is_foreign(_: &Path) -> bool {
        true
    }

    /// There is never one, so trees are walked.
    pub enum Watcher {}

    impl Watcher {
        pub fn new(_: usize) -> Option<Self> {
            None
        }

        pub fn add(&mut self, _: &Path, _: &Path) -> io::Result<Option<WatchId>> {
            match *self {}
        }

        pub fn remove(&mut self, _: WatchId, _: &Path) {
            match *self {}
        }

        pub fn is_quiet(&self) -> bool {
            match *self {}
        }

        pub fn drain(&mut self) -> Option<Events> {
            match *self {}
        }
    }
}
