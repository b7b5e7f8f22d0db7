//! The version of stored data. Each stored file begins with a JSON object whose `format` names it,
//! and that is all that a later format must keep. `docs/storage.md` lists the files.

use std::io;

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Mark {
    format: u64,
}

/// Refuses what a newer Tandem has stored. Whether anything else is whole is the caller's matter.
pub fn check(stored: &[u8]) -> io::Result<()> {
    match Mark::deserialize(&mut serde_json::Deserializer::from_slice(stored)) {
        Ok(Mark { format }) if format > FORMAT.into() => Err(io::Error::other(format!(
            "it is in format {format}, from a newer Tandem. This one reads format {FORMAT}."
        ))),
        _ => Ok(()),
    }
}

/// The fields of `content` as JSON, after the `format`.
pub fn marked(content: &impl Serialize) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Marked<T> {
        format: u32,
        #[serde(flatten)]
        content: T,
    }
    Ok(serde_json::to_vec(&Marked { format: FORMAT, content })?)
}
