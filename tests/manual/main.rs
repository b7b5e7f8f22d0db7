//! Holds README.md and docs/ against the product: nothing missing, and nothing invented.
//!
//! The pages are read when the tests run, so a change to them needs no build.

mod agent;
mod command_line;
mod extending;
mod links;
mod models;
mod page;
mod protocol;
mod settings;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tandem_harness::Project;

type Names = BTreeSet<String>;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_tandem"))
}

/// What a command prints.
#[track_caller]
fn tandem(project: &Project, arguments: &[&str]) -> String {
    let run = project.start(project.tandem().args(arguments), "").finish();
    assert_eq!(run.code, Some(0), "{arguments:?}: {run:?}");
    run.stdout
}

fn schema(command: &str) -> Value {
    serde_json::from_str(&tandem(&project(), &[command])).unwrap()
}

fn keys(object: &Value) -> impl Iterator<Item = String> {
    object.as_object().into_iter().flat_map(|object| object.keys().cloned())
}

/// The strings that an enum's schema allows.
fn values(schema: &Value) -> Names {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let own = list("enum").chain([&schema["const"]]).filter_map(Value::as_str).map(str::to_owned);
    own.chain(list("oneOf").flat_map(values)).collect()
}

/// The text of a file, or of all the Rust files in a folder.
fn source(path: impl AsRef<Path>) -> String {
    let path = repository().join(path);
    match fs::read_dir(&path) {
        Ok(entries) => (entries.map(|entry| entry.unwrap().path()))
            .filter(|path| path.is_dir() || path.extension().is_some_and(|it| it == "rs"))
            .map(source)
            .collect(),
        Err(_) => fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}")),
    }
}

/// Fails with all of them, a line each.
#[track_caller]
fn assert_none(complaints: impl IntoIterator<Item = String>) {
    let complaints = Vec::from_iter(complaints);
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n"));
}

/// What to add to `place` and to take out of it, for it to list exactly the `real` ones.
#[track_caller]
fn differences(place: &str, listed: &Names, real: &Names) -> Vec<String> {
    let missing = real.difference(listed).map(|name| format!("Add `{name}` to {place}."));
    let invented = listed.difference(real);
    missing
        .chain(invented.map(|name| format!("Remove `{name}` from {place}: the product has none.")))
        .collect()
}
