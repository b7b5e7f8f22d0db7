//! The projects that the tests open in Neovim.

use std::env;
use std::path::Path;

use serde_json::json;
use tandem_harness::Project;
pub use tandem_harness::neovim::{Nvim, done, plugin};

const BINARY: &str = env!("CARGO_BIN_EXE_tandem");

/// A project with these files, and with `tandem` on PATH.
pub fn project(files: &[(&str, &str)]) -> Project {
    let mut project = Project::new(BINARY);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = [Path::new(BINARY).parent().unwrap().to_owned()];
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&path))).unwrap();
    project.set_env("PATH", path);
    for (name, content) in files {
        project.write(name, content);
    }
    project
}

/// Like [`project`], in a mode that asks for nothing.
pub fn trusting(files: &[(&str, &str)]) -> Project {
    let project = self::project(files);
    project.settings(json!({"permissions": {"defaultMode": "bypassPermissions"}}));
    project
}

/// Like [`project`], in the mode that edits at once and marks the changes for review.
pub fn accepting(files: &[(&str, &str)]) -> Project {
    let project = self::project(files);
    project.settings(json!({"permissions": {"defaultMode": "acceptEdits"}}));
    project
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
