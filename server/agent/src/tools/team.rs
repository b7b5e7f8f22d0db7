use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Outcome, Tool};
use crate::crew::{mail, team};

#[derive(Deserialize, JsonSchema)]
pub struct TeamCreate {
    team_name: String,
}

impl Tool for TeamCreate {
    const NAME: &str = "TeamCreate";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            team::create(&cx.turn.session, &self.team_name)?;
            Ok(Outcome::success(cx.turn.services.texts().team_created, "created"))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TeamDelete {}

impl Tool for TeamDelete {
    const NAME: &str = "TeamDelete";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            Ok(Outcome::success(team::delete(&cx.turn.services, &cx.turn.session)?, "deleted"))
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SendPlan {
    plan: String,
}

impl Tool for SendPlan {
    const NAME: &str = "SendPlan";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            mail::send_plan(&cx.turn.services, &cx.turn.session, &self.plan)?;
            Ok(Outcome::success("Sent. The lead's answer follows.", "sent"))
        }))
    }
}
