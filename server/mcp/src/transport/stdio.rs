//! A server that is a child process.

use std::collections::BTreeMap;

use tandem_host::pipes::{LastWords, until_flood};
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, Command};
use tokio_util::sync::DropGuard;

use super::Watchdog;
use crate::Shared;
use crate::failure::Failure;

pub(crate) fn start(
    program: &str,
    arguments: &[String],
    variables: &BTreeMap<String, String>,
    shared: &Shared,
    watchdog: &mut Watchdog,
) -> Result<((impl AsyncRead + Send + Unpin + use<>, ChildStdin), DropGuard), Failure> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&shared.root);
    command.env("TANDEM_PROJECT_DIR", &shared.root).env("CLAUDE_PROJECT_DIR", &shared.root);
    let started = shared.processes.start_service_with(command, variables);
    let (input, output, errors, guard) = started.map_err(|error| {
        let advice = if program.contains(' ') { ". Its arguments belong in args" } else { "" };
        Failure::Refused(format!("cannot start {program}: {error}{advice}"))
    })?;
    watchdog.last_words = LastWords::of(errors);
    let watchdog = watchdog.clone();
    let output = until_flood(output, move |offence| watchdog.cut_off(offence));
    Ok(((output, input), guard))
}
