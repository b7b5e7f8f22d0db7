use std::io;

use async_trait::async_trait;
use serde_json::json;
use tandem_agent::Reason;
use tandem_agent::ports::remote::{Launch, Link, News, Question, Remotes};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::world::Run;
use crate::{call, seconds};

/// Commands that never end their turn. Each is named for what it does instead.
pub struct Silent;

struct Endless {
    command: String,
    is_open: bool,
    /// Keeps its questions from being withdrawn.
    answers: Vec<oneshot::Receiver<usize>>,
}

impl Remotes for Silent {
    fn start(&self, Launch { command, .. }: Launch) -> io::Result<Box<dyn Link>> {
        Ok(Box::new(Endless { command, is_open: false, answers: Vec::new() }))
    }
}

#[async_trait]
impl Link for Endless {
    fn prompt(&self, _: String) {
        assert!(self.is_open);
    }

    fn cancel(&self) {}

    async fn next(&mut self) -> News {
        match (self.command.as_str(), self.is_open) {
            ("connect", _) | ("hang", true) => std::future::pending().await,
            (_, false) => {
                self.is_open = true;
                News::Opened { session: "one".to_owned() }
            }
            ("talk", _) => News::Text("Words. ".repeat(10_000)),
            ("call", _) => {
                News::CallStarted { id: "one".into(), name: "Read".into(), title: "a".into() }
            }
            _ => {
                let ((answer, answered), (title, detail)) =
                    (oneshot::channel(), Default::default());
                self.answers.push(answered);
                News::Asks(Question { title, detail, choices: vec!["Yes".to_owned()], answer })
            }
        }
    }

    async fn close(self: Box<Self>) -> String {
        "Connecting".to_owned()
    }
}

fn delegating(command: &str) -> Run {
    let run = Run::new([call("Agent", json!({"subagent_type": "far", "prompt": "Go."}))]);
    let far = json!({"description": "Far", "command": command});
    run.agent.define_agents([("far".to_owned(), far)].into_iter().collect()).unwrap();
    run
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_hangs_at_its_start_fails_after_thirty_seconds() {
    let mut run = delegating("connect");
    assert_eq!(run.turn().await, (Reason::Done, seconds(30)));
    let cause = "opened no session in 30 s.\nThe end of its standard error:\nConnecting";
    assert!(run.told().contains(cause), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_hangs_at_its_work_fails_after_an_hour() {
    let (mut run, started) = (delegating("hang"), Instant::now());
    assert_eq!(run.turn().await, (Reason::Done, seconds(120)));
    assert_eq!((run.next_ending().await, started.elapsed()), (Reason::Done, seconds(3600)));
    assert!(run.told().contains("`hang` said nothing for 60 minutes."), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_never_stops_talking_calling_or_asking_fails() {
    for (command, excess) in
        [("talk", "8 MiB of text"), ("call", "10000 calls"), ("ask", "100 questions at once")]
    {
        let mut run = delegating(command);
        assert_eq!(run.turn().await.0, Reason::Done);
        let told = run.told();
        assert!(told.contains(&format!("`{command}` sent over {excess}")), "{told:.2000}");
    }
}
