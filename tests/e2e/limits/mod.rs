//! Input past the limits of `docs/limits.md`, and editors that misbehave.
//!
//! The binary runs under a cap on memory that most of these inputs would break if they were taken.
//! The harness's patience is the cap on time.

mod acp;
mod files;
mod lsp;
mod page;
mod tools;
mod wire;

use std::process::Command;

use serde_json::{Value, json};
use tandem_harness::{Finished, Project, Reply};

use crate::scenario::*;

const MIB: usize = 1 << 20;
const MOST_MEMORY: usize = 512 * MIB;

/// `tandem ARGUMENTS`, which the shell reads.
fn capped(project: &Project, arguments: &str) -> Command {
    let script = format!(r#"ulimit -d {} && exec "$0" {arguments}"#, MOST_MEMORY / 1024);
    let mut command = project.command("sh");
    command.args(["-c", &script]).arg(project.binary());
    command
}

#[track_caller]
fn run(project: &Project, arguments: &str, input: &str) -> Finished {
    let arguments = format!("run --mode {BYPASS} --trust {arguments}");
    project.start(&mut capped(project, &arguments), input).finish()
}

#[track_caller]
fn shell(project: &Project, script: &str) {
    succeeds(project.start(project.command("sh").args(["-c", script]), "").finish());
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}
