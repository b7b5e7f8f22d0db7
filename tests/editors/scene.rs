//! What the tests of both editors start from.

use std::env;
use std::path::{Path, PathBuf};

use tandem_harness::{Project, Reply};

const BINARY: &str = env!("CARGO_BIN_EXE_tandem");

pub const DONE: &str = "All done.";

pub fn repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// A git repository with these files, and with `tandem` and the editors on PATH.
pub fn project(files: &[(&str, &str)]) -> Project {
    let mut project = Project::new(BINARY);
    let own = [Path::new(BINARY).parent().unwrap().to_owned(), repository(".tools/editors")];
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(own.into_iter().chain(env::split_paths(&path))).unwrap();
    project.set_env("PATH", path);
    project.git(&["init", "--quiet"]);
    for (name, content) in files {
        project.write(name, content);
    }
    project
}

/// A real language server for Python, to stand for the person's own.
pub fn ty() -> String {
    repository(".tools/servers/ty").to_str().unwrap().to_owned()
}

pub fn done() -> Reply {
    Reply::text(DONE)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
