//! How many tokens the history holds: the provider's last count, and an estimate for what came
//! after it. Estimates go by weight, which is about a byte of text.

use tandem_model::{Block, Message, Usage};

use super::Prefix;

const USUAL_TOKENS_PER_BYTE: f64 = 0.28;
const IMAGE_WEIGHT: usize = 6000;
/// What a provider wraps a block in.
const FRAME_WEIGHT: usize = 40;

#[derive(Clone, Copy)]
pub struct Meter {
    weight: usize,
    /// The provider's count, and the weight that it was for. `None` after a change to the past.
    counted: Option<(u64, usize)>,
    /// The count is of a reply too, which has yet to be added.
    awaits_reply: bool,
    tokens_per_byte: f64,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            weight: 0,
            counted: None,
            awaits_reply: false,
            tokens_per_byte: USUAL_TOKENS_PER_BYTE,
        }
    }
}

impl Meter {
    pub fn tokens(&self) -> u64 {
        let (counted, weighed) = self.counted.unwrap_or_default();
        counted.saturating_add(self.tokens_in(self.weight.saturating_sub(weighed)))
    }

    /// The provider's own count, if it has given one since the past last changed.
    pub fn counted(&self) -> Option<u64> {
        self.counted.map(|(tokens, _)| tokens)
    }

    pub fn tokens_in(&self, weight: usize) -> u64 {
        (weight as f64 * self.tokens_per_byte) as u64
    }

    pub fn bytes_in(&self, tokens: u64) -> usize {
        (tokens as f64 / self.tokens_per_byte) as usize
    }

    /// Some servers report nothing.
    pub(super) fn report(&mut self, usage: Usage) {
        if usage.prompt() > 0 {
            let measured = usage.prompt() as f64 / self.weight.max(1) as f64;
            self.tokens_per_byte = measured.clamp(USUAL_TOKENS_PER_BYTE, 1.0);
            self.counted = Some((usage.prompt().saturating_add(usage.output), self.weight));
            self.awaits_reply = true;
        }
    }

    pub(super) fn add(&mut self, weight: usize) {
        (self.weight, self.awaits_reply) = (self.weight + weight, false);
    }

    pub(super) fn add_reply(&mut self, weight: usize) {
        if let Some((_, weighed)) = self.counted.as_mut().filter(|_| self.awaits_reply) {
            *weighed += weight;
        }
        self.add(weight);
    }

    pub(super) fn reweigh(&mut self, weight: usize) {
        (self.weight, self.counted) = (weight, None);
    }
}

impl Prefix {
    pub(crate) fn weight(&self) -> usize {
        self.system.iter().map(String::len).sum::<usize>() + self.weight_of_tools()
    }

    pub(crate) fn weight_of_tools(&self) -> usize {
        serde_json::to_string(&self.tools).map_or(0, |json| json.len())
    }
}

pub fn weight(messages: &[Message]) -> usize {
    messages.iter().flat_map(|message| &message.blocks).map(weight_of_block).sum()
}

pub fn weight_of_block(block: &Block) -> usize {
    let content = match block {
        Block::Text { text } => text.len(),
        Block::Image(_) => IMAGE_WEIGHT,
        Block::Call(call) => call.id.len() + call.name.len() + call.arguments.len(),
        Block::Result(result) => result.id.len() + result.content.len(),
        Block::Opaque { .. } => block.thinking().map_or(0, str::len),
    };
    content + FRAME_WEIGHT
}
