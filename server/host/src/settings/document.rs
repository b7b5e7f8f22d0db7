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

/// Keys are written as in `permissions.deny[2]`.
#[derive(Default)]
pub struct Document {
    name: String,
    pub values: Value,
    /// Keys that an object has twice. The last one counts.
    pub repeated: Vec<String>,
    text: String,
    offsets: BTreeMap<String, usize>,
}

impl Document {
    pub fn of_values(name: &str, values: Value) -> Self {
        Self { name: name.to_owned(), values, ..Self::default() }
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, String> {
        let tree = parse_to_ast(text, &Default::default(), &SYNTAX).map_err(|error| {
            format!("{name}:{}: this is not JSON. {}", error.line_display(), error.kind())
        })?;
        let mut document = Self { text: text.to_owned(), ..Self::of_values(name, Value::Null) };
        if let Some(value) = tree.value {
            document.index(String::new(), value.start(), &value);
            document.values = value.into();
        }
        Ok(document)
    }

    fn index(&mut self, key: String, offset: usize, value: &ast::Value) {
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
                    self.index(inner, property.start(), &property.value);
                }
            }
            ast::Value::Array(array) => {
                for (at, element) in array.elements.iter().enumerate() {
                    self.index(format!("{key}[{at}]"), element.start(), element);
                }
            }
            _ => {}
        }
        self.offsets.insert(key, offset);
    }

    /// `FILE:LINE: KEY: CAUSE`.
    pub fn problem(&self, key: &str, cause: impl Display) -> String {
        let ends = key.match_indices(['.', '[']).map(|(at, _)| at).chain([key.len()]);
        let offset = ends.rev().chain([0]).find_map(|end| self.offsets.get(&key[..end]));
        let line = offset.map(|&at| format!(":{}", self.text[..at].matches('\n').count() + 1));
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
