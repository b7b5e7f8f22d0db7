//! Runs a command that prints a key.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::Failure;
use crate::Processes;

/// Long enough to unlock a password manager.
const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_OUTPUT: u64 = 64 * 1024;

pub async fn run(line: &str, processes: &Arc<Processes>) -> Result<String, Failure> {
    let mut command = Command::new("/bin/sh");
    // Not in the project, whose files could change what it does.
    command.args(["-c", line]).current_dir("/");
    let (_, output, errors, exited) = processes.start_task(command)?;
    let all = async { tokio::join!(text(output), text(errors), exited) };
    let (key, complaints, status) = (tokio::time::timeout(PATIENCE, all).await)
        .map_err(|_| format!("it did not end within {} s", PATIENCE.as_secs()))?;
    let (key, complaints, status) = (key?, complaints?, status??);
    let complaint = complaints.lines().last().unwrap_or_default();
    match status.success() {
        true if key.is_empty() => Err("it printed nothing".into()),
        true => Ok(key),
        false => Err(format!("it ended with {status}. {complaint}").into()),
    }
}

async fn text(pipe: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut bytes = Vec::new();
    pipe.take(LARGEST_OUTPUT).read_to_end(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}
