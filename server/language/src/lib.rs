//! The agent's language ports made real: parsers, the editor's language servers, and servers that
//! Tandem starts itself.
//!
//! It is a client of LSP only, and must not depend on the binary's server side.

mod divided;
mod editor;
mod own;
pub mod plugin;
mod protocol;
mod syntax;

use std::path::Path;
use std::time::Duration;

pub use divided::DividedServers;
pub use editor::EditorServers;
pub use own::{OwnServers, Trial};
pub use plugin::Plugin;
pub use syntax::TreeSitter;

/// How long a check or a question may take.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Empty if there is none.
fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// `text` on one line, cut after `most` characters.
fn one_line(text: &str, most: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut characters = words.skip(1);
    let mut line: String = characters.by_ref().take(most).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}
