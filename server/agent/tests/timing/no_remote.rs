use std::io;

use async_trait::async_trait;
use serde_json::json;
use tandem_agent::Reason;
use tandem_agent::ports::remote::{Launch, Link, News, Remotes};

use crate::world::Run;
use crate::{call, seconds};

/// A command that never answers.
pub struct Silent;

impl Remotes for Silent {
    fn start(&self, _: Launch) -> io::Result<Box<dyn Link>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl Link for Silent {
    fn prompt(&self, _: String) {
        unreachable!("it opens no session")
    }

    fn cancel(&self) {}

    async fn next(&mut self) -> News {
        std::future::pending().await
    }

    async fn close(self: Box<Self>) -> String {
        "Connecting".to_owned()
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_hangs_at_its_start_fails_after_thirty_seconds() {
    let mut run = Run::new([call("Agent", json!({"subagent_type": "far", "prompt": "Go."}))]);
    let far = json!({"description": "Far", "command": "ssh far tandem acp"});
    run.agent.define_agents([("far".to_owned(), far)].into_iter().collect()).unwrap();
    assert_eq!(run.turn().await, (Reason::Done, seconds(30)));
    let cause = "opened no session in 30 s.\nThe end of its standard error:\nConnecting";
    assert!(run.told().contains(cause), "{}", run.told());
}
