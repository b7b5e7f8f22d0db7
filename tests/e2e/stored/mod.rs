//! Stored data: samples that every release must open, newer formats, and retention.
//!
//! Each folder in `samples` is what one release stored for the story in `record.rs`, with words in
//! place of what depends on the machine. Never change one. Record another beside it.

mod newer;
mod opening;
mod record;
mod retention;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tandem_harness::{Project, Reply};

use crate::scenario::*;

/// By relative path.
type Files = BTreeMap<String, Vec<u8>>;

/// The title of the story's main conversation.
const TITLE: &str = "The orchard";
const AGENT_TASK: &str = "Prune the hedge.";

fn samples_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/stored/samples")
}

/// In the order of their names.
fn samples() -> Vec<Files> {
    let folders = fs::read_dir(samples_folder()).unwrap().map(|entry| entry.unwrap().path());
    BTreeSet::from_iter(folders).iter().map(|folder| files(folder)).collect()
}

fn files(folder: &Path) -> Files {
    let mut all = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if !path.is_dir() {
            all.insert(name, fs::read(path).unwrap());
        } else if name != ".git" {
            let named = |(inner, bytes)| (format!("{name}/{inner}"), bytes);
            all.extend(files(&path).into_iter().map(named));
        }
    }
    all
}

/// Each word with what it stands for in this project, whose MCP server has that `port`. How a name
/// follows from a path or an address is part of the format.
fn words(project: &Project, port: &str) -> [(String, String); 5] {
    let hash = |text: &str, length| blake3::hash(text.as_bytes()).to_hex()[..length].to_owned();
    let (root, host) = (project.root(), format!("127.0.0.1:{port}"));
    [
        ("/SCRATCH", root.parent().unwrap().display().to_string()),
        ("ROOT_HASH", hash(root.to_str().unwrap(), 12)),
        ("FILE_HASH", hash(project.path("a.txt").to_str().unwrap(), 32)),
        ("URL_HASH", hash(&format!("http://{host}/mcp"), 32)),
        ("MCP_HOST", host),
    ]
    .map(|(word, real)| (word.to_owned(), real))
}

/// In names and in text.
fn replaced(files: &Files, pairs: &[(String, String)]) -> Files {
    let all = |text: &str| pairs.iter().fold(text.to_owned(), |text, (a, b)| text.replace(a, b));
    let content = |bytes: &Vec<u8>| str::from_utf8(bytes).map_or(bytes.clone(), |t| all(t).into());
    files.iter().map(|(name, bytes)| (all(name), content(bytes))).collect()
}

fn unpack(sample: &Files, project: &Project, port: &str) {
    for (name, bytes) in replaced(sample, &words(project, port)) {
        let path = match name.split_once('/').unwrap() {
            ("data", name) => project.data().join(name),
            (_, name) => project.path(name),
        };
        project.write(path.to_str().unwrap(), bytes);
    }
}

fn unpacked(sample: &Files) -> Project {
    let project = project();
    unpack(sample, &project, "0");
    project
}

/// The id of the conversation that a log belongs to.
fn id_of(log: &Path) -> &str {
    log.parent().unwrap().file_name().unwrap().to_str().unwrap()
}

fn main_log(project: &Project) -> PathBuf {
    let is_main = |log: &PathBuf| fs::read(log.with_file_name("title")).is_ok();
    project.logs().into_iter().find(is_main).unwrap()
}

/// The one stored file whose path has this in it.
#[track_caller]
fn stored_file(project: &Project, part: &str) -> PathBuf {
    let names = files(&project.data()).into_keys().filter(|name| name.contains(part));
    let [name] = Vec::from_iter(names).try_into().unwrap();
    project.data().join(name)
}

fn tell_agent() -> Reply {
    Reply::call("SendMessage", json!({"to": "gardener", "message": "How did it go?"}))
}
