//! Thinking signatures, which bind a thought to its text and to everything before it.

use std::hash::{DefaultHasher, Hash, Hasher};

pub(super) fn sign(prefix: &[String], thought: &str) -> String {
    format!("{}.{}", digest(thought), digest(prefix))
}

pub(super) fn verify(signature: &str, prefix: &[String], thought: &str) -> Result<(), String> {
    match signature.split_once('.') {
        _ if signature == sign(prefix, thought) => Ok(()),
        Some((text, _)) if text == digest(thought) => {
            Err("a thinking block is bound to a different conversation".into())
        }
        _ => Err("a thinking block or its signature was altered".into()),
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
