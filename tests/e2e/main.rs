//! Black-box scenarios for the built binary, through `tandem run` and `tandem lsp`.
//!
//! Besides what each test asserts, the harness fails it on any request that a real API would
//! reject or that does not extend the one before, and on any breach of LSP.

mod approvals;
mod cancel;
mod cli;
mod context;
mod conversations;
mod disk_and_shell;
mod edit;
mod file_formats;
mod lifecycle;
mod live_edits;
mod providers;
mod read;
mod retries;
mod scenario;
mod search;
mod shell;
mod steering;
mod sync;
mod terminal;
mod todos_and_questions;
mod turns;
mod write;
