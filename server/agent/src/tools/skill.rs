use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Tool};
use crate::skills::invoke;

#[derive(Deserialize, JsonSchema)]
pub struct Skill {
    skill: String,
    #[serde(default)]
    args: String,
}

impl Tool for Skill {
    const NAME: &str = "Skill";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            invoke::for_model(&cx.turn, self.skill.trim_start_matches('/'), &self.args).await
        }))
    }
}
