//! Google's generateContent API.

mod request;
mod stream;

pub use request::{FOREIGN_SIGNATURE, head, items};
pub use stream::Stream;
