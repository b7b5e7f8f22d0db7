//! The Chat Completions API, as OpenAI and its many imitators speak it.

mod request;
mod stream;

pub use request::Body;
pub use stream::Stream;
