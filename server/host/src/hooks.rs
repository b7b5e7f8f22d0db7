//! Runs the programs and requests that hooks name.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Url, redirect};
use tandem_agent::lock;
use tandem_agent::ports::hooks::{Finished, HookRunner, Post, Program};
use tandem_model::{key_variables, read_past, root_cause};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::settings::SettingsFiles;
use crate::shell::{AWAIT_GO, GO};
use crate::{Processes, platform};

/// What is kept of each stream.
const LARGEST_OUTPUT: usize = 1 << 20;
/// A program that prints this much to one stream is ended.
const FLOOD_BYTES: usize = 256 << 20;
/// How long to wait for output after the program has exited, if a child still holds the pipe.
const DRAIN_TIME: Duration = Duration::from_millis(150);

pub struct RealHooks {
    pub processes: Arc<Processes>,
    pub settings: Arc<SettingsFiles>,
}

#[async_trait]
impl HookRunner for RealHooks {
    async fn run(&self, program: Program<'_>) -> io::Result<Finished> {
        let Program { command, arguments, folder, variables, input } = program;
        let fill = |text: &str| {
            let each = |text: String, (name, value): &(&str, String)| {
                text.replace(&format!("${{{name}}}"), value)
            };
            variables.iter().fold(text.to_owned(), each)
        };
        let (words, input) = match arguments {
            Some(arguments) => {
                (arguments.iter().map(|word| fill(word)).collect(), input.to_owned())
            }
            None => (vec!["-c".to_owned(), [AWAIT_GO, command].concat()], [GO, input].concat()),
        };
        let mut process = match arguments {
            Some(_) => Command::new(fill(command)),
            None => Command::new(platform::bash()?),
        };
        process
            .envs(&self.settings.current().env)
            .args(words)
            .current_dir(folder)
            .envs(variables.iter().cloned());
        let (mut stdin, stdout, stderr, exit) = self.processes.start_task(process)?;

        let feed = async move { stdin.write_all(input.as_bytes()).await };
        let _feeding = AbortOnDropHandle::new(tokio::spawn(feed));
        let streams = [(); 2].map(|()| Arc::new(Mutex::new(Vec::new())));
        let (flood, mut flooded) = watch::channel(());
        // These go on for what the program leaves running, which a closed pipe would kill.
        let stdout = tokio::spawn(capture(stdout, streams[0].clone(), flood.clone()));
        let stderr = tokio::spawn(capture(stderr, streams[1].clone(), flood));
        let status = tokio::select! {
            status = exit => status.map_err(io::Error::other)??,
            Ok(()) = flooded.changed() => {
                return Err(io::Error::other(format!("it printed over {} MiB", FLOOD_BYTES >> 20)));
            }
        };
        let _ = timeout(DRAIN_TIME, async { tokio::join!(stdout, stderr) }).await;
        let [stdout, stderr] =
            streams.map(|bytes| String::from_utf8_lossy(&lock(&bytes)).into_owned());
        Ok(Finished { code: status.code(), stdout, stderr })
    }

    async fn post(&self, post: Post<'_>) -> io::Result<String> {
        let url = Url::parse(post.url).map_err(io::Error::other)?;
        let mut client = Client::builder().redirect(redirect::Policy::none());
        if url.scheme() == "http" {
            // Loading the system's certificates is slow.
            client = client.tls_certs_only([]);
        }
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        let lookup = |name: &str| {
            let is_allowed = post.allowed_variables.iter().any(|allowed| allowed == name);
            std::env::var(name)
                .ok()
                .filter(|_| is_allowed && !key_variables().iter().any(|key| key == name))
        };
        let mut request = client.build().map_err(plain)?.post(url).body(post.json.to_owned());
        if !post.headers.keys().any(|name| name.eq_ignore_ascii_case(CONTENT_TYPE.as_str())) {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        for (name, value) in post.headers {
            request = request.header(name, expand(value, lookup));
        }
        let mut response = request.send().await.map_err(plain)?;
        if !response.status().is_success() {
            return Err(io::Error::other(format!("the server answered {}", response.status())));
        }
        let mut body = Vec::new();
        read_past(&mut response, LARGEST_OUTPUT, &mut body).await.map_err(plain)?;
        body.truncate(LARGEST_OUTPUT);
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}

async fn capture(
    mut pipe: impl AsyncRead + Unpin,
    kept: Arc<Mutex<Vec<u8>>>,
    flood: watch::Sender<()>,
) {
    let (mut buffer, mut size) = (Vec::with_capacity(64 * 1024), 0);
    while let Ok(length @ 1..) = pipe.read_buf(&mut buffer).await {
        size += length;
        if size > FLOOD_BYTES {
            flood.send_replace(());
            // A closed pipe would end it as if by itself, and its children would stay.
            return flood.closed().await;
        }
        let mut kept = lock(&kept);
        buffer.truncate(LARGEST_OUTPUT - kept.len());
        kept.append(&mut buffer);
    }
}

/// Fills in `$NAME` and `${NAME}`.
fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
        let braced = part.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        match braced.unwrap_or(part.split_at(end)) {
            ("", _) => expanded.extend(["$", part]),
            (name, rest) => expanded.extend([&lookup(name).unwrap_or_default(), rest]),
        }
    }
    expanded
}

fn plain(error: reqwest::Error) -> io::Error {
    io::Error::other(root_cause(&error.without_url()))
}
