//! Takes out of a command's output what would be paid for in every later request, and never used.

use std::path::Path;

const SHORTEST_RUN: usize = 5;
/// A command with one of these words shows a file, or asks for each line.
const DELIBERATE: [&str; 12] =
    ["cat", "head", "tail", "grep", "rg", "sed", "awk", "git", "diff", "-v", "-vv", "--verbose"];

pub fn is_wanted_whole(command: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || "|;&()".contains(c));
    words.any(|word| DELIBERATE.contains(&word))
}

/// A run keeps its last line, which tells what was going on when an error came.
pub fn fold_progress(output: &str) -> String {
    let lines: Vec<_> = output.split('\n').collect();
    let fold = |run: &[&str]| match run {
        [folded @ .., last] if run.len() >= SHORTEST_RUN => format!(
            "[{} lines of progress or passing tests left out; `| cat` keeps them]\n{last}",
            folded.len()
        ),
        _ => run.join("\n"),
    };
    let runs = lines.chunk_by(|a, b| is_progress(a) && is_progress(b));
    runs.map(fold).collect::<Vec<_>>().join("\n")
}

fn is_progress(line: &str) -> bool {
    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        // Cargo
        ["Compiling" | "Checking" | "Downloaded", _, version, ..] => version.starts_with('v'),
        // pip
        ["Requirement", "already", "satisfied:", ..] => true,
        // Rust's and Python's own test runners, then Node's and Jest
        [.., "...", "ok"] | ["✔" | "✓", _, ..] => true,
        // pytest, whose marks are for passed, skipped and expected to fail
        [.., marks, "[", share] | [.., marks, share @ "[100%]"] => {
            share.ends_with("%]") && marks.chars().all(|mark| ".sx".contains(mark))
        }
        _ => false,
    }
}

/// Drops `root` from places such as `/root/a.py:3` and `"/root/a.py", line 3`. A path that stands
/// alone may be the very answer, so it stays.
pub fn shorten_places(output: &str, root: &Path) -> String {
    let root = format!("{}/", root.display());
    let shorten = |line: &str| {
        let (before, rest) = line.split_once(&root)?;
        let after = &rest[rest.find([':', '"', '(', ' '])?..];
        let number = [":", "(", "\", line "].iter().find_map(|mark| after.strip_prefix(mark))?;
        let starts_path = before.is_empty() || before.ends_with([' ', '\t', '"', '(']);
        (starts_path && number.starts_with(|c: char| c.is_ascii_digit()))
            .then(|| [before, rest].concat())
    };
    let lines = output.split('\n').map(|line| shorten(line).unwrap_or_else(|| line.to_owned()));
    lines.collect::<Vec<_>>().join("\n")
}
