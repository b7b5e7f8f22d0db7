//! Anthropic's Messages API.

mod request;
mod stream;

pub use request::{Body, VERSION};
pub use stream::Stream;
