//! Asks git about the project, without running any program that the repository names.

mod config;
mod repository;
mod snapshot;

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tandem_model::key_variables;

use crate::briefly::output_within;
pub use repository::{Repository, with_submodules};
pub use snapshot::{EarlySnapshot, snapshot};

/// A command waits for this, and is put to the person if it runs out.
const ASK_PATIENCE: Duration = Duration::from_secs(5);
/// Enough to read every file of a large repository. Git can wait for ever, on a pipe for one.
const PIPE_PATIENCE: Duration = Duration::from_secs(60);
const CHECKOUT_PATIENCE: Duration = Duration::from_secs(600);

pub fn is_in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|folder| folder.join(".git").exists())
}

/// For subcommands that read or write working files, which runs content filters.
async fn without_own_filters(folder: &Path, limit: Duration) -> Option<Command> {
    // Most repositories plainly name none, which saves asking git.
    let may_name_one = |(key, _): &(String, String)| {
        ["filter", "include", "unreadable"].iter().any(|start| key.starts_with(start))
    };
    let repositories = Repository::around(&crate::resolve(folder, folder).ok()?);
    if !repositories.iter().any(|repository| repository.config().values.iter().any(may_name_one)) {
        return Some(git(folder));
    }
    let mut list = git(folder);
    list.args(["config", "--list", "--name-only", "--show-scope", "--null"]);
    let list = output_in(list, limit).await.ok()?;
    let list = String::from_utf8_lossy(&list);
    let words: Vec<_> = list.split('\0').collect();
    let filters: Vec<_> = (words.chunks_exact(2))
        .filter(|entry| !matches!(entry[0], "system" | "global") && entry[1].starts_with("filter."))
        .collect();
    let mut command = git(folder);
    command.env("GIT_CONFIG_COUNT", filters.len().to_string());
    for (index, entry) in filters.iter().enumerate() {
        command.env(format!("GIT_CONFIG_KEY_{index}"), entry[1]);
        command.env(format!("GIT_CONFIG_VALUE_{index}"), "");
    }
    Some(command)
}

/// Without the repository's hooks, and unless it `is_trusted` without its filters.
pub async fn run(folder: &Path, arguments: &[&str], is_trusted: bool) -> Result<Vec<u8>, String> {
    let command = if is_trusted {
        Some(git(folder))
    } else {
        without_own_filters(folder, PIPE_PATIENCE).await
    };
    let mut command = command.ok_or("git cannot read its configuration")?;
    command.args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
    output_in(command, CHECKOUT_PATIENCE).await
}

/// Feeds `input` to git while `read` takes all its output. Blocks. Only for subcommands that read
/// no working file, since those would run filters.
pub fn pipe<T>(
    folder: &Path,
    arguments: &[&str],
    input: &[u8],
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> io::Result<T> {
    let mut command = git(folder);
    command.arg("--no-replace-objects").args(arguments).env("GIT_FLUSH", "0");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let (mut stdin, stdout) =
        child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (finished, wait) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        let status = scope.spawn(move || {
            if wait.recv_timeout(PIPE_PATIENCE).is_err() {
                let _ = child.kill();
            }
            child.wait()
        });
        // Dropped unused, after an error or a panic, this ends git.
        let finished = finished;
        let mut output = BufReader::with_capacity(64 << 10, stdout);
        let value = read(&mut output)?;
        io::copy(&mut output, &mut io::sink())?;
        let _ = finished.send(());
        match status.join() {
            Ok(Ok(status)) if status.success() => Ok(value),
            _ => Err(io::Error::other(format!("`git {}` failed", arguments.join(" ")))),
        }
    })
}

/// Blocks. The caller makes sure that the repository names no program that must not run.
pub fn ask(folder: &Path, arguments: &[String]) -> Option<String> {
    let mut command = git(folder);
    command.args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
    let output = output_within(command, ASK_PATIENCE).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]);
    git.args(["-c", "color.status=false", "-c", "protocol.allow=never"]);
    // A partial clone would fetch what it lacks, with the repository's own ssh command.
    git.env("GIT_NO_LAZY_FETCH", "1");
    for variable in key_variables() {
        git.env_remove(variable);
    }
    git.current_dir(folder).stdin(Stdio::null());
    git
}

async fn output_in(command: Command, limit: Duration) -> Result<Vec<u8>, String> {
    let mut command = tokio::process::Command::from(command);
    let output = tokio::time::timeout(limit, command.kill_on_drop(true).output()).await;
    let output =
        output.map_err(|_| "git took too long")?.map_err(|error| format!("git: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}
