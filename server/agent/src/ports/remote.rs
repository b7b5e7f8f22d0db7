//! Agents that are other programs, perhaps on other machines. The ACP front end makes this real.
//!
//! Whatever comes from one is outside text.

use std::io;
use std::path::PathBuf;

use async_trait::async_trait;
use tokio::sync::oneshot;

use crate::Ending;

pub trait Remotes: Send + Sync {
    /// Without the providers' keys. Its first news of note is `Opened` or `Lost`.
    fn start(&self, launch: Launch) -> io::Result<Box<dyn Link>>;
}

pub struct Launch {
    /// A line for the shell.
    pub command: String,
    pub starts_in: PathBuf,
    /// On its own side.
    pub works_in: PathBuf,
    /// To go on with, if it can.
    pub session: Option<String>,
}

/// Dropping it ends the program.
#[async_trait]
pub trait Link: Send {
    /// Only after `Opened`, and one at a time. `Ended` answers it.
    fn prompt(&self, text: String);

    fn cancel(&self);

    /// Dropping the future loses nothing.
    async fn next(&mut self) -> News;

    /// Gives the program a moment to end by itself, and returns the end of its standard error.
    async fn close(self: Box<Self>) -> String;
}

pub enum News {
    Opened {
        session: String,
    },
    Text(String),
    CallStarted {
        id: String,
        name: String,
        title: String,
    },
    CallEnded {
        id: String,
        ok: bool,
        output: String,
    },
    /// In dollars, for the whole session so far.
    Cost(f64),
    Asks(Question),
    Ended(Ending),
    /// What it did, such as "closed the connection".
    Lost(String),
}

pub struct Question {
    pub title: String,
    pub detail: String,
    /// The ways to allow it, the narrowest first.
    pub choices: Vec<String>,
    /// Takes the index of a choice. Dropping it denies, and it closes if the question is withdrawn.
    pub answer: oneshot::Sender<usize>,
}
