//! The tools. Each turns its arguments into an [`Action`], which declares its effects and does
//! nothing until the pipeline lets it.
//!
//! Doc comments on a tool's struct and fields are what the model reads.

mod ask;
mod bash;
mod edit;
mod glob;
mod grep;
pub mod page;
mod read;
mod registry;
mod task;
mod todo;
mod write;

use std::path::PathBuf;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tandem_policy::Effect;
use tandem_text::shorten;

use crate::turn::Turn;
use crate::workspace::{File, Proposal, Version, Workspace};
use page::Page;
pub use registry::{is_read_only, plan, specs, title, unknown_arguments};

/// An error is advice to the model.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// It changes nothing, so it may run early, beside others, and be thrown away.
    const READ_ONLY: bool = false;

    fn plan(self, cx: Context) -> impl Future<Output = Result<Action, String>> + Send;
}

pub struct Context {
    pub turn: Turn,
    pub call_id: String,
}

pub struct Action {
    pub effects: Vec<Effect>,
    pub work: Work,
}

pub enum Work {
    /// An error may quote the file, so it too waits for permission to read.
    Edit(Result<Box<Proposal>, String>),
    Run(BoxFuture<'static, Result<Outcome, String>>),
}

pub struct Outcome {
    /// For the model.
    pub content: String,
    pub ok: bool,
    /// One line for the person.
    pub summary: String,
    pub diff: Option<String>,
    /// What the model will have seen, once it gets this result.
    pub read: Option<(PathBuf, Version, Page)>,
}

impl Context {
    fn workspace(&self) -> &Workspace {
        &self.turn.services.workspace
    }

    fn resolve(&self, path: &str) -> Result<PathBuf, String> {
        self.workspace()
            .resolve(path)
            .map_err(|error| format!("Cannot use the path {path}: {error}."))
    }

    async fn read(&self, path: &std::path::Path) -> Result<File, String> {
        let file = self.workspace().read(path).await;
        file.map_err(|cause| format!("Cannot read {}: {cause}.", self.workspace().label(path)))
    }
}

impl Action {
    fn run(
        effects: impl IntoIterator<Item = Effect>,
        work: impl Future<Output = Result<Outcome, String>> + Send + 'static,
    ) -> Self {
        Self { effects: effects.into_iter().collect(), work: Work::Run(Box::pin(work)) }
    }

    fn edit(cx: &Context, path: PathBuf, proposal: Result<Proposal, String>) -> Self {
        let storable = |proposal: Proposal| match proposal.check() {
            Ok(()) => Ok(Box::new(proposal)),
            Err(cause) => Err(format!("{} was not changed: {cause}.", cx.workspace().label(&path))),
        };
        let work = Work::Edit(proposal.and_then(storable));
        Self { effects: vec![Effect::Read(path.clone()), Effect::Write(path)], work }
    }
}

impl Outcome {
    pub fn success(content: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { content: content.into(), ok: true, summary: summary.into(), diff: None, read: None }
    }

    pub fn failure(content: impl Into<String>) -> Self {
        let content = content.into();
        // The first line's last sentence may only introduce the lines below it.
        let line = content.lines().next().unwrap_or_default();
        let summary =
            line.rsplit_once(". ").filter(|_| line.ends_with(':')).map_or(line, |(start, _)| start);
        let summary = shorten(summary, 200);
        Self { ok: false, ..Self::success(content, summary) }
    }
}
