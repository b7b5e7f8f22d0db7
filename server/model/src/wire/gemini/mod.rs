//! Google's generateContent API.

mod request;
mod stream;

pub use request::{FOREIGN_SIGNATURE, body};
pub use stream::Stream;
