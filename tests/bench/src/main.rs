//! Times the built binary, with the scripted model and editor of the tests. Start it with
//! `tests/bench/run`.
//!
//! Each figure is a ratio of two measures from one run, since times alone follow the machine.

mod conversation;
mod editing;
mod measure;
mod neovim;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use tandem_harness::Project;

type Group = (&'static str, fn(&Bench));

const GROUPS: [Group; 4] = [
    ("search", search::run),
    ("editing", editing::run),
    ("conversation", conversation::run),
    ("neovim", neovim::run),
];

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
            measure::heading(name);
            run(&bench);
        }
    }
    ExitCode::SUCCESS
}
