//! A command's output in bounded memory: its start, its end, and a file for the whole.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use tandem_model::KeyFilter;

use crate::places::create_private;

/// The model gets this much of the start, and as much of the end.
const HALF: usize = 15_000;
const LARGEST_FILE: usize = 32 << 20;
/// Shown to the person in one update.
const LIVE: usize = 4000;

pub struct Output {
    keys: KeyFilter,
    /// What the model has not been given.
    head: Vec<u8>,
    tail: Tail<HALF>,
    live: Tail<LIVE>,
    path: PathBuf,
    file: Option<File>,
    file_size: usize,
}

/// The last `N` bytes of a stream.
#[derive(Default)]
struct Tail<const N: usize> {
    bytes: Vec<u8>,
    dropped: usize,
}

impl<const N: usize> Tail<N> {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        let excess = self.bytes.len().saturating_sub(N);
        self.bytes.drain(..excess);
        self.dropped += excess;
    }
}

impl Output {
    pub fn new(path: PathBuf) -> Self {
        let (keys, tail, live) = Default::default();
        Self { keys, head: Vec::new(), tail, live, path, file: None, file_size: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let bytes = self.keys.pass(bytes);
        self.keep(&bytes);
    }

    /// Lets through an end that looked like the start of a key.
    pub fn flush(&mut self) {
        let bytes = self.keys.flush();
        self.keep(&bytes);
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.live.push(bytes);
        let held = self.head.len() + self.tail.bytes.len();
        if self.file.is_none() && self.tail.dropped == 0 && held + bytes.len() > 2 * HALF {
            self.file = create_private(&self.path).ok();
            self.save(&[self.head.as_slice(), &self.tail.bytes].concat());
        }
        self.save(bytes);
        let (head, rest) = bytes.split_at(bytes.len().min(HALF - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.push(rest);
    }

    pub fn take(&mut self) -> String {
        let (mut head, tail) = (std::mem::take(&mut self.head), std::mem::take(&mut self.tail));
        if tail.dropped == 0 {
            head.extend(tail.bytes);
            return readable(&head).trim_end().to_owned();
        }
        let path = self.path.display();
        let place = match self.file {
            None => "They could not be stored".to_owned(),
            Some(_) if self.file_size < LARGEST_FILE => format!("The whole output is in {path}"),
            Some(_) => format!("The first 32 MiB are in {path}"),
        };
        // The cuts may have split characters.
        let (head, end) = (readable(&head), readable(&tail.bytes));
        let (head, end) = (head.trim_end_matches('\u{fffd}'), end.trim_start_matches('\u{fffd}'));
        format!("{head}\n[… {} bytes left out. {place} …]\n{}", tail.dropped, end.trim_end())
    }

    pub fn take_live(&mut self) -> String {
        let Tail { mut bytes, dropped } = std::mem::take(&mut self.live);
        // A character that has only begun waits for its other bytes.
        let unfinished = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.live.bytes = bytes.split_off(bytes.len() - unfinished);
        format!("{}{}", if dropped > 0 { "\n[…]\n" } else { "" }, readable(&bytes))
    }

    fn save(&mut self, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(LARGEST_FILE - self.file_size)];
        match self.file.as_mut().map(|file| file.write_all(bytes)) {
            Some(Ok(())) => self.file_size += bytes.len(),
            _ => self.file = None,
        }
    }
}

/// What a terminal would have shown: no escape codes, and a progress bar only as it ended.
fn readable(bytes: &[u8]) -> String {
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string();
    let lines = text.split('\n').map(|line| line.trim_end_matches('\r').rsplit('\r').next());
    lines.flatten().collect::<Vec<_>>().join("\n")
}
