//! A server that is a child process.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::DropGuard;

use crate::Shared;
use crate::failure::Failure;

const KEPT_BYTES: usize = 800;
/// Standard error may close a moment after standard output.
const LAST_WORDS_WAIT: Duration = Duration::from_millis(100);

/// The end of a program's standard error, which usually says why it stopped.
#[derive(Clone, Default)]
pub struct LastWords(Option<watch::Receiver<Vec<u8>>>);

pub(crate) fn start(
    program: &str,
    arguments: &[String],
    variables: &BTreeMap<String, String>,
    shared: &Shared,
) -> Result<((ChildStdout, ChildStdin), LastWords, DropGuard), Failure> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&shared.root);
    command.env("TANDEM_PROJECT_DIR", &shared.root).env("CLAUDE_PROJECT_DIR", &shared.root);
    let started = shared.processes.start_service_with(command, variables);
    let (input, output, errors, guard) = started.map_err(|error| {
        let advice = if program.contains(' ') { ". Its arguments belong in args" } else { "" };
        Failure::Refused(format!("cannot start {program}: {error}{advice}"))
    })?;
    Ok(((output, input), LastWords::of(errors), guard))
}

impl LastWords {
    fn of(mut errors: ChildStderr) -> Self {
        let (kept, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut chunk = vec![0; 4096];
            while let Ok(length @ 1..) = errors.read(&mut chunk).await {
                kept.send_modify(|kept| {
                    kept.extend(&chunk[..length]);
                    if let Some(excess @ 1..) = kept.len().checked_sub(KEPT_BYTES) {
                        // Half of a key would not be known for one.
                        let gap = kept[excess..].iter().position(u8::is_ascii_whitespace);
                        kept.drain(..excess + gap.unwrap_or(0));
                    }
                });
            }
        });
        Self(Some(receiver))
    }

    /// Waits until the program has closed the stream.
    pub async fn said(&self) {
        if let Some(mut kept) = self.0.clone() {
            while kept.changed().await.is_ok() {}
        }
    }

    pub async fn explain(&self, failure: Failure) -> Failure {
        let (Failure::Lost(cause), Some(kept)) = (&failure, &self.0) else { return failure };
        let _ = timeout(LAST_WORDS_WAIT, self.said()).await;
        match String::from_utf8_lossy(&kept.borrow()).trim() {
            "" => failure,
            words => Failure::Lost(format!("{cause}. Its last output:\n{words}")),
        }
    }
}
