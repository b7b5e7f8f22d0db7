//! Keeps a history that cannot be made to fit from being compacted again at every step.

use std::sync::Mutex;

use super::Budget;
use crate::conversation::History;
use crate::lock;

#[derive(Default)]
pub struct Pace(Mutex<Option<Left>>);

/// What the last compaction left.
struct Left {
    tokens: u64,
    /// A provider may count far more than the estimate, as a gateway's own prompt makes it.
    is_estimate: bool,
}

impl Pace {
    /// After a compaction, whether or not it made room.
    pub fn rest(&self, tokens: u64) {
        *lock(&self.0) = Some(Left { tokens, is_estimate: true });
    }

    pub fn forget(&self) {
        *lock(&self.0) = None;
    }

    /// Whether the history is over the threshold, and has grown since the last compaction.
    pub fn is_due(&self, History { meter, .. }: &History, budget: Budget) -> bool {
        let mut last = lock(&self.0);
        if let (Some(left @ Left { is_estimate: true, .. }), Some(tokens)) =
            (last.as_mut(), meter.counted())
        {
            *left = Left { tokens, is_estimate: false };
        }
        let grown = last.as_ref().map_or(0, |left| left.tokens.saturating_add(budget.window / 20));
        meter.tokens() > budget.threshold().max(grown)
    }
}
