//! Jupyter notebooks of format 4. Every part is a slice of the file, so that an edit can leave the
//! rest as it is.

mod edit;
mod layout;
mod show;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

pub use edit::Splice;

const MOST_CELLS: usize = 20_000;

pub struct Notebook<'a> {
    text: &'a str,
    list: &'a RawValue,
    pub cells: Vec<Cell<'a>>,
    pub language: Option<String>,
    /// From format 4.5 a cell must have an id. Before, it must not.
    has_ids: bool,
}

pub struct Cell<'a> {
    /// Its id. One that has none is named after its text, since its place would name another cell
    /// after an insert.
    pub name: String,
    pub kind: String,
    pub source: String,
    id: Option<String>,
    raw: &'a RawValue,
    fields: Fields<'a>,
}

/// Stands for a cell's id and source, whatever its outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

/// Values stay text until they are needed. Parsed, a chart's numbers take dozens of times the room.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

impl<'a> Notebook<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let top: Fields = serde_json::from_str(text)
            .map_err(|error| format!("it is not a JSON object ({error})"))?;
        if let Some(format) = field::<u64>(&top, "nbformat").filter(|format| *format != 4) {
            return Err(format!("it is of format {format}, not 4"));
        }
        let raws: Vec<&RawValue> = field(&top, "cells").ok_or("it has no list of cells")?;
        if raws.len() > MOST_CELLS {
            return Err(format!("it has more than {MOST_CELLS} cells"));
        }
        let (mut cells, mut names) = (Vec::new(), BTreeMap::new());
        for (index, raw) in raws.into_iter().enumerate() {
            let mut cell = Cell::parse(raw)
                .ok_or_else(|| format!("cell {} lacks a type or a source", index + 1))?;
            let count = names.entry(cell.name.clone()).or_insert(0);
            *count += 1;
            if *count > 1 {
                // No valid id has a dot.
                cell.name += &format!(".{count}");
            }
            cells.push(cell);
        }
        let metadata: Fields = field(&top, "metadata").unwrap_or_default();
        let stated = |part, key| field(&field(&metadata, part)?, key);
        Ok(Self {
            text,
            list: top["cells"],
            cells,
            language: stated("language_info", "name").or_else(|| stated("kernelspec", "language")),
            has_ids: field::<u64>(&top, "nbformat_minor") >= Some(5),
        })
    }

    fn span(&self, part: &RawValue) -> Range<usize> {
        let start = part.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.get().len()
    }
}

impl<'a> Cell<'a> {
    fn parse(raw: &'a RawValue) -> Option<Self> {
        let fields: Fields = serde_json::from_str(raw.get()).ok()?;
        let (kind, source) = (field(&fields, "cell_type")?, joined(&fields, "source")?);
        let id: Option<String> = field(&fields, "id");
        let name = id.clone().unwrap_or_else(|| short_hash(&source));
        Some(Self { name, kind, source, id, raw, fields })
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(hash((&self.id, &self.source)))
    }
}

fn field<'a, T: Deserialize<'a>>(fields: &Fields<'a>, name: &str) -> Option<T> {
    serde_json::from_str(fields.get(name)?.get()).ok()
}

/// The format allows a text to be one string, or a list of its lines.
fn joined(fields: &Fields<'_>, name: &str) -> Option<String> {
    field(fields, name).or_else(|| Some(field::<Vec<String>>(fields, name)?.concat()))
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

fn short_hash(value: impl Hash) -> String {
    format!("{:08x}", hash(value) as u32)
}
