//! Whether another process is still there.

use std::time::Duration;

use rustix::process::{Pid, test_kill_process};

const CHECK_INTERVAL: Duration = Duration::from_secs(3);

pub fn is_alive(process: Pid) -> bool {
    test_kill_process(process) != Err(rustix::io::Errno::SRCH)
}

/// On Linux nothing wakes up until then: a process's handle turns readable, as a pipe does.
pub async fn ended(process: Pid) {
    #[cfg(target_os = "linux")]
    if let Ok(handle) = rustix::process::pidfd_open(process, rustix::process::PidfdFlags::empty())
        && let Ok(handle) = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(handle)
        && handle.readable().await.is_ok()
    {
        return;
    }
    while is_alive(process) {
        tokio::time::sleep(CHECK_INTERVAL).await;
    }
}
