//! What differs between operating systems for a front end: signals, the terminal and other people's
//! processes. Each system's file offers the same names, and `unix.rs` documents them.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::time::Duration;

pub use system::*;

const CHECK_INTERVAL: Duration = Duration::from_secs(3);

/// On Linux nothing wakes up until then: a process's handle turns readable, as a pipe does.
pub async fn ended(process: u32) {
    #[cfg(target_os = "linux")]
    if let Some(id) = pid(process)
        && let Ok(handle) = rustix::process::pidfd_open(id, rustix::process::PidfdFlags::empty())
        && let Ok(handle) = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(handle)
        && handle.readable().await.is_ok()
    {
        return;
    }
    while is_alive(process) {
        tokio::time::sleep(CHECK_INTERVAL).await;
    }
}
