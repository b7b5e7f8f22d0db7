use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::{Effect, Mode};

use super::{Action, Context, Outcome, Tool, Work};
use crate::Level;
use crate::worktree::{self, bring};

#[derive(Deserialize, JsonSchema)]
pub struct EnterWorktree {
    name: Option<String>,
}

impl Tool for EnterWorktree {
    const NAME: &str = "EnterWorktree";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if let Some(tree) = worktree::current(&cx.turn.session) {
            return Err(format!("You are in the worktree {} already.", tree.name));
        }
        if cx.turn.services.mode() == Mode::Plan {
            return Err("Plan mode changes nothing, so it makes no worktree.".to_owned());
        }
        let name = self.name.unwrap_or_else(|| "work".to_owned());
        Ok(Action::run([], async move {
            Ok(Outcome::success(worktree::enter(&cx.turn, &name).await?, name))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ExitWorktree {}

impl Tool for ExitWorktree {
    const NAME: &str = "ExitWorktree";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            let fate = worktree::leave(&cx.turn).await?;
            let root = cx.workspace().root();
            Ok(Outcome::success(
                format!("You are back in {}. {fate}", root.display()),
                "back in the project",
            ))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ApplyWorktree {
    name: String,
}

impl Tool for ApplyWorktree {
    const NAME: &str = "ApplyWorktree";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let (services, session) = (&cx.turn.services, &cx.turn.session);
        if worktree::current(session).is_some() {
            return Err(
                "You are in a worktree. Changes are brought in from the project.".to_owned()
            );
        }
        let brought = bring::changes(services, &worktree::find(session, &self.name)?).await?;
        if let Some(remark) = brought.remark {
            session.events.notice(Level::Warning, &remark);
            session.inbox(services).leave(remark);
        }
        let files = brought.edits.iter().map(|edit| edit.file.path.clone());
        let effects =
            files.flat_map(|path| [Effect::Read(path.clone().into()), Effect::Write(path.into())]);
        Ok(Action { effects: effects.collect(), work: Work::Edit(Ok(brought.edits)) })
    }
}
