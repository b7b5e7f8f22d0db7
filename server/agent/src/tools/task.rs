use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::bash::{self, LONGEST_WAIT, report, watch};
use super::{Action, Context, Outcome, Tool};
use crate::crew::{Member, Waited};

#[derive(Deserialize, JsonSchema)]
pub struct TaskOutput {
    task_id: String,
    #[serde(default)]
    wait: u64,
}

impl Tool for TaskOutput {
    const NAME: &str = "TaskOutput";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let limit = Duration::from_millis(self.wait).min(LONGEST_WAIT);
        if let Some(member) = agent(&cx, &self.task_id)? {
            return Ok(Action::run([], async move {
                Ok(match member.wait(&cx.turn, member.expect_report(), limit).await {
                    Waited::Ended(report) => Outcome { ok: true, ..report.outcome(&member) },
                    _ => Outcome::success(
                        format!("Still at work. {}", member.activity()).trim_end(),
                        "still at work",
                    ),
                })
            }));
        }
        let job = cx.turn.session.tasks.job(&self.task_id)?;
        Ok(Action::run([], async move {
            let bash::Waited::Exited(exit) = watch(&cx, job.as_ref(), limit).await else {
                return Ok(report(job.as_ref(), "still running", true));
            };
            cx.turn.session.tasks.mark_reported(&self.task_id);
            Ok(report(job.as_ref(), &format!("ended: {}", exit.status), true))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskStop {
    task_id: String,
}

impl Tool for TaskStop {
    const NAME: &str = "TaskStop";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if let Some(member) = agent(&cx, &self.task_id)? {
            return Ok(Action::run([], async move {
                let report =
                    member.halt().await.ok_or("It was stopped, and a message has resumed it.")?;
                Ok(Outcome { ok: true, ..report.outcome(&member) })
            }));
        }
        let job = cx.turn.session.tasks.job(&self.task_id)?;
        Ok(Action::run([], async move {
            let status = job.exit().map(|exit| format!("had already ended: {}", exit.status));
            job.stop().await;
            cx.turn.session.tasks.mark_reported(&self.task_id);
            Ok(report(job.as_ref(), status.as_deref().unwrap_or("stopped"), true))
        }))
    }
}

/// `None` if the id is no agent's.
fn agent(cx: &Context, id: &str) -> Result<Option<Arc<Member>>, String> {
    match cx.turn.session.crew.get(id) {
        Some(member) if !member.works_for(&cx.turn.session) => {
            Err(format!("{id} is not your agent."))
        }
        member => Ok(member),
    }
}
