use std::io::{self, PipeReader};
use std::os::windows::io::OwnedHandle;
use std::path::PathBuf;
use std::process::ExitStatus;

use tokio::process::{ChildStdout, Command};

/// `C:/src`, where `-P` would print `/c/src`.
pub const PRINT_FOLDER: &str = "pwd -W";

/// The one that comes with git. The `bash` on `PATH` often starts WSL, which is another machine.
pub fn bash() -> io::Result<PathBuf> {
    let git = which::which_global("git").unwrap_or_default();
    // It lies in `cmd`, `bin` or `mingw64\bin`.
    let mut candidates = git.ancestors().skip(2).take(2).map(|top| top.join(r"bin\bash.exe"));
    let missing = || io::Error::other("commands need Git for Windows, with `git` on PATH");
    candidates.find(|bash| bash.is_absolute() && bash.is_file()).ok_or_else(missing)
}

pub fn sh() -> io::Result<PathBuf> {
    bash()
}

pub fn this_program() -> io::Result<Command> {
    std::env::current_exe().map(Command::new)
}

pub fn browser() -> Option<Command> {
    Some(std::env::var_os("BROWSER").map(Command::new).unwrap_or_else(|| {
        let mut command = Command::new("rundll32");
        command.arg("url.dll,FileProtocolHandler");
        command
    }))
}

pub fn read_async(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(OwnedHandle::from(pipe).into())
}

pub fn fatal_signal(_: ExitStatus) -> Option<i32> {
    None
}

/// Windows has no such limit that a process can set for itself without `unsafe`.
pub fn limit_memory(_: u64) {}
