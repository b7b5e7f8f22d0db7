//! Clients render text as Markdown, in which a command's output or a file's name must stay text.

use tandem_text::{fenced, printable};

/// A line as it is, and several with their columns kept.
pub fn plain(text: &str) -> String {
    if text.trim().contains('\n') {
        return block("", text);
    }
    let escape = |c: char| "\\`*_[<&~".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text.trim()).chars().flat_map(escape).collect()
}

pub fn block(language: &str, text: &str) -> String {
    fenced(language, &printable(text.trim_end()))
}
