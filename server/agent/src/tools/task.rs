use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::bash::{LONGEST_WAIT, Waited, report, watch};
use super::{Action, Context, Tool};

#[derive(Deserialize, JsonSchema)]
pub struct TaskOutput {
    task_id: String,
    #[serde(default)]
    wait: u64,
}

impl Tool for TaskOutput {
    const NAME: &str = "TaskOutput";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let job = cx.turn.session.tasks.job(&self.task_id)?;
        Ok(Action::run([], async move {
            let limit = Duration::from_millis(self.wait).min(LONGEST_WAIT);
            let Waited::Exited(exit) = watch(&cx, job.as_ref(), limit).await else {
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
        let job = cx.turn.session.tasks.job(&self.task_id)?;
        Ok(Action::run([], async move {
            let status = job.exit().map(|exit| format!("had already ended: {}", exit.status));
            job.stop().await;
            cx.turn.session.tasks.mark_reported(&self.task_id);
            Ok(report(job.as_ref(), status.as_deref().unwrap_or("stopped"), true))
        }))
    }
}
