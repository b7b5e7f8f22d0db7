//! The latest parses, which the next edit is likely to start from.

use std::path::Path;
use std::sync::{Arc, Mutex};

use tandem_agent::lock;

use super::grammar::Grammar;
use super::parsed::Parsed;

const MOST_TREES: usize = 8;
/// Of text, in all. The file last parsed is kept whatever its size.
const MOST_BYTES: usize = 2 << 20;
/// Between turns, with no such exception.
const MOST_BYTES_AT_REST: usize = 256 << 10;

/// The most recent first.
#[derive(Default)]
pub struct Recent(Mutex<Vec<Arc<Parsed>>>);

impl Recent {
    pub fn find(&self, path: &Path, grammar: Grammar) -> Option<Arc<Parsed>> {
        lock(&self.0).iter().find(|parsed| is_of(parsed, path, grammar)).cloned()
    }

    pub fn keep(&self, parsed: Arc<Parsed>) {
        let path = &parsed.source.path;
        let mut all = lock(&self.0);
        let _replaced = Vec::from_iter(all.extract_if(.., |old| is_of(old, path, parsed.grammar)));
        all.insert(0, parsed.clone());
        let _dropped = beyond(&mut all, MOST_BYTES, Some(path));
        // A large tree takes a while to free, so the lock goes first.
        drop(all);
    }

    pub fn take_large(&self) -> Vec<Arc<Parsed>> {
        beyond(&mut lock(&self.0), MOST_BYTES_AT_REST, None)
    }
}

fn is_of(parsed: &Parsed, path: &Path, grammar: Grammar) -> bool {
    parsed.grammar == grammar && parsed.source.path == path
}

/// Removes and returns those for which there is no room.
fn beyond(all: &mut Vec<Arc<Parsed>>, room: usize, spared: Option<&Path>) -> Vec<Arc<Parsed>> {
    let (mut trees, mut bytes) = (0, 0);
    let is_beyond = |parsed: &mut Arc<Parsed>| {
        let size = parsed.source.text.len();
        let fits = trees < MOST_TREES && bytes + size <= room;
        if fits {
            (trees, bytes) = (trees + 1, bytes + size);
        }
        !fits && spared != Some(&parsed.source.path)
    };
    all.extract_if(.., is_beyond).collect()
}
