//! Reading the web, and searching it.

mod fetch;
mod search;

use super::Tool;
use crate::services::Services;
pub use fetch::WebFetch;
pub use search::WebSearch;

/// False for a tool that has nothing to work with.
pub fn is_available(services: &Services, tool: &str) -> bool {
    tool != WebSearch::NAME || search::is_possible(services)
}
