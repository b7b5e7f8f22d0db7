//! What a server's threads have done, as the scheduler counts it: to the nanosecond.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;
use std::{fs, thread};

use tandem_harness::Editor;

use crate::measure::timed;

/// Longer than the server puts off any work that a change brings.
pub const LULL: Duration = Duration::from_millis(110);

/// For each thread, its time on a processor and how often it got one.
pub struct Usage(BTreeMap<OsString, (u64, u64)>);

#[derive(Clone, Copy)]
pub struct Cost {
    /// Until the work was seen to be done.
    pub wall: Duration,
    /// With all that the server did in its wake.
    pub cpu: Duration,
}

impl Usage {
    pub fn of(editor: &Editor) -> Self {
        Self::of_process(editor.server_id())
    }

    pub fn of_process(id: u32) -> Self {
        let threads = fs::read_dir(format!("/proc/{id}/task")).expect("Linux");
        let read = |thread: fs::DirEntry| {
            let counts = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            let mut counts = counts.split_whitespace().map(|count| count.parse().expect("a count"));
            Some((thread.file_name(), (counts.next()?, counts.nth(1)?)))
        };
        let usage = Self(threads.flatten().filter_map(read).collect());
        assert!(!usage.0.is_empty(), "this kernel does not keep schedstat");
        usage
    }

    /// Waits until a whole lull passes in which no thread runs.
    pub fn at_rest(editor: &Editor) -> Self {
        loop {
            let before = Self::of(editor);
            thread::sleep(LULL);
            let after = Self::of(editor);
            if after.0 == before.0 {
                return after;
            }
        }
    }

    /// Processor time and wake-ups, but for those of threads that have ended, as a search's do.
    pub fn since(&self, earlier: &Self) -> (Duration, u64) {
        self.0.iter().fold(Default::default(), |(time, runs), (thread, now)| {
            let then = earlier.0.get(thread).unwrap_or(&(0, 0));
            (time + Duration::from_nanos(now.0 - then.0), runs + now.1 - then.1)
        })
    }

    pub fn has_threads_of(&self, earlier: &Self) -> bool {
        self.0.keys().eq(earlier.0.keys())
    }
}

/// The server must be at rest, and is left so.
pub fn cost(editor: &Editor, work: impl FnOnce()) -> Cost {
    let before = Usage::of(editor);
    let wall = timed(work);
    Cost { wall, cpu: Usage::at_rest(editor).since(&before).0 }
}
