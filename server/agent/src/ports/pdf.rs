//! Parsing a PDF, which has to happen where a crash or a hang does no harm.

use async_trait::async_trait;
pub use tandem_media::Excerpt;
pub use tandem_media::pdf::{Request, extract};

#[async_trait]
pub trait Pdf: Send + Sync {
    /// Runs [`extract`] in isolation. Dropping the future stops it. An error is a cause.
    async fn read(&self, bytes: Vec<u8>, request: Request) -> Result<Excerpt, String>;
}
