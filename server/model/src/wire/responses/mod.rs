//! OpenAI's Responses API, with nothing stored at the server.

mod request;
mod stream;

pub use request::{head, items};
pub use stream::Stream;
