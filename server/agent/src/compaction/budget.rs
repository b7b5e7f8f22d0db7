//! How a model's window is shared out.

use tandem_model::Model;

use crate::session::Session;
use crate::{Level, lock};

/// The sizes in this folder are for a window this large, and are scaled down for smaller ones.
const FULL_SIZE: u64 = 200_000;
/// A refusal below this is not believed to be about the window.
const SMALLEST_GUESS: u64 = 8_000;
const LARGEST_RESULT: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Budget {
    pub window: u64,
    /// The output limit of an ordinary request. Providers count it against the window.
    pub output: u32,
}

impl Budget {
    pub fn of(model: &dyn Model, session: &Session) -> Self {
        let learned = lock(&session.windows).get(model.name()).copied();
        let window = model.profile().context_window.min(learned.unwrap_or(u64::MAX));
        Self {
            window,
            output: u64::from(model.profile().output_tokens).min(window / 5).max(1) as u32,
        }
    }

    /// The provider has refused the history, so the window is smaller than was thought.
    pub fn learn(model: &dyn Model, session: &Session) {
        let tokens = lock(&session.conversation).history.meter.tokens();
        let smaller = (Self::of(model, session).window * 9 / 10).min(tokens).max(SMALLEST_GUESS);
        lock(&session.windows).insert(model.name().to_owned(), smaller);
        let text = format!(
            "{} refused the conversation as too long. Its window is now taken to be {smaller} tokens; the models setting can give the real one.",
            model.name()
        );
        session.events.notice(Level::Warning, text);
    }

    /// For the history.
    pub fn room(self) -> u64 {
        self.window.saturating_sub(self.output.into())
    }

    /// Estimates can be wrong, and the summary must fit too.
    pub fn threshold(self) -> u64 {
        self.room() / 10 * 9
    }

    /// What a compaction should get down to, so that the next one is far off.
    pub fn target(self) -> u64 {
        self.threshold() / 10 * 6
    }

    pub fn scaled(self, tokens: u64) -> u64 {
        tokens * self.window.min(FULL_SIZE) / FULL_SIZE
    }

    /// In bytes.
    pub fn largest_result(self) -> usize {
        (self.window / 5 * 3).clamp(2_000, LARGEST_RESULT) as usize
    }

    pub(super) fn halved(self) -> Self {
        Self { window: self.window / 2, output: self.output / 2 }
    }
}
