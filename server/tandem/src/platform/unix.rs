use std::fs::File;
use std::io::{self, IsTerminal};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use rustix::termios::{QueueSelector, tcflush};
use tokio::signal::unix::{SignalKind, signal};

/// Starts listening at once, and completes when the program is asked to stop.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// The terminal's input, even if standard input is a pipe.
pub fn open_keyboard() -> Option<File> {
    File::open(if io::stdin().is_terminal() { "/dev/stdin" } else { "/dev/tty" }).ok()
}

pub fn discard_typing(keyboard: &File) {
    let _ = tcflush(keyboard, QueueSelector::IFlush);
}

pub fn is_alive(process: u32) -> bool {
    pid(process).is_some_and(|id| test_kill_process(id) != Err(Errno::SRCH))
}

pub(super) fn pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}
