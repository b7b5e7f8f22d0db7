//! Rounds, streaming, stored conversations and the other features, each small and ten times larger.

mod features;
mod play;
mod rounds;
mod stored;
mod streaming;

use std::fs;

use crate::Bench;

/// For ten times the job.
const LINEAR: Option<f64> = Some(10.0);

pub fn run(bench: &Bench) {
    crate::measure::heading("conversation");
    rounds::run(bench);
    streaming::run(bench);
    stored::run(bench);
    features::run(bench);
}

/// So many bytes of real code, in whole lines.
fn code(bench: &Bench, bytes: usize) -> String {
    let folder = fs::read_dir(&bench.tree).expect("the tree").flatten();
    let mut waiting: Vec<_> = folder.map(|entry| entry.path()).collect();
    waiting.retain(|path| !path.ends_with(".git"));
    waiting.sort();
    let mut code = String::new();
    while code.len() < bytes {
        let path = waiting.pop().expect("the tree has more text");
        let mut inside: Vec<_> =
            fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        inside.sort();
        waiting.extend(inside);
        code += &fs::read_to_string(path).unwrap_or_default();
    }
    code.truncate(code[..code.floor_char_boundary(bytes)].rfind('\n').map_or(0, |end| end + 1));
    code
}
