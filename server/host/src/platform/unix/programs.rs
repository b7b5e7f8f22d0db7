use std::env::{current_exe, var_os};
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::process::{ChildStdout, Command};

/// Makes bash print its working directory as this system spells it.
pub const PRINT_FOLDER: &str = "pwd -P";

pub fn bash() -> io::Result<PathBuf> {
    Ok("bash".into())
}

pub fn sh() -> io::Result<PathBuf> {
    Ok("/bin/sh".into())
}

/// Starts Tandem once more. On Linux that works even after an update has replaced its file.
pub fn this_program() -> io::Result<Command> {
    let is_linux = cfg!(target_os = "linux");
    let mut command = Command::new(if is_linux { "/proc/self/exe".into() } else { current_exe()? });
    command.arg0("tandem");
    Ok(command)
}

/// Opens the address that is added to it. The browser is the person's, and outlives Tandem.
pub fn browser() -> Option<Command> {
    let has_screen = var_os("DISPLAY").or(var_os("WAYLAND_DISPLAY")).is_some();
    let usual =
        if cfg!(target_os = "macos") { Some("open") } else { has_screen.then_some("xdg-open") };
    let mut command = Command::new(var_os("BROWSER").or(usual.map(Into::into))?);
    command.process_group(0);
    Some(command)
}

pub fn read_async(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(OwnedFd::from(pipe).into())
}

/// The signal that ended a process.
pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// For this process, which then leaves no core file when it runs out.
pub fn limit_memory(bytes: u64) {
    for (resource, most) in [(Resource::Data, bytes), (Resource::Core, 0)] {
        // Fails where the limit is lower already.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
}
