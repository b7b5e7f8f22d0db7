//! One message from its bytes, or as much as can be told of it.

use std::io;

use serde_json::{Value, json};

/// Room for the largest file, with its escapes.
const LARGEST_MESSAGE: usize = 128 << 20;
/// Of a larger one, this much of each end is kept. Its bulk is one text, which lies in between.
const EDGE: usize = 4096;
const CHUNK: u64 = 1 << 20;

const PARSE_ERROR: i32 = -32700;
const INTERNAL_ERROR: i32 = -32603;

/// An answer is always well-formed, since a request waits for it. If need be it is an error.
pub type Incoming = Result<Value, Box<Unreadable>>;

pub struct Unreadable {
    id: Value,
    pub method: Value,
    /// Of the document that it is about.
    pub uri: Value,
    pub cause: String,
}

/// `more` adds up to so many of the message's bytes, and returns 0 at its end.
pub fn read(mut more: impl FnMut(u64, &mut Vec<u8>) -> io::Result<usize>) -> io::Result<Incoming> {
    let (mut bytes, mut size) = (Vec::new(), 0);
    while let length @ 1.. = more(CHUNK, &mut bytes)? {
        size += length;
        if size > LARGEST_MESSAGE {
            bytes.drain(EDGE..bytes.len() - EDGE);
        }
    }
    let parsed = match size > LARGEST_MESSAGE {
        true => Err(format!("the message is larger than {} MiB", LARGEST_MESSAGE >> 20)),
        false => parse(&mut bytes).map_err(|error| format!("the message is not JSON ({error})")),
    };
    Ok(match parsed.map_err(|cause| Unreadable::new(|key| find(&bytes, key), cause)) {
        Ok(message) if message.get("id").is_some() && message["method"].is_null() => {
            Ok(answer(message))
        }
        Err(answer) if answer.method.is_null() && !answer.id.is_null() => {
            Ok(error(&answer.id, PARSE_ERROR, &answer.cause))
        }
        other => other,
    })
}

impl Unreadable {
    /// For JSON that is not what its method calls for.
    pub fn of(message: &Value, cause: impl std::fmt::Display) -> Box<Self> {
        let bytes = message.to_string().into_bytes();
        let field = |key: &str| if key == "uri" { find(&bytes, key) } else { message[key].clone() };
        Self::new(field, format!("the message is malformed ({cause})"))
    }

    fn new(field: impl Fn(&str) -> Value, cause: String) -> Box<Self> {
        tracing::warn!("a message from the editor was refused: {cause}");
        Box::new(Self { id: field("id"), method: field("method"), uri: field("uri"), cause })
    }

    /// `None` for a notification, which takes no answer.
    pub fn refusal(&self) -> Option<String> {
        let is_notification = self.id.is_null() && self.method.is_string();
        (!is_notification).then(|| error(&self.id, PARSE_ERROR, &self.cause).to_string())
    }
}

fn parse(bytes: &mut [u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| {
        mend_bytes(bytes);
        mend_surrogates(bytes);
        serde_json::from_slice(bytes)
    })
}

/// Neovim sends a binary buffer as it is. Each bad byte becomes one `?`, so columns stay right.
fn mend_bytes(bytes: &mut [u8]) {
    let mut at = 0;
    while let Err(error) = str::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        bytes[at] = b'?';
    }
}

/// A JavaScript string can hold half a character. What stands in for it is as wide.
fn mend_surrogates(bytes: &mut [u8]) {
    let unit = |bytes: &[u8], at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] != b'\\' {
            at += 1;
            continue;
        }
        match (unit(bytes, at), unit(bytes, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 12,
            (Some(0xd800..0xe000), _) => bytes[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => at += 2,
        }
    }
}

/// The first value under `key`. No string can pass for a key, as its quotes are escaped.
fn find(bytes: &[u8], key: &str) -> Value {
    let key = format!("\"{key}\"");
    let after_key = |at: usize| {
        let rest = bytes[at..].strip_prefix(key.as_bytes())?.trim_ascii_start();
        rest.strip_prefix(b":")
    };
    let rest = (0..bytes.len()).filter(|at| bytes[*at] == b'"').find_map(after_key);
    let mut values = serde_json::Deserializer::from_slice(rest.unwrap_or_default()).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}

fn answer(mut message: Value) -> Value {
    let (result, id, failure) = (message["result"].take(), &message["id"], &message["error"]);
    if failure.is_null() {
        return json!({"jsonrpc": "2.0", "id": id, "result": result});
    }
    let code = failure["code"].as_i64().and_then(|code| code.try_into().ok());
    let reason = failure["message"].as_str().or(failure.as_str());
    error(id, code.unwrap_or(INTERNAL_ERROR), reason.unwrap_or("it gave no reason"))
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
