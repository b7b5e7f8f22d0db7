//! Values on standard output, a line of JSON each.

use std::io::{self, Write};

use tandem_model::json_without_keys;
use tandem_text::drives_display;

/// The value is exact but for keys. JSON itself escapes only some of what can drive a terminal.
pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut line = String::new();
    for c in json_without_keys(&serde_json::to_string(value)?).chars() {
        match drives_display(c) {
            true => line += &format!("\\u{:04x}", u32::from(c)),
            false => line.push(c),
        }
    }
    writeln!(io::stdout(), "{line}")
}
