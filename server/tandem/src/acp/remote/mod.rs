//! The other direction: Tandem as the client of a command that speaks ACP.
//!
//! This module owns the process. [`session`] talks to it, and [`listener`] makes news of its words.

mod listener;
mod session;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::Lines;
use async_trait::async_trait;
use futures::Sink;
use tandem_agent::ports::remote::{Launch, Link, News, Remotes};
use tandem_host::Processes;
use tandem_host::pipes::{LastWords, until_flood};
use tandem_text::first_line;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;

use listener::Listener;
use session::{CLOSED, Order};

/// Between closing its input, which is all that reaches another machine, and ending it.
const EXIT_WAIT: Duration = Duration::from_secs(1);

pub struct Commands(pub Arc<Processes>);

struct Child {
    orders: UnboundedSender<Order>,
    news: UnboundedReceiver<News>,
    errors: JoinHandle<String>,
}

impl Remotes for Commands {
    fn start(&self, launch: Launch) -> io::Result<Box<dyn Link>> {
        let mut bash = Command::new(tandem_host::platform::bash()?);
        bash.args(["-c", &launch.command]).current_dir(&launch.starts_in);
        let (stdin, stdout, stderr, guard) = self.0.start_service(bash)?;
        let ((orders, inbox), (listener, news)) = (unbounded_channel(), Listener::new());
        let errors = tokio::spawn(async move {
            let (_guard, last_words) = (guard, LastWords::of(stderr));
            let (sender, mut messages) = mpsc::channel(1);
            let messages = futures::stream::poll_fn(move |context| messages.poll_recv(context));
            let talk = async {
                let lines = Lines::new(writer(stdin), messages);
                tokio::select! {
                    () = session::run(lines, launch, inbox, &listener) => {}
                    () = listener.is_unheard() => {}
                }
                let _ = tokio::time::timeout(EXIT_WAIT, last_words.said()).await;
                last_words.text().await
            };
            tokio::select! {
                errors = talk => errors,
                never = read(stdout, sender, &listener) => match never {},
            }
        });
        Ok(Box::new(Child { orders, news, errors }))
    }
}

#[async_trait]
impl Link for Child {
    fn prompt(&self, text: String) {
        let _ = self.orders.send(Order::Prompt(text));
    }

    fn cancel(&self) {
        let _ = self.orders.send(Order::Cancel);
    }

    async fn next(&mut self) -> News {
        self.news.recv().await.unwrap_or(News::Lost(CLOSED.to_owned()))
    }

    async fn close(mut self: Box<Self>) -> String {
        self.news.close();
        self.errors.await.unwrap_or_default()
    }
}

fn writer(stdin: ChildStdin) -> impl Sink<String, Error = io::Error> {
    futures::sink::unfold(stdin, |mut stdin, line: String| async move {
        stdin.write_all((line + "\n").as_bytes()).await.map(|()| stdin)
    })
}

/// Passes lines on until one is no message. The pipe stays open, or its last lines would kill it.
async fn read(
    stdout: ChildStdout,
    messages: mpsc::Sender<io::Result<String>>,
    listener: &Listener,
) -> Infallible {
    let flooded = listener.clone();
    let mut lines = until_flood(stdout, move |how| flooded.blame(how)).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(line.trim_ascii());
        if line.starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok() {
            let _ = messages.send(Ok(line.into_owned())).await;
        } else if !line.is_empty() {
            listener.blame(format!("printed what is not ACP: {}", first_line(&line, 200)));
            break;
        }
    }
    drop(messages);
    std::future::pending().await
}
