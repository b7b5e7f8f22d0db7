//! Runs one process of a server until it fails.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tandem_agent::lock;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, timeout};

use super::connection::{self, Connection, Failure};
use super::launch::Launcher;
use super::server::{Server, Session, State};
use super::{handshake, pull};
use crate::one_line;
use crate::protocol::{list, path};

const FLOOD_TIME: Duration = Duration::from_secs(10);
const FLOOD_MESSAGES: u32 = 30_000;
const KEPT_ERROR_BYTES: usize = 1024;
/// For a dying server's last words.
const DRAIN_TIME: Duration = Duration::from_millis(200);

struct Process<'a> {
    server: &'a Server,
    launcher: &'a Launcher,
    connection: Arc<Connection>,
    wrote: Notify,
    heard: Notify,
    last_errors: Mutex<Vec<u8>>,
}

/// Says what went wrong, in words that follow the server's name. Dropping it kills the process.
pub async fn run(server: &Server, launcher: &Launcher) -> String {
    let (input, output, errors, _guard) = match launcher.start(&server.entry.config.command) {
        Ok(service) => service,
        Err(error) => return format!("could not be started: {error}"),
    };
    let (connection, frames) = Connection::new();
    let (wrote, heard, last_errors) = Default::default();
    let process =
        Process { server, launcher, connection: connection.into(), wrote, heard, last_errors };
    let work = async {
        tokio::select! {
            failure = process.read(output) => failure,
            failure = process.converse() => Some(failure),
            failure = process.watch() => Some(failure),
            () = process.write(input, frames) => None,
        }
    };
    let (mut work, mut drain) = (Box::pin(work), Box::pin(process.drain(errors)));
    let failure = tokio::select! {
        () = &mut drain => work.await,
        failure = &mut work => {
            let _ = timeout(DRAIN_TIME, drain).await;
            failure
        }
    };
    failure.unwrap_or_else(|| process.last_words())
}

impl Process<'_> {
    async fn converse(&self) -> String {
        let (entry, limit) = (&self.server.entry, self.launcher.time_limit * 2);
        let params = handshake::initialize(entry, &self.launcher.root);
        let about = match timeout(limit, self.connection.request("initialize", &params)).await {
            Ok(Ok(about)) => about,
            Ok(Err(Failure::Refused(reason))) => return format!("failed to start: {reason}"),
            Ok(Err(_)) => return "failed to start".into(),
            Err(_) => return "stopped answering as it started".into(),
        };
        self.connection.notify("initialized", json!({}));
        let settings = entry.config.settings.as_object().cloned().unwrap_or_default();
        self.connection.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
        let session = Session { connection: self.connection.clone(), about: about.into() };
        self.server.update(|state| {
            state.reports.are_pulled |= pull::is_offered(&session);
            // It finds nothing wrong with any file until it has read the project.
            state.reports.is_loading = session.is("rust-analyzer");
            state.documents.open_all(&mut session.listener(&mut state.reports));
            state.session = Some(session.clone());
        });
        loop {
            pull::next(self.server, &session, self.launcher.time_limit).await;
        }
    }

    /// `None` if the output just ends.
    async fn read(&self, output: ChildStdout) -> Option<String> {
        let mut output = BufReader::new(output);
        let (mut since, mut count) = (Instant::now(), 0);
        loop {
            match connection::read(&mut output).await {
                Ok(message) => self.receive(message?),
                Err(failure) => return Some(failure.into()),
            }
            self.heard.notify_waiters();
            if since.elapsed() > FLOOD_TIME {
                (since, count) = (Instant::now(), 0);
            }
            count += 1;
            if count > FLOOD_MESSAGES {
                return Some("sent a flood of messages".into());
            }
        }
    }

    fn receive(&self, message: Value) {
        let Some(method) = message["method"].as_str() else {
            return self.connection.deliver(message);
        };
        if !message["id"].is_null() {
            self.connection.send(handshake::respond(
                &message,
                &self.server.entry,
                &self.launcher.root,
            ));
        }
        self.server.update(|state| take_note(state, method, &message["params"]));
    }

    async fn write(&self, mut input: ChildStdin, mut frames: mpsc::UnboundedReceiver<String>) {
        while let Some(frame) = frames.recv().await {
            self.wrote.notify_waiters();
            if input.write_all(frame.as_bytes()).await.is_err() {
                return;
            }
        }
    }

    /// A server may have nothing to say about a change, but it must answer a request, even one
    /// that it does not know.
    async fn watch(&self) -> String {
        let limit = self.launcher.time_limit;
        loop {
            self.wrote.notified().await;
            tokio::time::sleep(limit).await;
            let (heard, params) = (self.heard.notified(), json!({}));
            let signs_of_life = async {
                tokio::select! {
                    () = heard => {}
                    _ = self.connection.request("$/tandem/ping", &params) => {}
                }
            };
            if timeout(limit, signs_of_life).await.is_err() {
                return "stopped answering".into();
            }
        }
    }

    async fn drain(&self, mut errors: ChildStderr) {
        let mut buffer = vec![0; 8 << 10];
        while let Ok(length @ 1..) = errors.read(&mut buffer).await {
            let mut kept = lock(&self.last_errors);
            kept.extend(&buffer[..length]);
            let excess = kept.len().saturating_sub(KEPT_ERROR_BYTES);
            kept.drain(..excess);
        }
    }

    fn last_words(&self) -> String {
        let had_started = self.server.update(|state| state.session.is_some());
        let what = if had_started { "exited" } else { "failed to start" };
        let errors = String::from_utf8_lossy(&lock(&self.last_errors)).into_owned();
        let lines = || errors.lines().filter(|line| !line.trim().is_empty());
        let telling = lines().rfind(|line| line.to_lowercase().contains("error"));
        match telling.or_else(|| lines().next_back()) {
            Some(line) => format!("{what}: {}", one_line(line, 200)),
            None => what.to_owned(),
        }
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        self.connection.close();
    }
}

fn take_note(State { reports, .. }: &mut State, method: &str, params: &Value) {
    match (method, params["uri"].as_str().and_then(path)) {
        ("textDocument/publishDiagnostics", Some(path)) => {
            reports.pushed(
                &path,
                params["version"].as_u64(),
                list(&params["diagnostics"]).to_vec(),
            );
        }
        ("textDocument/clangd.fileStatus", Some(path)) => {
            reports.set_busy(&path, params["state"] != "idle");
        }
        ("experimental/serverStatus", _) => {
            reports.is_loading = params["quiescent"] == false;
            reports.unsettle();
        }
        ("workspace/diagnostic/refresh", _) => reports.unsettle(),
        ("client/registerCapability", _) => {
            let mut registrations = list(&params["registrations"]).iter();
            reports.are_pulled |= registrations.any(|new| new["method"] == pull::METHOD);
        }
        _ => {}
    }
}
