//! Every port in memory, for tests on a paused clock.

mod editor;
mod files;
mod language;
mod no_mcp;
mod no_web;
mod run;
mod settings;
mod shell;
mod store;

use std::collections::{BTreeMap, VecDeque};
use std::future::pending;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tandem_agent::conversation::Record;
use tandem_agent::ports::configuration::*;
use tandem_agent::ports::hooks::*;
use tandem_agent::ports::language::*;
use tandem_agent::ports::tracker::{Tracked, Tracker};
use tandem_agent::ports::*;
use tandem_agent::workspace::{Habits, Snapshot, TextChange};
use tandem_agent::*;
use tandem_model::*;
use tandem_policy::{Confinement, Rank, Screen, Surroundings};
use tandem_text::{ChangeSet, Unit};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

pub use editor::EditorHabit;
pub use run::Run;

pub const READ_TIME: Duration = Duration::from_secs(1);

/// A reply's calls, and how long it streams on after them.
pub type Step = Result<(Vec<(&'static str, Value)>, Duration), ErrorKind>;

#[derive(Default)]
pub struct World {
    pub script: Mutex<VecDeque<Step>>,
    pub files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    pub habit: Mutex<Option<EditorHabit>>,
    /// The history of the last request.
    pub sent: Mutex<Vec<Message>>,
    /// The use of a port that panics, once.
    pub bug: Mutex<Option<&'static str>>,
    pub is_log_full: AtomicBool,
    pub calls: Mutex<Vec<&'static str>>,
    agent: OnceLock<Weak<Agent>>,
    me: Weak<Self>,
    midnight: OnceLock<Instant>,
}

impl World {
    fn enter(&self, port: &'static str) {
        lock(&self.calls).push(port);
        assert!(lock(&self.bug).take_if(|bug| *bug == port).is_none(), "a bug in {port}");
    }
}

#[async_trait]
impl Model for World {
    fn name(&self) -> &str {
        "test/model"
    }

    fn profile(&self) -> &Profile {
        &Profile::CAUTIOUS
    }

    async fn reply(
        &self,
        request: Request<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<Reply, ModelError> {
        self.enter("reply");
        *lock(&self.sent) = request.messages.to_vec();
        let step = lock(&self.script).pop_front().unwrap_or(Ok((Vec::new(), Duration::ZERO)));
        let (calls, rest) = step.map_err(|kind| ModelError::new(kind, "It failed."))?;
        let mut blocks = vec![Block::Text { text: "Well.".to_owned() }];
        for (name, arguments) in calls {
            let call = ToolCall {
                name: name.into(),
                arguments: arguments.to_string(),
                ..ToolCall::default()
            };
            on_delta(Delta::Call(call.clone()));
            blocks.push(Block::Call(call));
        }
        sleep(rest).await;
        Ok(Reply { blocks, ..Reply::default() })
    }
}

#[async_trait]
impl Machine for World {
    async fn offers(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn model(&self, _: Option<&str>) -> Result<Arc<dyn Model>, String> {
        Ok(self.me.upgrade().unwrap())
    }

    fn models(&self) -> Vec<String> {
        Vec::new()
    }

    fn home(&self) -> PathBuf {
        "/home".into()
    }

    fn now_ms(&self) -> u64 {
        0
    }

    fn platform(&self) -> String {
        "test".to_owned()
    }

    /// Midnight, when it is first asked.
    fn now(&self) -> jiff::ZonedDateTime {
        let passed = self.midnight.get_or_init(Instant::now).elapsed();
        jiff::Timestamp::UNIX_EPOCH
            .to_zoned_datetime(jiff::tz::TimeZone::UTC)
            .saturating_add(passed)
    }

    async fn git(&self, _: &Path, _: &[&str]) -> Result<Vec<u8>, String> {
        Err("there is no git".to_owned())
    }

    async fn git_snapshot(&self, _: &Path) -> Option<String> {
        None
    }
}
