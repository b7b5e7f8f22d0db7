//! Asks git about the project, without running any program that the repository names.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tandem_model::KEY_VARIABLES;
use tokio::process::Command;

/// The first request waits for this, and the model can always ask git itself.
const PATIENCE: Duration = Duration::from_secs(1);
const STATUS_LINES: usize = 30;

pub async fn snapshot(folder: &Path) -> Option<String> {
    if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
        return None;
    }
    let mut log = git(folder);
    log.args(["log", "-5", "--no-show-signature", "--format=%h %<(100,trunc)%s"]);
    let (status, log) = tokio::join!(status(folder), output(log));
    let status = status.unwrap_or_else(|| "(The status is not available.)".to_owned());
    let mut lines: Vec<_> = status.lines().take(STATUS_LINES).map(str::to_owned).collect();
    match status.lines().count() - lines.len() {
        0 => {}
        more => lines.push(format!("({more} more)")),
    }
    if let Some(log) = log {
        lines.push("Recent commits:".to_owned());
        lines.extend(log.lines().map(|line| line.trim_end().to_owned()));
    }
    Some(lines.join("\n"))
}

async fn status(folder: &Path) -> Option<String> {
    // Status runs content filters on files that may have changed. The repository's own are blanked.
    let mut list = git(folder);
    list.args(["config", "--list", "--name-only", "--show-scope", "--null"]);
    let list = output(list).await?;
    let words: Vec<_> = list.split('\0').collect();
    let filters: Vec<_> = (words.chunks_exact(2))
        .filter(|entry| !matches!(entry[0], "system" | "global") && entry[1].starts_with("filter."))
        .collect();
    let mut status = git(folder);
    status.env("GIT_CONFIG_COUNT", filters.len().to_string());
    for (index, entry) in filters.iter().enumerate() {
        status.env(format!("GIT_CONFIG_KEY_{index}"), entry[1]);
        status.env(format!("GIT_CONFIG_VALUE_{index}"), "");
    }
    status.args(["status", "--short", "--branch", "--no-renames", "--ignore-submodules=all"]);
    output(status).await
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]);
    git.args(["-c", "color.status=false", "-c", "protocol.allow=never"]);
    // A partial clone would fetch what it lacks, with the repository's own ssh command.
    git.env("GIT_NO_LAZY_FETCH", "1");
    for variable in KEY_VARIABLES {
        git.env_remove(variable);
    }
    git.current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    git
}

async fn output(mut command: Command) -> Option<String> {
    let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
