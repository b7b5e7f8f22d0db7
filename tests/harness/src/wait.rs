//! Waiting with a deadline, and carrying failures from background threads to the test.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long any wait may take. It turns a hang into a failure and says nothing about speed.
pub const PATIENCE: Duration = Duration::from_secs(30);

const POLL: Duration = Duration::from_millis(10);

/// Polls for something that sends no signal, such as a file or the end of a process.
#[track_caller]
pub fn eventually<R>(what: &str, mut probe: impl FnMut() -> Option<R>) -> R {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(POLL);
    }
}

/// The protocol rules that the binary has broken in one test.
#[derive(Clone, Default)]
pub(crate) struct Faults(Arc<Mutex<Vec<String>>>);

impl Faults {
    pub fn add(&self, fault: impl Into<String>) {
        lock(&self.0).push(fault.into());
    }

    /// Fails the test if there is a fault. If it is failing already, prints them.
    #[track_caller]
    pub fn check(&self) {
        let faults = std::mem::take(&mut *lock(&self.0)).join("\n");
        match faults.as_str() {
            "" => {}
            _ if thread::panicking() => eprintln!("{faults}"),
            _ => panic!("{faults}"),
        }
    }
}

/// State that background threads change and the test waits on.
pub(crate) struct Watched<T> {
    state: Mutex<T>,
    changed: Condvar,
    pub faults: Faults,
}

impl<T> Watched<T> {
    pub fn new(state: T, faults: &Faults) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(state), changed: Condvar::new(), faults: faults.clone() })
    }

    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut lock(&self.state));
        self.changed.notify_all();
        result
    }

    #[track_caller]
    pub fn wait<R>(&self, what: &str, mut probe: impl FnMut(&mut T) -> Option<R>) -> R {
        let deadline = Instant::now() + PATIENCE;
        let mut state = lock(&self.state);
        loop {
            self.faults.check();
            if let Some(found) = probe(&mut state) {
                return found;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {what}");
            (state, _) =
                self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

/// A failed assertion poisons locks that the clean-up still needs.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
