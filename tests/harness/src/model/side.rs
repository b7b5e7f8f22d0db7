//! The addresses beside the model's own: lists, tokens and downloads.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ollama;

/// From a request's body to a status and a body.
pub(super) type Handler = Arc<dyn Fn(&[u8]) -> (u16, Vec<u8>) + Send + Sync>;

/// By method and path, with no query.
pub(super) struct Side(pub BTreeMap<String, Handler>);

impl Default for Side {
    /// A probe for a running Ollama finds none, but an `ollama/` model works.
    fn default() -> Self {
        let tags: Handler = Arc::new(|_| (404, Vec::new()));
        let show: Handler = Arc::new(|_| (200, ollama::shown().to_string().into()));
        Self([("GET /api/tags".into(), tags), ("POST /api/show".into(), show)].into())
    }
}
