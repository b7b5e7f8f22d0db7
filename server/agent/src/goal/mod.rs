//! `/goal`: a condition that keeps a turn going until it is met, or a limit is reached.

pub mod command;
mod pursuit;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::count;
use crate::time::duration;
pub(crate) use pursuit::{Pursuit, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub condition: String,
    /// A command whose exit status decides, in place of the small model.
    pub check: Option<String>,
    pub is_paused: bool,
    /// Why it was last found unmet, or was paused.
    pub reason: Option<String>,
    pub used: Amounts,
    pub output_tokens: u64,
    /// The most that it may use at a stretch.
    pub limits: Amounts,
    /// What had been used when it was last resumed.
    pub used_before: Amounts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Amounts {
    /// Times that the agent would have stopped.
    pub turns: u32,
    /// Of work, not of waiting between prompts.
    pub seconds: f64,
    pub cost_usd: f64,
}

/// The goal as editors show it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct GoalState {
    pub condition: String,
    pub paused: bool,
    pub turns: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Goal {
    pub(crate) fn state(self) -> GoalState {
        let (condition, reason) = (self.condition, self.reason);
        GoalState { condition, paused: self.is_paused, turns: self.used.turns, reason }
    }

    pub(crate) fn as_hook(&self) -> String {
        self.check.clone().unwrap_or_else(|| format!("prompt \"{}\"", self.condition))
    }

    fn limit_reached(&self) -> Option<String> {
        let Self { used, used_before: before, limits, .. } = self;
        if used.turns.saturating_sub(before.turns) >= limits.turns {
            Some(count(limits.turns as usize, "turn"))
        } else if used.seconds - before.seconds >= limits.seconds {
            Some(duration(limits.seconds))
        } else {
            let is_spent = used.cost_usd - before.cost_usd >= limits.cost_usd;
            is_spent.then(|| format!("${}", limits.cost_usd))
        }
    }

    fn effort(&self) -> String {
        let (turns, time) = (count(self.used.turns as usize, "turn"), duration(self.used.seconds));
        format!("{turns}, {time}, {}", count(self.output_tokens as usize, "output token"))
    }
}
