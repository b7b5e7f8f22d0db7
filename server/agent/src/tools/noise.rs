//! Takes out of a command's output what would be paid for in every later request, and never used.

use std::path::Path;

const SHORTEST_RUN: usize = 5;
/// A command with one of these words shows a file, or asks for each line.
const DELIBERATE: [&str; 14] = [
    "cat",
    "head",
    "tail",
    "grep",
    "rg",
    "sed",
    "awk",
    "jq",
    "yq",
    "git",
    "diff",
    "-v",
    "-vv",
    "--verbose",
];

pub fn is_wanted_whole(command: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || "|;&()/".contains(c));
    words.any(|word| DELIBERATE.contains(&word))
}

/// A run keeps its last line, which tells what was going on when an error came.
pub fn fold_progress(output: &str) -> String {
    let lines: Vec<_> = output.split('\n').collect();
    let fold = |run: &[&str]| match run {
        [folded @ .., last] if run.len() >= SHORTEST_RUN => {
            format!("[{} lines of progress or passing tests left out]\n{last}", folded.len())
        }
        _ => run.join("\n"),
    };
    // Any program may print a tick, so those count only under the totals of Node or Jest.
    let has_totals =
        lines.iter().any(|line| line.starts_with("ℹ pass ") || line.starts_with("Tests: "));
    let is_noise =
        |line: &str| is_progress(line) || (has_totals && line.trim_start().starts_with(['✔', '✓']));
    let runs = lines.chunk_by(|a, b| is_noise(a) && is_noise(b));
    runs.map(fold).collect::<Vec<_>>().join("\n")
}

/// Only exact forms, since what is left out cannot be had back.
fn is_progress(line: &str) -> bool {
    let words: Vec<_> = line.split_whitespace().collect();
    let is_aside = |word: &str| word.starts_with('(') && word.ends_with(')');
    match words[..] {
        // Cargo
        ["Compiling" | "Checking" | "Downloaded", _, version, ref rest @ ..] => {
            version.strip_prefix('v').is_some_and(|number| number.starts_with(char::is_numeric))
                && rest.iter().copied().all(is_aside)
        }
        // pip
        ["Requirement", "already", "satisfied:", ..] => true,
        // Rust's and Python's own test runners
        ["test", _, "...", "ok"] => true,
        [_, place, "...", "ok"] => is_aside(place),
        // pytest, whose marks are for passed, skipped and expected to fail
        [ref file @ .., marks, "[", share] | [ref file @ .., marks, share @ "[100%]"] => {
            share.ends_with("%]")
                && marks.chars().all(|mark| ".sx".contains(mark))
                && file.iter().all(|file| file.ends_with(".py"))
        }
        _ => false,
    }
}

/// Drops `root` from places such as `/root/a.py:3` and `"/root/a.py", line 3`, and says so. A path
/// that stands alone may be the very answer, so it stays.
pub fn shorten_places(output: &str, root: &Path) -> String {
    let root = format!("{}/", root.display());
    let shorten = |line: &str| {
        let (before, rest) = line.split_once(&root)?;
        let (name, after) = rest.split_at(rest.find([':', '"', '(', ' '])?);
        let number = [":", "(", "\", line "].iter().find_map(|mark| after.strip_prefix(mark))?;
        let starts_path = before.is_empty() || before.ends_with([' ', '\t', '"', '(']);
        let is_file = Path::new(name).extension().is_some();
        (starts_path && is_file && number.starts_with(|c: char| c.is_ascii_digit()))
            .then(|| [before, rest].concat())
    };
    let lines = output.split('\n').map(|line| shorten(line).unwrap_or_else(|| line.to_owned()));
    let short =
        format!("[project folder cut from paths]\n{}", lines.collect::<Vec<_>>().join("\n"));
    if short.len() < output.len() { short } else { output.to_owned() }
}
