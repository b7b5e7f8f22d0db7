//! A file's bytes as text, and an edit of that text as bytes again.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use ropey::Rope;
use similar::DiffTag;

use crate::same_lines;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EncodingError {
    #[error("it is a binary file")]
    Binary,
    #[error("it is in {encoding}, which has no {character:?}")]
    Unmappable { encoding: &'static str, character: char },
    #[error("line {line} holds bytes that would not survive being read as {encoding}")]
    Lossy { encoding: &'static str, line: usize },
}

/// A file as it is stored, with its text. The text has no byte-order mark.
#[derive(Debug, Clone)]
pub struct Stored {
    /// `None` if they are just those of the text.
    bytes: Option<Vec<u8>>,
    mark: usize,
    encoding: &'static Encoding,
    text: String,
}

/// A stray byte does not make a UTF-8 file a legacy one, whose accents are seldom valid UTF-8.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let balance = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().chars().filter(|c| !c.is_ascii()).count() as isize
            - isize::from(!chunk.invalid().is_empty())
    };
    bytes.utf8_chunks().map(balance).sum::<isize>() > 0
}

impl Stored {
    pub fn decode(bytes: Vec<u8>) -> Result<Self, EncodingError> {
        let marked = Encoding::for_bom(&bytes);
        if marked.is_none() && bytes[..bytes.len().min(8192)].contains(&0) {
            return Err(EncodingError::Binary);
        }
        let bytes = match String::from_utf8(bytes) {
            Ok(text) if marked.is_none() => {
                return Ok(Self { bytes: None, mark: 0, encoding: UTF_8, text });
            }
            Ok(text) => text.into_bytes(),
            Err(invalid) => invalid.into_bytes(),
        };
        let (encoding, mark) = match marked {
            Some(marked) => marked,
            None if is_mostly_utf8(&bytes) => (UTF_8, 0),
            None => {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&bytes, true);
                (detector.guess(None, Utf8Detection::Deny), 0)
            }
        };
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
        Ok(Self { bytes: Some(bytes), mark, encoding, text })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Whether any text can take the place of its own.
    pub fn is_plain_utf8(&self) -> bool {
        self.bytes.is_none()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether an editor that loaded this file could show it as `buffer`.
    pub fn loads_as(&self, buffer: &Rope) -> bool {
        // Editors that do not guess a legacy encoding take it for Latin-1.
        let is_legacy = self.mark == 0 && self.encoding != UTF_8;
        let as_latin1 = || encoding_rs::mem::decode_latin1(self.bytes());
        same_lines(self.text(), buffer) || (is_legacy && same_lines(&*as_latin1(), buffer))
    }

    /// The bytes of this file with `new` as its text. What did not change keeps its bytes.
    pub fn encode(&self, new: &str) -> Result<Vec<u8>, EncodingError> {
        let Some(bytes) = &self.bytes else { return Ok(new.into()) };
        let (mark, body) = bytes.split_at(self.mark);
        if self.to_bytes(&self.text).is_ok_and(|again| again == body) {
            return Ok([mark, &self.to_bytes(new)?].concat());
        }
        // Decoding lost something, so the lines that stay are copied rather than encoded.
        let old_lines: Vec<_> = self.text.split_inclusive('\n').collect();
        let new_lines: Vec<_> = new.split_inclusive('\n').collect();
        let stored_lines = self.split_lines(body);
        let mut bytes = mark.to_vec();
        let is_lossy = |&line: &usize| {
            self.to_bytes(old_lines[line]).ok().as_deref() != stored_lines.get(line).copied()
        };
        for op in crate::diff::operations(&old_lines, &new_lines) {
            let (tag, mut from, to) = op.as_tag_tuple();
            if tag == DiffTag::Equal {
                bytes
                    .extend(stored_lines.iter().take(from.end).skip(from.start).copied().flatten());
            } else if let Some(line) = from.find(is_lossy) {
                return Err(EncodingError::Lossy {
                    encoding: self.encoding.name(),
                    line: line + 1,
                });
            } else {
                bytes.extend_from_slice(&self.to_bytes(&new_lines[to].concat())?);
            }
        }
        Ok(bytes)
    }

    fn split_lines<'a>(&self, body: &'a [u8]) -> Vec<&'a [u8]> {
        let line_feed = self.to_bytes("\n").unwrap_or_default();
        let mut lines = Vec::new();
        let mut start = 0;
        for (index, unit) in body.chunks(line_feed.len().max(1)).enumerate() {
            if unit == &*line_feed {
                let end = (index + 1) * unit.len();
                lines.push(&body[start..end]);
                start = end;
            }
        }
        lines.push(&body[start..]);
        lines
    }

    fn to_bytes<'a>(&self, text: &'a str) -> Result<Cow<'a, [u8]>, EncodingError> {
        // encoding_rs decodes UTF-16 but does not encode it.
        if self.encoding == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        // Some encoders swap a character for a similar one without saying so: read it back.
        let faithful =
            |text: &str, bytes: &[u8]| self.encoding.decode_without_bom_handling(bytes).0 == text;
        let bytes = self.encoding.encode(text).0;
        if faithful(text, &bytes) {
            return Ok(bytes);
        }
        let survives = |c: &char| {
            let c = c.to_string();
            faithful(&c, &self.encoding.encode(&c).0)
        };
        let character = text.chars().find(|c| !survives(c)).unwrap_or(char::REPLACEMENT_CHARACTER);
        Err(EncodingError::Unmappable { encoding: self.encoding.name(), character })
    }
}
