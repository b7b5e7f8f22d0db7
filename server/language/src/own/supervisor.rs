//! Runs one process of a server until it fails.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tandem_host::pipes::{FloodGauge, LastWords};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;

use super::connection::{self, Connection, Failure};
use super::launch::Launcher;
use super::server::{Server, Session, State};
use super::{handshake, pull};
use crate::one_line;
use crate::protocol::{list, path};

const FLOOD_TIME: Duration = Duration::from_secs(10);
const FLOOD_MESSAGES: usize = 30_000;

struct Process<'a> {
    server: &'a Server,
    launcher: &'a Launcher,
    connection: Arc<Connection>,
    wrote: Notify,
    heard: Notify,
}

/// Says what went wrong, in words that follow the server's name. Dropping it kills the process.
pub async fn run(server: &Server, launcher: &Launcher) -> String {
    let started = launcher.start(&server.entry.config.command, &server.root);
    let (input, output, errors, _guard) = match started {
        Ok(service) => service,
        Err(error) => return format!("could not be started: {error}"),
    };
    let (connection, frames) = Connection::new();
    let (last_words, (wrote, heard)) = (LastWords::of(errors), Default::default());
    let process = Process { server, launcher, connection: connection.into(), wrote, heard };
    let failure = tokio::select! {
        failure = process.read(output) => failure,
        failure = process.converse() => Some(failure),
        failure = process.watch() => Some(failure),
        failure = process.write(input, frames) => failure,
    };
    match failure {
        Some(failure) => failure,
        None => process.explain_exit(&last_words.text().await),
    }
}

impl Process<'_> {
    async fn converse(&self) -> String {
        let (entry, limit) = (&self.server.entry, self.launcher.time_limit * 2);
        let params = handshake::initialize(entry, &self.server.root);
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
        let mut gauge = FloodGauge::new(FLOOD_MESSAGES, FLOOD_TIME);
        loop {
            match connection::read(&mut output).await {
                Ok(message) => self.receive(message?),
                Err(failure) => return Some(failure.into()),
            }
            self.heard.notify_waiters();
            if let Err(flood) = gauge.add(1) {
                return Some(flood);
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
                &self.server.root,
            ));
        }
        self.server.update(|state| take_note(state, method, &message["params"]));
    }

    /// `None` if the input is closed. Frames pile up for a server that talks on and reads nothing.
    async fn write(
        &self,
        mut input: ChildStdin,
        mut frames: mpsc::UnboundedReceiver<String>,
    ) -> Option<String> {
        loop {
            let frame = frames.recv().await?;
            self.wrote.notify_waiters();
            match timeout(self.launcher.time_limit * 4, input.write_all(frame.as_bytes())).await {
                Ok(written) => written.ok()?,
                Err(_) => return Some("stopped reading its input".into()),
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

    fn explain_exit(&self, errors: &str) -> String {
        let had_started = self.server.update(|state| state.session.is_some());
        let what = if had_started { "exited" } else { "failed to start" };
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
