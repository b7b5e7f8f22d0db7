//! Replaces, inserts and deletes cells.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde_json::value::RawValue;

use super::layout::{Layout, quoted};
use super::{Cell, Notebook, field, short_hash};

const CODE: &str = "code";
/// What a code cell must have and no other may, as they are before it has run.
const NOT_RUN: [(&str, &str); 2] = [("execution_count", "null"), ("outputs", "[]")];
const CELL_DEPTH: usize = 2;

/// A change to the file. It spans a whole cell, so that it clashes with any other change to that
/// cell, and cannot be half accepted.
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Notebook<'_> {
    /// A code cell loses its outputs, unless its source stays the same.
    pub fn replace(&self, index: usize, kind: &str, source: &str) -> Splice {
        let (cell, range) = (&self.cells[index], self.span(self.cells[index].raw));
        if cell.kind != kind {
            let is_kept = |key: &str| match key {
                "attachments" => kind != CODE,
                key => NOT_RUN.iter().all(|(own, _)| *own != key),
            };
            let fields = cell.fields.iter().map(|(key, raw)| (key.as_str(), raw.get().to_owned()));
            let kept = fields.filter(|(key, _)| is_kept(key)).collect();
            return Splice { range, text: self.new_cell(kept, kind, source) };
        }
        let mut values = vec![("source", self.source(Some(cell), source))];
        values.extend(NOT_RUN.map(|(key, value)| (key, value.to_owned())));
        let place = |(key, value)| Some((self.span(cell.fields.get(key)?), value));
        let mut places: Vec<_> = values.into_iter().filter_map(place).collect();
        places.sort_by_key(|(place, _)| place.start);
        let mut text = cell.raw.get().to_owned();
        for (place, value) in places.into_iter().rev().filter(|_| cell.source != source) {
            text.replace_range(place.start - range.start..place.end - range.start, &value);
        }
        Splice { range, text }
    }

    /// The new cell will be at `index`.
    pub fn insert(&self, index: usize, kind: &str, source: &str) -> Splice {
        let mut fields = BTreeMap::from([("metadata", "{}".to_owned())]);
        if self.has_ids {
            let mut id = short_hash((self.text, source));
            while self.cells.iter().any(|cell| cell.name == id) {
                id = short_hash(id);
            }
            fields.insert("id", quoted(&id));
        }
        let (layout, cell) = (Layout::of(self.text), self.new_cell(fields, kind, source));
        let line = layout.line(CELL_DEPTH);
        let (range, text) = match (self.cell_span(index), self.span_before(index)) {
            (Some(next), _) => (next.start..next.start, format!("{cell},{line}")),
            (None, Some(last)) => (last.end..last.end, format!(",{line}{cell}")),
            (None, None) => (self.span(self.list), layout.list(&[cell], CELL_DEPTH - 1)),
        };
        Splice { range, text }
    }

    pub fn delete(&self, index: usize) -> Splice {
        let own = self.span(self.cells[index].raw);
        let (range, text) = match (self.cell_span(index + 1), self.span_before(index)) {
            (Some(next), _) => (own.start..next.start, ""),
            (None, Some(before)) => (before.end..own.end, ""),
            (None, None) => (self.span(self.list), "[]"),
        };
        Splice { range, text: text.to_owned() }
    }

    fn cell_span(&self, index: usize) -> Option<Range<usize>> {
        Some(self.span(self.cells.get(index)?.raw))
    }

    fn span_before(&self, index: usize) -> Option<Range<usize>> {
        self.cell_span(index.checked_sub(1)?)
    }

    /// With its keys in order, as Jupyter writes them.
    fn new_cell(&self, mut fields: BTreeMap<&str, String>, kind: &str, source: &str) -> String {
        fields.extend([("cell_type", quoted(kind)), ("source", self.source(None, source))]);
        if kind == CODE {
            fields.extend(NOT_RUN.map(|(key, value)| (key, value.to_owned())));
        }
        Layout::of(self.text).object(fields, CELL_DEPTH)
    }

    /// In the form of the `old` cell's source. The lines that stay keep their escapes.
    fn source(&self, old: Option<&Cell<'_>>, source: &str) -> String {
        let old_lines = old.map_or(Some(Vec::new()), |cell| field(&cell.fields, "source"));
        let Some::<Vec<&RawValue>>(old_lines) = old_lines else { return quoted(source) };
        let spelled = |raw: &&RawValue| {
            Some((serde_json::from_str::<String>(raw.get()).ok()?, raw.get().to_owned()))
        };
        let spellings: HashMap<_, _> = old_lines.iter().filter_map(spelled).collect();
        let spell = |line: &str| spellings.get(line).cloned().unwrap_or_else(|| quoted(line));
        let lines: Vec<_> = source.split_inclusive('\n').map(spell).collect();
        Layout::of(self.text).list(&lines, CELL_DEPTH + 1)
    }
}
