//! What the model is told: the fixed start of a conversation, and what goes with each prompt.

mod attachment;
pub(crate) mod briefing;
pub(crate) mod globs;
pub(crate) mod instructions;
mod manner;
pub(crate) mod mentions;
mod message;
mod prefix;
mod record;
mod settings;
pub(crate) mod styles;
pub(crate) mod templates;
pub(crate) mod texts;

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use crate::commands::Then;
use crate::services::Services;
use crate::turn::Turn;
use crate::{Level, lock};
pub use attachment::Attachment;
pub use mentions::reference;
pub use message::{Comment, Prompt};
pub(crate) use prefix::prefix;
pub use settings::{GivenText, PromptLanguage, PromptProfile, PromptSettings};

/// Appends what the prefix does not say and now matters.
pub(crate) async fn keep_informed(turn: &Turn) -> io::Result<()> {
    manner::tell_change(turn).await?;
    let newcomers = turn.session.seen.take_newcomers();
    instructions::tell_relevant(turn, newcomers.clone()).await?;
    crate::skills::listing::keep_informed(turn, newcomers).await
}

/// `/init`.
pub(crate) fn init(services: &Services, wishes: &str) -> Then {
    let text = format!("/init {wishes}").trim_end().to_owned();
    Then::Instruct { text, note: services.texts().init.to_owned() }
}

/// The same files are looked at again and again, but each fault is worth one notice.
#[derive(Default)]
pub(crate) struct Warned(Mutex<HashSet<String>>);

pub(crate) fn warn(services: &Services, text: String) {
    if lock(&services.warned.0).insert(text.clone()) {
        services.events.notice(Level::Warning, tandem_text::printable(&text));
    }
}
