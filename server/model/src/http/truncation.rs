//! Notices a server that drops part of a prompt and answers as if it had read it all, as Ollama
//! does unless it is told not to, and always behind its Chat Completions address.

use std::sync::PoisonError;

use crate::wire::{Protocol, Target};
use crate::{Block, ErrorKind, Memo, Message, ModelError, Request};

/// A cut prompt still fills much of a window, and no window is this small. A lower count is
/// something else, such as only the part that was not in a cache.
const FEWEST_AFTER_A_CUT: u64 = 1024;

/// `read` is the size of the prompt in tokens, as the server reports it.
pub fn check(target: &Target, request: Request<'_>, read: u64) -> Result<(), ModelError> {
    let is_suspect = match target.protocol {
        Protocol::Ollama => true,
        Protocol::Chat => read.is_power_of_two() || read.saturating_add(1).is_power_of_two(),
        _ => false,
    };
    if !is_suspect || read < FEWEST_AFTER_A_CUT {
        return Ok(());
    }
    let (sent, window) = (fewest_tokens(request), target.profile.context_window);
    if read >= sent {
        return Ok(());
    }
    let cause = format!("The server read only {read} tokens of a prompt of at least {sent}.");
    Err(match target.protocol {
        _ if sent > window || read > window / 2 => ModelError::new(ErrorKind::TooLong, cause),
        Protocol::Ollama => ModelError::rejected(format!(
            "{cause} It was asked for a context of {window}. Update Ollama, or set this model's \
             contextWindow to what it can hold."
        )),
        _ => ModelError::rejected(format!(
            "{cause} Raise its context size, or set this model's contextWindow to {read}. For \
             Ollama, use ollama/{}, which sets the size.",
            target.id
        )),
    })
}

/// Tokenizers split at the ends of words, so a text has no fewer tokens than words. A tenth is
/// taken off for those that join some.
fn fewest_tokens(Request { system, messages, memo, .. }: Request<'_>) -> u64 {
    let unused = Memo::default();
    let mut known = memo.unwrap_or(&unused).words.lock().unwrap_or_else(PoisonError::into_inner);
    let (settled, last) = messages.split_at(messages.len().saturating_sub(1));
    let (new, counted) = settled.get(known.0..).map_or((settled, 0), |new| (new, known.1));
    *known = (settled.len(), counted + words_in(new));
    (known.1 + words_in(last) + system.iter().map(|text| words(text)).sum::<u64>()) * 9 / 10
}

fn words_in(messages: &[Message]) -> u64 {
    let of_block = |block: &Block| match block {
        Block::Text { text } => words(text),
        Block::Result(result) => words(&result.content),
        _ => 0,
    };
    messages.iter().flat_map(|message| &message.blocks).map(of_block).sum()
}

fn words(text: &str) -> u64 {
    text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric())
        .filter(|word| word.bytes().any(|byte| byte.is_ascii_alphanumeric()))
        .count() as u64
}
