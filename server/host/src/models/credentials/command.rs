//! Runs a command that prints a key.

use std::ffi::OsStr;
use std::io;
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::Failure;
use crate::{Processes, platform};

/// Long enough to unlock a password manager.
const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_OUTPUT: u64 = 64 * 1024;

pub async fn run(line: &str, processes: &Arc<Processes>) -> Result<String, Failure> {
    let Output { status, stdout, stderr } =
        output(platform::sh()?.as_ref(), &["-c", line].map(OsStr::new), processes).await?;
    let (key, complaints) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    let complaint = complaints.trim().lines().last().unwrap_or_default();
    match status.success() {
        true if key.trim().is_empty() => Err("it printed nothing".into()),
        true => Ok(key.trim().to_owned()),
        false => Err(format!("it ended with {status}. {complaint}").into()),
    }
}

pub async fn output(
    program: &OsStr,
    arguments: &[&OsStr],
    processes: &Arc<Processes>,
) -> io::Result<Output> {
    let mut command = Command::new(program);
    // Not in the project, whose files could change what it does.
    command.args(arguments).current_dir("/");
    let (_, output, errors, exited) = processes.start_task(command)?;
    let all = async { tokio::join!(start_of(output), start_of(errors), exited) };
    let (stdout, stderr, status) = (tokio::time::timeout(PATIENCE, all).await)
        .map_err(|_| io::Error::other(format!("it did not end within {} s", PATIENCE.as_secs())))?;
    Ok(Output { status: status.map_err(io::Error::other)??, stdout: stdout?, stderr: stderr? })
}

async fn start_of(pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(LARGEST_OUTPUT).read_to_end(&mut bytes).await?;
    Ok(bytes)
}
