//! Lenient reading of JSON: what is missing, null or of another type is empty.

use serde_json::{Map, Value};

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// The keys of `object` that are not `known` and not null.
pub fn other_keys(object: &Value, known: &[&str]) -> Map<String, Value> {
    let entries = object.as_object().into_iter().flatten();
    let others = entries.filter(|(key, value)| !known.contains(&key.as_str()) && !value.is_null());
    others.map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub fn merged(mut object: Value, more: &Value) -> Value {
    if let Some(object) = object.as_object_mut() {
        object.extend(other_keys(more, &[]));
    }
    object
}
