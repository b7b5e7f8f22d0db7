//! Limits and prices of the models that Tandem knows by name.

use crate::Usage;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Profile {
    pub context_window: u64,
    /// The output limit of an ordinary request.
    pub output_tokens: u32,
    /// The limit for a second try at a reply that was cut.
    pub raised_output_tokens: u32,
    pub calls_tools: bool,
    pub sees_images: bool,
    pub adaptive_thinking: bool,
    /// Chat Completions takes tools for this model only with reasoning switched off.
    pub chat_without_reasoning: bool,
    pub price: Option<Price>,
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

const CACHE_WRITE_FACTOR: f64 = 1.25;

impl Price {
    pub fn of(&self, usage: &Usage) -> f64 {
        let (input_factor, output_factor) = match self.long_prompt {
            Some((from, input, output)) if usage.prompt() > from => (input, output),
            _ => (1.0, 1.0),
        };
        let fresh = usage.input as f64 + usage.cache_write as f64 * CACHE_WRITE_FACTOR;
        let prompt = fresh * self.input + usage.cache_read as f64 * self.cache_read;
        (prompt * input_factor + usage.output as f64 * self.output * output_factor) / 1e6
    }
}

impl Profile {
    /// For a model that is not in the catalogue.
    pub const CAUTIOUS: Self = Self {
        context_window: 128_000,
        output_tokens: 8_192,
        raised_output_tokens: 32_000,
        calls_tools: true,
        sees_images: true,
        adaptive_thinking: false,
        chat_without_reasoning: false,
        price: None,
    };

    pub fn of(id: &str) -> Self {
        let claude = |input, cache_read, output, long_prompt| Self {
            context_window: 1_000_000,
            output_tokens: 32_000,
            raised_output_tokens: 128_000,
            adaptive_thinking: true,
            price: Some(Price { input, cache_read, output, long_prompt }),
            ..Self::CAUTIOUS
        };
        match id {
            "claude-opus-5-6" | "claude-opus-5-5" => claude(4.0, 0.2, 20.0, None),
            "claude-sonnet-5-6" => claude(2.0, 0.1, 10.0, None),
            "claude-fable-5-2" => claude(8.0, 0.2, 40.0, None),
            "claude-haiku-5-5" => claude(0.1, 0.01, 0.5, Some((100_000, 5.0, 5.0))),
            "gpt-6-sol" => Self {
                context_window: 922_000,
                adaptive_thinking: false,
                chat_without_reasoning: true,
                ..claude(2.0, 0.2, 10.0, Some((272_000, 2.0, 1.5)))
            },
            _ => Self::CAUTIOUS,
        }
    }
}
