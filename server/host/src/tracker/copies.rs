//! Copies of files, end to end in one file that has no name and so ends with the process.

use std::fs::File;
use std::io;

use crate::platform::{read_at, write_at};

#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: u64,
    pub length: u64,
}

#[derive(Default)]
pub struct Copies {
    file: Option<File>,
    length: u64,
}

impl Copies {
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Span> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let span = Span { start: self.length, length: bytes.len() as u64 };
        write_at(file, bytes, span.start)?;
        self.length += span.length;
        Ok(span)
    }

    pub fn read(&self, span: Span) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; span.length as usize];
        read_at(self.file.as_ref().ok_or(io::ErrorKind::NotFound)?, &mut bytes, span.start)?;
        Ok(bytes)
    }

    /// Drops all but these copies, and moves them. After an error nothing has changed.
    pub fn retain(&mut self, spans: Vec<&mut Span>) -> io::Result<()> {
        let mut kept = Self::default();
        let moved: io::Result<Vec<_>> =
            spans.iter().map(|span| kept.add(&self.read(**span)?)).collect();
        for (span, moved) in spans.into_iter().zip(moved?) {
            *span = moved;
        }
        *self = kept;
        Ok(())
    }
}
