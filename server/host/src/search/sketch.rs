//! A file's sketch: a Bloom filter of the runs of four bytes within its words, without case. It may
//! claim a run that the file lacks, and never denies one that it has.

use std::hint::select_unpredictable;
use std::io::{self, Read};

use memchr::memmem;

/// Four folded bytes.
pub type Gram = u32;

const CHUNK: u64 = 64 << 10;
/// Without regard to case these match `k` and `s`, which a sketch could not show.
const ODD_CASES: [&str; 2] = ["\u{212a}", "\u{17f}"];

/// Zero for a byte that is in no word.
const FOLDED: [u8; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < table.len() {
        let byte = index as u8;
        if byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() {
            table[index] = byte.to_ascii_lowercase();
        }
        index += 1;
    }
    table
};

pub fn grams(text: &[u8]) -> impl Iterator<Item = Gram> {
    windows(text).filter(|&window| is_gram(window))
}

/// An empty sketch rules nothing out.
pub fn may_hold(sketch: &[u8], gram: Gram) -> bool {
    let bit = place(gram, 8 * sketch.len());
    sketch.get(bit / 8).is_none_or(|byte| byte >> (bit % 8) & 1 == 1)
}

#[derive(Default)]
pub struct Sketcher {
    text: Vec<u8>,
    /// A byte for each bit, since a store is quicker than a change of one bit.
    marks: Vec<u8>,
}

impl Sketcher {
    pub fn sketch(&mut self, mut file: impl Read, length: usize) -> io::Result<Box<[u8]>> {
        let Self { text, marks } = self;
        text.clear();
        marks.clear();
        // The last one takes what is no gram, which saves the loop a branch.
        let bits = 8 * length;
        marks.resize(bits + 1, 0);
        let (mut is_start, mut is_end) = (true, false);
        while !is_end {
            text.drain(..text.len().saturating_sub(size_of::<Gram>() - 1));
            is_end = (file.by_ref().take(CHUNK).read_to_end(text)? as u64) < CHUNK;
            let is_utf16 = is_start && matches!(text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
            let is_odd =
                || ODD_CASES.iter().any(|odd| memmem::find(text, odd.as_bytes()).is_some());
            if is_utf16 || (!text.is_ascii() && is_odd()) {
                return Ok(Box::default());
            }
            // A search ends here too.
            if let Some(binary) = memchr::memchr(0, text) {
                text.truncate(binary);
                is_end = true;
            }
            for window in windows(text) {
                let mark = select_unpredictable(is_gram(window), place(window, bits), bits);
                marks[mark] = 1;
            }
            is_start = false;
        }
        let pack = |marks: &[u8; 8]| marks.iter().rev().fold(0, |byte, mark| byte << 1 | mark);
        Ok(marks.as_chunks().0.iter().map(pack).collect())
    }
}

/// At each byte, the last four, folded.
fn windows(text: &[u8]) -> impl Iterator<Item = u32> {
    text.iter().scan(0, |window: &mut u32, &byte| {
        *window = *window << 8 | u32::from(FOLDED[usize::from(byte)]);
        Some(*window)
    })
}

/// Whether none of its bytes is zero.
fn is_gram(window: u32) -> bool {
    window.wrapping_sub(0x0101_0101) & !window & 0x8080_8080 == 0
}

fn place(gram: Gram, bits: usize) -> usize {
    ((u64::from(gram.wrapping_mul(0x9e37_79b1)) * bits as u64) >> 32) as usize
}
