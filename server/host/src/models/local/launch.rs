//! Starts llama-server and waits until it answers.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tandem_model::{Config, ModelError, OnProgress, Server};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStderr, Command};
use tokio_util::sync::DropGuard;
use tokio_util::task::AbortOnDropHandle;

use super::weights::Weights;
use crate::Processes;
use crate::models::credentials::{Signer, Source};
use crate::models::variable;

const PROGRAM: &str = "llama-server";
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const LINES_KEPT: usize = 4;
/// As variables, which the person's own variables and arguments outrank and old versions ignore.
const DEFAULTS: [(&str, &str); 3] = [
    ("LLAMA_ARG_JINJA", "1"),
    // Requests that ran side by side would share one window.
    ("LLAMA_ARG_N_PARALLEL", "1"),
    // The server shrinks the window to fit in memory, by default to 4,096 tokens.
    ("LLAMA_ARG_FIT_CTX", "32768"),
];

pub struct Launch {
    weights: Weights,
    program: String,
    arguments: Vec<String>,
    processes: Arc<Processes>,
}

/// Dropping it ends the server.
pub struct Running {
    /// Ends with the server, and gives its last complaints.
    log: AbortOnDropHandle<String>,
    _guard: DropGuard,
}

impl Running {
    pub fn is_alive(&self) -> bool {
        !self.log.is_finished()
    }
}

pub fn is_installed(config: &Config) -> bool {
    !config.llama_server.is_empty() || which::which_global(PROGRAM).is_ok()
}

impl Launch {
    pub fn new(
        id: &str,
        root: &Path,
        config: &Config,
        processes: Arc<Processes>,
    ) -> Result<Self, String> {
        let mut words = config.llama_server.iter().cloned();
        let program = words.next().unwrap_or(PROGRAM.to_owned());
        Ok(Self {
            weights: Weights::named(id, root)?,
            program,
            arguments: words.collect(),
            processes,
        })
    }

    /// There is no time limit, since a download can take hours. Dropping the future ends the server.
    pub async fn start(
        &self,
        window: Option<u64>,
        on_progress: OnProgress<'_>,
    ) -> Result<(Running, Server), ModelError> {
        let (running, server) = self.spawn(window).map_err(|error| {
            ModelError::rejected(format!(
                "Cannot start {}: {error}. Install llama.cpp, or name the program in the setting \
                 llamaServer.",
                self.program
            ))
        })?;
        let mut shown = String::new();
        while running.is_alive() {
            let progress = self.weights.progress();
            if std::mem::replace(&mut shown, progress.clone()) != progress {
                on_progress(progress);
            }
            if server.call("/health", None).await.is_ok() {
                return Ok((running, server));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let complaints = running.log.await.unwrap_or_default();
        Err(ModelError::rejected(format!(
            "{} ended before it was ready.\n{complaints}",
            self.program
        )))
    }

    fn spawn(&self, window: Option<u64>) -> io::Result<(Running, Server)> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        // Keeps out other users and web pages. These hashers are keyed by the system's randomness.
        let key: String =
            (0..2).map(|n| format!("{:016x}", RandomState::new().hash_one(n))).collect();

        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(self.weights.arguments());
        command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
        command.args(window.iter().flat_map(|tokens| ["-c".to_owned(), tokens.to_string()]));
        command.envs(DEFAULTS.into_iter().filter(|(name, _)| variable(name).is_none()));
        // It loads libraries from its working directory, so that must not be the project.
        command.current_dir("/");
        let (_, mut output, errors, _guard) =
            self.processes.start_service_with(command, [("LLAMA_API_KEY", &key)])?;
        let log = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut sink = tokio::io::sink();
            tokio::join!(complaints(errors), tokio::io::copy(&mut output, &mut sink)).0
        }));

        let mut server =
            Server::new(format!("http://{address}").parse().map_err(io::Error::other)?);
        let source = Source::Key { origin: "the arguments in llamaServer".to_owned(), key };
        server.credentials =
            Some(Arc::new(Signer::new(source, "authorization", self.processes.clone())));
        server.is_own = true;
        Ok((Running { log, _guard }, server))
    }
}

/// Reads a log to its end. Its first errors name the cause. Without any, its last lines may.
async fn complaints(log: ChildStderr) -> String {
    let (mut errors, mut last) = (Vec::new(), VecDeque::new());
    let mut lines = BufReader::new(log).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line).trim().to_owned();
        tracing::debug!("{PROGRAM}: {line}");
        if errors.len() < LINES_KEPT && (line.contains(" E ") || line.contains("error")) {
            errors.push(line.split_once(" E ").map_or(&*line, |(_, error)| error).to_owned());
        }
        last.push_back(line);
        if last.len() > LINES_KEPT {
            last.pop_front();
        }
    }
    if errors.is_empty() { Vec::from(last) } else { errors }.join("\n")
}
