//! Typing, edits, review, rewinds and checks, through `tandem lsp`.

mod changes;
mod language;
mod typing;

use std::fs;
use std::path::{Path, PathBuf};

use tandem_harness::{Editor, Project, Reply};

use crate::Bench;

pub fn run(bench: &Bench) {
    crate::measure::heading("editing");
    let sources = Sources::of(&bench.tree);
    typing::while_idle(bench, || {
        typing::keystrokes(bench, &sources);
        typing::code_actions(bench, &sources);
        changes::run(bench, &sources);
        language::run(bench);
    });
}

/// Real files of an everyday size.
struct Sources(Vec<(PathBuf, String)>);

impl Sources {
    fn of(tree: &Path) -> Self {
        let (mut found, mut paths) = (Vec::new(), vec![tree.to_owned()]);
        while found.len() < 500 {
            let path = paths.pop().expect("the tree has 500 C files");
            if path.is_dir() {
                let entries = fs::read_dir(path).expect("a folder").flatten();
                let mut inside = Vec::from_iter(entries.map(|entry| entry.path()));
                inside.sort();
                paths.extend(inside);
            } else if path.extension().is_some_and(|extension| extension == "c") {
                let is_everyday = |text: &String| (3_000..30_000).contains(&text.len());
                found.extend(fs::read_to_string(&path).ok().filter(is_everyday).map(|t| (path, t)));
            }
        }
        Self(found)
    }

    /// That many of their lines. The middle one of each hundred ends in `@note N@`, from 0.
    fn lines(&self, count: usize) -> String {
        let lines = self.0.iter().flat_map(|(_, text)| text.lines()).take(count);
        let noted = |(number, line)| match number % 100 {
            50 => format!("{line} @note {}@\n", number / 100),
            _ => format!("{line}\n"),
        };
        lines.enumerate().map(noted).collect()
    }
}

/// Plays a turn of one reply with calls, which must succeed, and returns the last one's result.
fn turn(project: &Project, editor: &Editor, calls: Reply) -> String {
    project.model.script([calls.fresh_prefix(), Reply::text("Done.")]);
    editor.prompt("Go.");
    editor.finish_turn();
    let results = project.model.last_request().results();
    results.iter().map(|result| result.ok().to_owned()).reduce(|_, last| last).expect("a result")
}
