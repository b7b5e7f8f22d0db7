//! LSP's base protocol.

use std::io::{self, BufRead, Write};

use serde_json::Value;

pub(super) fn write(output: &mut impl Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

/// The next message, or `None` at the end of the input. Any other byte is an error.
pub(super) fn read(input: &mut impl BufRead) -> Result<Option<Value>, String> {
    let mut length = None;
    loop {
        let mut line = String::new();
        input.read_line(&mut line).map_err(|error| error.to_string())?;
        match line.strip_suffix("\r\n").map(|header| header.split_once(": ")) {
            _ if line.is_empty() && length.is_none() => return Ok(None),
            _ if line == "\r\n" => break,
            Some(Some(("Content-Length", value))) => length = value.parse().ok(),
            Some(Some(("Content-Type", _))) => {}
            _ => return Err(format!("{line:?} is not a header")),
        }
    }
    let mut body = vec![0; length.ok_or("a message has no length")?];
    input.read_exact(&mut body).map_err(|error| format!("a message is cut short: {error}"))?;
    match serde_json::from_slice::<Value>(&body) {
        Ok(message) if message["jsonrpc"] == "2.0" => Ok(Some(message)),
        _ => Err(format!("{:?} is not JSON-RPC", String::from_utf8_lossy(&body))),
    }
}
