//! The tools. Each turns its arguments into an [`Action`], which declares its effects and does
//! nothing until the pipeline lets it.
//!
//! A new tool needs a line in `registry.rs`, and its words in each `prompt/texts/*/tools.md`.

mod agent;
mod ask;
mod bash;
mod board;
mod call_tool;
pub mod catalog;
mod cron;
mod declaration;
mod edit;
mod glob;
mod grep;
mod lsp;
mod mcp;
mod noise;
mod notebook_edit;
mod plan_mode;
mod read;
mod registry;
mod skill;
mod task;
mod team;
mod title;
mod todo;
mod web;
mod worktree;
mod write;

use std::path::{Path, PathBuf};

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tandem_policy::{Confinement, Effect, Target};
use tandem_text::shorten;

use crate::page::Page;
use crate::turn::Turn;
use crate::workspace::{File, Proposal, Version, Workspace};
pub use call_tool::unwrapped;
pub use declaration::{declare_also, lean_specs, specs};
pub use registry::{arguments, bare_specs, exists, is_edit, is_read_only, plan, unknown_arguments};
pub use title::title;
pub use web::is_available;

/// An error is advice to the model.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;

    /// Declared in every request. The others are found with `ToolSearch`.
    const IS_EVERYDAY: bool = true;

    /// It changes nothing, so it may run early, beside others, and be thrown away.
    fn is_read_only(&self) -> bool {
        false
    }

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
    Edit(Result<Vec<Proposal>, String>),
    Command {
        text: String,
        run: StartCommand,
    },
    Run(Running),
}

type Running = BoxFuture<'static, Result<Outcome, String>>;
pub type StartCommand = Box<dyn FnOnce(Option<Confinement>) -> Running + Send>;

pub struct Outcome {
    /// For the model.
    pub content: String,
    pub ok: bool,
    /// One line for the person.
    pub summary: String,
    pub diff: Option<String>,
    /// What the model will have seen, once it gets this result.
    pub read: Option<(PathBuf, Version, Page)>,
    /// An edit went in as it was proposed, and nothing is known to be wrong with it.
    pub is_clean_edit: bool,
    /// For the model. They follow the results of the reply's calls.
    pub images: Vec<tandem_model::Image>,
}

impl Context {
    fn workspace(&self) -> &Workspace {
        &self.turn.services.workspace
    }

    fn home(&self) -> PathBuf {
        self.turn.session.home(&self.turn.services)
    }

    fn resolve(&self, path: &str) -> Result<Target, String> {
        self.workspace()
            .target_from(self.home(), path)
            .map_err(|error| format!("Cannot use the path {path}: {error}."))
    }

    /// What a search covers: a path, or else the project.
    fn places(&self, path: Option<&str>) -> Result<Vec<Target>, String> {
        match path {
            Some(path) => Ok(vec![self.resolve(path)?]),
            None => {
                let others = self.workspace().roots().into_iter().skip(1);
                Ok([self.home()].into_iter().chain(others).map(Target::from).collect())
            }
        }
    }

    async fn read(&self, path: &Path) -> Result<File, String> {
        let file = self.workspace().read(path).await;
        file.map_err(|cause| format!("Cannot read {}: {cause}.", self.workspace().label(path)))
    }

    async fn existing(&self, path: &Path) -> Result<File, String> {
        match self.read(path).await? {
            file if file.exists() => Ok(file),
            _ => Err(read::missing(self, path).await),
        }
    }
}

impl Action {
    fn run(
        effects: impl IntoIterator<Item = Effect>,
        work: impl Future<Output = Result<Outcome, String>> + Send + 'static,
    ) -> Self {
        Self { effects: effects.into_iter().collect(), work: Work::Run(Box::pin(work)) }
    }

    /// `target` is the file that was read to work out the edits.
    fn edit(cx: &Context, target: Target, edits: Result<Vec<Proposal>, String>) -> Self {
        let check = |proposal: &Proposal| {
            let label = cx.workspace().label(&proposal.file.path);
            proposal.check().map_err(|cause| format!("{label} was not changed: {cause}."))
        };
        let named = |path: &PathBuf| {
            if *path == target.real { target.clone() } else { path.clone().into() }
        };
        let writes = edits.iter().flatten().map(|edit| Effect::Write(named(&edit.file.path)));
        let effects = [Effect::Read(target.clone())].into_iter().chain(writes).collect();
        let work =
            Work::Edit(edits.and_then(|edits| edits.iter().try_for_each(check).map(|()| edits)));
        Self { effects, work }
    }
}

impl Outcome {
    pub fn success(content: impl Into<String>, summary: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            ok: true,
            summary: summary.into(),
            diff: None,
            read: None,
            is_clean_edit: false,
            images: Vec::new(),
        }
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
