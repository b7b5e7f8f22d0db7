//! Anthropic's Messages API.

mod request;
mod stream;

pub use request::{Head, VERSION, first_marked, item};
pub use stream::Stream;
