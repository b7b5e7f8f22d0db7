use croner::parser::{CronParser, Seconds, Year};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Outcome, Tool};
use crate::background::schedule::When;
use crate::{Prompt, count};

#[derive(Deserialize, JsonSchema)]
pub struct CronCreate {
    cron: String,
    prompt: String,
    recurring: Option<bool>,
}

impl Tool for CronCreate {
    const NAME: &str = "CronCreate";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let cron = parser.build().parse(&self.cron).map_err(|error| {
            format!("{} is not minute, hour, day, month and weekday: {error}", self.cron)
        })?;
        if self.prompt.trim().is_empty() {
            return Err("prompt is empty.".to_owned());
        }
        let when =
            if self.recurring == Some(false) { When::Once(cron) } else { When::Repeatedly(cron) };
        // The model's words must not come back as the person's, or as a slash command.
        let prompt = Prompt::wake_up(format!("It is time for what you scheduled: {}", self.prompt));
        Ok(Action::run([], async move {
            let job =
                cx.turn.session.schedule.add(&cx.turn.services, when, &self.prompt, prompt)?;
            let content = format!(
                "Scheduled as {}: {}. It lasts while this conversation stays open, 7 days at most.",
                job.id, job.state
            );
            Ok(Outcome::success(content, format!("{}: {}", job.id, job.state)))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CronList {}

impl Tool for CronList {
    const NAME: &str = "CronList";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            let jobs = cx.turn.session.schedule.list();
            let lines: Vec<_> = jobs
                .iter()
                .map(|job| format!("{} ({}): {}", job.id, job.state, job.title))
                .collect();
            let content =
                if jobs.is_empty() { "Nothing is scheduled.".into() } else { lines.join("\n") };
            Ok(Outcome::success(content, count(jobs.len(), "prompt")))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CronDelete {
    id: String,
}

impl Tool for CronDelete {
    const NAME: &str = "CronDelete";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            cx.turn.session.schedule.remove(&cx.turn.services, &self.id)?;
            Ok(Outcome::success(format!("Deleted {}.", self.id), "deleted"))
        }))
    }
}
