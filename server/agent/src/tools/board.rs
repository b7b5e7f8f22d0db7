//! The tools of the shared task list.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Action, Context, Outcome, Tool};
use crate::count;
use crate::crew::board::{self, Change, Status, Task};
use crate::crew::{mail, team};
use crate::hooks::HookEvent;
use crate::turn::Turn;

/// Models write it as a number, as text, or with a `#`.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Value")]
#[schemars(with = "u32", description = "")]
struct Id(u32);

impl TryFrom<serde_json::Value> for Id {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let number = value.to_string().trim_matches(['"', '#']).parse();
        number.map(Self).map_err(|_| format!("{value} is not the number of a task"))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskCreate {
    subject: String,
    description: Option<String>,
    owner: Option<String>,
    #[serde(default)]
    blocked_by: Vec<Id>,
}

impl Tool for TaskCreate {
    const NAME: &str = "TaskCreate";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let (description, owner) = (self.description, owner(&cx.turn, self.owner)?);
        let change =
            Change { description, owner, blocked_by: ids(self.blocked_by), ..Change::default() };
        Ok(Action::run([], async move {
            let create = |board: &board::Board| board.created(self.subject.clone(), change.clone());
            consult_hooks(&cx.turn, HookEvent::TaskCreated, board::look(&cx.turn.session, create)?)
                .await?;
            let task = board::change(&cx.turn.session, create)?;
            cx.turn.services.background_changed.notify_one();
            Ok(Outcome::success(format!("Created task {}.", task.id), format!("task {}", task.id)))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskUpdate {
    task_id: Id,
    status: Option<Status>,
    owner: Option<String>,
    subject: Option<String>,
    description: Option<String>,
    #[serde(default)]
    add_blocked_by: Vec<Id>,
}

impl Tool for TaskUpdate {
    const NAME: &str = "TaskUpdate";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let Self { task_id: Id(id), status, subject, description, .. } = self;
        let (owner, blocked_by) = (owner(&cx.turn, self.owner)?, ids(self.add_blocked_by));
        let change = Change { status, owner, subject, description, blocked_by };
        Ok(Action::run([], async move {
            let Turn { services, session, .. } = &cx.turn;
            let update =
                |board: &board::Board| board.updated(id, mail::name_of(session), change.clone());
            if status == Some(Status::Completed) {
                consult_hooks(&cx.turn, HookEvent::TaskCompleted, board::look(session, update)?)
                    .await?;
            }
            let task = board::change(session, update)?;
            let (line, state) =
                board::look(session, |board| (board.line(&task), board.state(&task)));
            // Not at other changes, which may be the first of several that set up dependencies.
            if !task.is_open() {
                team::hand_out(services, session);
            }
            services.background_changed.notify_one();
            Ok(Outcome::success(line, state))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskGet {
    task_id: Id,
}

impl Tool for TaskGet {
    const NAME: &str = "TaskGet";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            board::look(&cx.turn.session, |board| {
                let task = board.get(self.task_id.0)?;
                let content = format!("{}\n{}", board.line(task), task.description);
                Ok(Outcome::success(content.trim_end(), board.state(task)))
            })
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskList {}

impl Tool for TaskList {
    const NAME: &str = "TaskList";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            let lines: Vec<_> = board::look(&cx.turn.session, |board| {
                board.tasks().map(|task| board.line(task)).collect()
            });
            let content =
                if lines.is_empty() { "There are no tasks.".into() } else { lines.join("\n") };
            Ok(Outcome::success(content, count(lines.len(), "task")))
        }))
    }
}

fn ids(ids: Vec<Id>) -> Vec<u32> {
    ids.into_iter().map(|Id(id)| id).collect()
}

/// A task of no one's would wait for ever.
fn owner(turn: &Turn, name: Option<String>) -> Result<Option<String>, String> {
    let known = |name: String| match name.as_str() {
        "" | mail::LEAD => Ok(name),
        _ => Ok(turn.session.crew.find(&name)?.badge.label().to_owned()),
    };
    name.map(known).transpose()
}

async fn consult_hooks(turn: &Turn, event: HookEvent, task: Task) -> Result<(), String> {
    let fields = || {
        json!({
            "task_id": task.id.to_string(),
            "task_subject": task.subject,
            "task_description": task.description,
            "teammate_name": turn.session.agent().map(|member| member.badge.label()),
            "team_name": team::name(&turn.session),
        })
    };
    let firing = turn.firing(event);
    let said = turn.cancel.run_until_cancelled(firing.fire(fields)).await;
    let block = turn.heed(said.ok_or("Cancelled by the person.")?).block();
    block.map_or(Ok(()), |reason| Err(format!("Blocked by a hook: {reason}")))
}
