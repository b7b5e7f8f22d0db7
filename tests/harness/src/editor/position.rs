//! LSP positions, converted strictly: what a real editor would clamp is an error here.

use std::ops::Range;

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Self {
        match name {
            "utf-8" => Self::Utf8,
            "utf-32" => Self::Utf32,
            _ => Self::Utf16,
        }
    }

    pub fn range(self, text: &str, bytes: &Range<usize>) -> Value {
        json!({"start": self.position(text, bytes.start), "end": self.position(text, bytes.end)})
    }

    pub fn bytes(self, text: &str, range: &Value) -> Result<Range<usize>, String> {
        let offset = |end: &str| self.offset(text, &range[end]);
        match (offset("start"), offset("end")) {
            (Some(start), Some(end)) if start <= end => Ok(start..end),
            _ => Err(format!("{range} is not a range of {text:?}")),
        }
    }

    fn position(self, text: &str, offset: usize) -> Value {
        let (line, start) = line_starts(text)
            .take_while(|start| *start <= offset)
            .enumerate()
            .last()
            .expect("line 0 starts at 0");
        let character: usize = text[start..offset].chars().map(|c| self.width(c)).sum();
        json!({"line": line, "character": character})
    }

    fn offset(self, text: &str, position: &Value) -> Option<usize> {
        let mut offset = line_starts(text).nth(position["line"].as_u64()? as usize)?;
        let mut remaining = position["character"].as_u64()? as usize;
        while remaining > 0 {
            let next = text[offset..].chars().next().filter(|c| !matches!(c, '\r' | '\n'))?;
            remaining = remaining.checked_sub(self.width(next))?;
            offset += next.len_utf8();
        }
        Some(offset)
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let breaks = text.match_indices(['\r', '\n']).map(|(index, _)| index);
    let ends = breaks.filter(|index| !text[*index..].starts_with("\r\n"));
    [0].into_iter().chain(ends.map(|index| index + 1))
}
