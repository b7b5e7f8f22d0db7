//! What a model can take, and what it costs.

use crate::{Efforts, Usage};

const USUAL_OUTPUT: u32 = 32_000;
const RAISED_OUTPUT: u32 = 128_000;
const SMALLEST_WINDOW: u64 = 256;
const CACHE_WRITE_FACTOR: f64 = 1.25;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Profile {
    pub context_window: u64,
    /// The output limit of an ordinary request.
    pub output_tokens: u32,
    /// The limit for a second try at a reply that was cut.
    pub raised_output_tokens: u32,
    pub calls_tools: bool,
    pub sees_images: bool,
    /// Known to reason, so it is asked to show how.
    pub reasons: bool,
    pub efforts: Efforts,
    pub price: Option<Price>,
}

impl Profile {
    /// For a model that is not in the catalogue.
    pub const CAUTIOUS: Self = Self {
        context_window: 128_000,
        output_tokens: 8_192,
        raised_output_tokens: 32_000,
        calls_tools: true,
        sees_images: true,
        reasons: false,
        efforts: Efforts::USUAL,
        price: None,
    };

    /// A reply has to fit in the window too.
    pub fn with_window(self, tokens: u64) -> Self {
        let context_window = tokens.max(SMALLEST_WINDOW);
        let share = |part| u32::try_from(context_window / part).unwrap_or(u32::MAX);
        Self {
            context_window,
            output_tokens: self.output_tokens.min(share(4)),
            raised_output_tokens: self.raised_output_tokens.min(share(2)),
            ..self
        }
    }

    pub fn with_output_limit(self, most: u32) -> Self {
        Self {
            output_tokens: most.clamp(1, USUAL_OUTPUT),
            raised_output_tokens: most.clamp(1, RAISED_OUTPUT),
            ..self
        }
    }
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub cache_read: f64,
    pub output: f64,
    /// Above this many prompt tokens, input and output cost so many times more.
    pub long_prompt: Option<(u64, f64, f64)>,
}

impl Price {
    pub const FREE: Self = Self { input: 0.0, cache_read: 0.0, output: 0.0, long_prompt: None };

    pub fn of(&self, usage: &Usage) -> f64 {
        let (input_factor, output_factor) = match self.long_prompt {
            Some((from, input, output)) if usage.prompt() > from => (input, output),
            _ => (1.0, 1.0),
        };
        let fresh = usage.input as f64 + usage.cache_write as f64 * CACHE_WRITE_FACTOR;
        let prompt = fresh * self.input + usage.cache_read as f64 * self.cache_read;
        let tokens = prompt * input_factor + usage.output as f64 * self.output * output_factor;
        (tokens + usage.fee as f64) / 1e6
    }
}
