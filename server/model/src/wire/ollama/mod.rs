//! Ollama's own chat API, the only one of its APIs that takes a context size.

mod request;
mod stream;

pub use request::{head, items};
pub use stream::Stream;
