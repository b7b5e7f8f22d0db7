//! The Chat Completions API, as OpenAI and its many imitators speak it.

mod nesting;
mod request;
mod stream;

pub use request::{Head, items};
pub use stream::Stream;
