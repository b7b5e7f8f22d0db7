//! Prints the syntax errors of the files named, and how long each took to check and to outline.

use std::time::Instant;

use tandem_agent::ports::language::{Source, Syntax};
use tandem_language::TreeSitter;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for name in std::env::args().skip(1) {
        let Ok(text) = std::fs::read_to_string(&name) else {
            println!("{name}: unreadable");
            continue;
        };
        let source = Source { path: name.clone().into(), text: text.into() };
        let started = Instant::now();
        let Some(errors) = TreeSitter::default().errors(&source).await else {
            println!("{name}: not parsed");
            continue;
        };
        let checked = started.elapsed();
        let symbols = TreeSitter::default().outline(&source).await.unwrap_or_default().len();
        let (count, outlined) = (errors.len(), started.elapsed() - checked);
        println!("{name}: {count} errors in {checked:.1?}, {symbols} symbols in {outlined:.1?}");
        for error in errors {
            println!("  {}: {}", error.line + 1, error.message);
        }
    }
}
