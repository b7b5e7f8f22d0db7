//! Times the built binary, with the scripted model and editor of the tests. Start it with
//! `tests/bench/run`.
//!
//! Each figure is a ratio of two measures from one run, since times alone follow the machine.

mod acp;
mod conversation;
mod editing;
mod measure;
mod neovim;
mod player;
mod search;
mod tour;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;

use tandem_harness::Project;

type Group = (&'static str, fn(&Bench));

const GROUPS: [Group; 5] = [
    ("search", search::run),
    ("editing", editing::run),
    ("conversation", conversation::run),
    ("neovim", neovim::run),
    ("tour", tour::run),
];

const BYPASS: &str = "bypassPermissions";

pub struct Bench {
    binary: PathBuf,
    /// Linux's source, which is only read.
    pub tree: PathBuf,
}

impl Bench {
    pub fn project(&self) -> Project {
        Project::new(&self.binary)
    }
}

/// Something that `tests/bench/run` has found or installed.
fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: use tests/bench/run"))
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names = GROUPS.map(|(name, _)| name);
    let (bench, chosen) = match &arguments[..] {
        [binary, tree, chosen @ ..] if chosen.iter().all(|name| names.contains(&&**name)) => {
            (Bench { binary: binary.into(), tree: tree.into() }, chosen)
        }
        _ => {
            eprintln!("Usage: tandem-bench BINARY TREE [{}]...", names.join("|"));
            return ExitCode::from(2);
        }
    };
    for (name, run) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|one| one == name) {
            run(&bench);
        }
    }
    ExitCode::SUCCESS
}
