//! Running the model's commands.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use async_trait::async_trait;
use tandem_policy::Confinement;

pub trait Shell: Send + Sync {
    /// Output that is too long for the model is kept in the file `overflow`.
    fn start(
        &self,
        command: &str,
        folder: &Path,
        confinement: Option<&Confinement>,
        overflow: PathBuf,
    ) -> io::Result<Arc<dyn Job>>;
}

/// A running command. Dropping it ends the command and its process group.
#[async_trait]
pub trait Job: Send + Sync {
    async fn wait(&self) -> Exit;

    fn exit(&self) -> Option<Exit>;

    /// Ends the process group, and returns once the command is gone.
    async fn stop(&self);

    /// The output since the last call: all of it, or its start and end with the file's path.
    fn take_output(&self) -> String;

    /// Waits until there may be new output.
    async fn output_grows(&self);

    /// The output not yet shown to the person. A flood is thinned out.
    fn take_live_output(&self) -> String;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exit {
    pub status: ExitStatus,
    /// The shell's working directory at its end.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Code(i32),
    Signal(i32),
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
        }
    }
}
