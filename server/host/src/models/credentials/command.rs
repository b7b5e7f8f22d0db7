//! Runs a command that prints a key.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::Failure;

/// Long enough to unlock a password manager.
const PATIENCE: Duration = Duration::from_secs(120);

pub async fn run(line: &str) -> Result<String, Failure> {
    let mut command = Command::new("/bin/sh");
    // Not in the project, whose files could change what it does.
    command.args(["-c", line]).current_dir("/").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await;
    let output =
        output.map_err(|_| format!("it did not end within {} s", PATIENCE.as_secs()))??;
    let key = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.trim().lines().last().unwrap_or_default();
    match output.status.success() {
        true if key.is_empty() => Err("it printed nothing".into()),
        true => Ok(key),
        false => Err(format!("it ended with {}. {complaint}", output.status).into()),
    }
}
