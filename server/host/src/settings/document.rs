//! JSON with comments, and the line that each value is on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, ast, parse_to_ast};
use serde_json::Value;

/// Comments and trailing commas, and no other liberty: a missing comma may be a missing line.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const LARGEST_FILE: usize = 4 << 20;
const MOST_VALUES: usize = 50_000;
/// With the keys that lead to it.
const LONGEST_KEY: usize = 1000;

/// Keys are written as in `permissions.deny[2]`.
#[derive(Default)]
pub struct Document {
    name: String,
    pub values: Value,
    /// Keys that an object has twice. The last one counts.
    pub repeated: Vec<String>,
    /// Where each line but the last ends.
    line_ends: Vec<usize>,
    offsets: BTreeMap<String, usize>,
}

impl Document {
    pub fn of_values(name: &str, values: Value) -> Self {
        Self { name: name.to_owned(), values, ..Self::default() }
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, String> {
        if text.len() > LARGEST_FILE {
            return Err(format!("{name}: it is larger than {} MiB", LARGEST_FILE >> 20));
        }
        let tree = parse_to_ast(text, &Default::default(), &SYNTAX).map_err(|error| {
            format!("{name}:{}: this is not JSON. {}", error.line_display(), error.kind())
        })?;
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let mut document = Self { line_ends, ..Self::of_values(name, Value::Null) };
        if let Some(value) = tree.value {
            let indexed = document.index(String::new(), value.start(), &value);
            indexed.map_err(|cause| format!("{name}: {cause}"))?;
            document.values = value.into();
        }
        Ok(document)
    }

    fn index(&mut self, key: String, offset: usize, value: &ast::Value) -> Result<(), String> {
        if key.len() > LONGEST_KEY {
            return Err(format!("a key is longer than {LONGEST_KEY} bytes"));
        } else if self.offsets.len() + self.repeated.len() >= MOST_VALUES {
            return Err(format!("it has more than {MOST_VALUES} values"));
        }
        match value {
            ast::Value::Object(object) => {
                let mut names = BTreeSet::new();
                for property in &object.properties {
                    let (name, dot) =
                        (property.name.as_str(), if key.is_empty() { "" } else { "." });
                    let inner = format!("{key}{dot}{name}");
                    if !names.insert(name) {
                        self.repeated.push(inner.clone());
                    }
                    self.index(inner, property.start(), &property.value)?;
                }
            }
            ast::Value::Array(array) => {
                for (at, element) in array.elements.iter().enumerate() {
                    self.index(format!("{key}[{at}]"), element.start(), element)?;
                }
            }
            _ => {}
        }
        self.offsets.insert(key, offset);
        Ok(())
    }

    /// `FILE:LINE: KEY: CAUSE`.
    pub fn problem(&self, key: &str, cause: impl Display) -> String {
        let ends = key.match_indices(['.', '[']).map(|(at, _)| at).chain([key.len()]);
        let offset = ends.rev().chain([0]).find_map(|end| self.offsets.get(&key[..end]));
        let line =
            offset.map(|&at| format!(":{}", self.line_ends.partition_point(|end| *end < at) + 1));
        let key = if matches!(key, "" | ".") { String::new() } else { format!("{key}: ") };
        let cause = without_value(cause.to_string());
        format!("{}{}: {key}{cause}", self.name, line.unwrap_or_default())
    }

    pub fn value(&self, key: &str) -> &Value {
        key.split('.').fold(&self.values, |value, name| &value[name])
    }
}

/// serde quotes a string that stands where none belongs, and under `headers` that is a key.
fn without_value(cause: String) -> String {
    let rest = cause.strip_prefix("invalid type: string \"");
    match rest.and_then(|rest| rest.rsplit_once("\", expected ")) {
        Some((_, expected)) => format!("invalid type: string, expected {expected}"),
        None => cause,
    }
}
