//! Decides whether a tool call is allowed, asked about or denied.
//!
//! Pure: no other Tandem crate, and no I/O but through [`Surroundings`].
//!
//! `shell` takes a command apart, `programs` knows what each part does, `rule` and `sensitive`
//! say what the person and the defaults want, and `judge` weighs the one against the other.

mod call;
mod glob;
mod host;
mod judge;
mod judgement;
mod mode;
mod policy;
mod programs;
mod rule;
mod screen;
mod sensitive;
mod shell;
mod surroundings;
mod windows;

pub use call::{Call, Command, Effect, Target};
pub use host::is_private_host;
pub use judgement::{Cause, Confinement, Finding, Judgement, Verdict};
pub use mode::Mode;
pub use policy::{Match, PROJECT_EDITS, Policy};
pub use programs::git::is_credential;
pub use rule::{Rank, Rule, Source};
pub use screen::Screen;
pub use sensitive::protected::is_protected;
pub use shell::redirection_targets;
pub use surroundings::Surroundings;

/// Whether `word` is in a table of words that are separated by white space.
fn listed(table: &str, word: &str) -> bool {
    table.split_ascii_whitespace().any(|entry| entry == word)
}
