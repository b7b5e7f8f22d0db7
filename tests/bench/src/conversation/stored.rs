//! Commands on a stored conversation, and on a list of them.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use tandem_harness::{Project, Protocol, Reply, Setup, eventually};

use super::play::play;
use super::{LINEAR, code};
use crate::Bench;
use crate::measure::{Amount, row};
use crate::usage::Usage;

pub const ROUNDS_A_TURN: usize = 10;
const BYTES_A_ROUND: usize = 2500;
/// Some 170,000 tokens.
const USUAL_TURNS: usize = 20;

/// A command, and the words of its answer. `ID` stands for the conversation's.
const COMMANDS: [(&str, &str); 5] = [
    ("/resume ID", "Resumed"),
    ("/export a.md", "Exported"),
    ("/export a.html", "Exported"),
    ("/rewind conversation", "Rewound"),
    ("/compact", "with a summary"),
];

pub fn run(bench: &Bench) {
    let [usual, large] = [USUAL_TURNS, 10 * USUAL_TURNS].map(|turns| commands(bench, turns));
    for (index, (command, _)) in COMMANDS.iter().enumerate() {
        let what = format!("CPU of `{command}` at 2,000 rounds, against 200");
        row(&what, large.0[index], usual.0[index], LINEAR);
    }
    row("Peak memory after all of those", Amount::Bytes(large.1), Amount::Bytes(usual.1), LINEAR);
    let [usual, large] = [100, 1000].map(|count| list(bench, count));
    row("CPU of `/resume` with 1,000 conversations, against 100", large, usual, LINEAR);
}

/// Plays one turn, and repeats it in the log. Returns the conversation's folder.
pub fn make(bench: &Bench, project: &Project, turns: usize) -> PathBuf {
    let code = code(bench, ROUNDS_A_TURN * BYTES_A_ROUND);
    let lines: Vec<_> = code.split_inclusive('\n').collect();
    let step = |(number, lines): (usize, &[&str])| {
        let name = format!("part{number}.txt");
        project.write(&name, lines.concat());
        Reply::text("Next part.").and(Reply::read(&name)).with_id(&format!("first_turn_{number}"))
    };
    play(project, &[], lines.chunks(lines.len().div_ceil(ROUNDS_A_TURN)).enumerate().map(step));
    let log = project.logs().pop().expect("a log");
    let mut text = fs::read_to_string(&log).expect("it is text");
    let is_repeated = |line: &&str| {
        !["header", "prefix"].iter().any(|kind| line.starts_with(&format!(r#"{{"type":"{kind}""#)))
    };
    let turn: String = text.split_inclusive('\n').filter(is_repeated).collect();
    text.extend((1..turns).map(|number| turn.replace("first_turn_", &format!("turn_{number}_"))));
    fs::write(&log, text).expect("a scratch file");
    log.parent().expect("a folder").to_owned()
}

fn commands(bench: &Bench, turns: usize) -> ([Duration; COMMANDS.len()], u64) {
    let project = bench.project();
    let model = Protocol::Messages.model_name();
    project.settings(json!({"models": {model: {"contextWindow": 4_000_000}}}));
    let folder = make(bench, &project, turns);
    project.model.otherwise(|_| Reply::text("Notes.").fresh_prefix());
    let id = folder.file_name().expect("an id").to_string_lossy();
    let editor = Setup::plugin().start(&project);
    let times = COMMANDS.map(|(command, answer)| {
        let (before, said) = (Usage::of(&editor), editor.events("notice").len());
        editor.prompt(&command.replace("ID", &id));
        let is_answer = |notice: &serde_json::Value| notice["text"].to_string().contains(answer);
        eventually(command, || editor.events("notice")[said..].iter().any(is_answer).then_some(()));
        Usage::of(&editor).since(&before).0
    });
    assert_eq!(project.read("a.md").matches("Next part.").count(), turns * ROUNDS_A_TURN);
    (times, editor.server_peak_bytes())
}

fn list(bench: &Bench, count: usize) -> Duration {
    let project = bench.project();
    let first = make(bench, &project, 1);
    for number in 1..count {
        let copy = first.with_file_name(format!("20270101-{number:08x}"));
        fs::create_dir(&copy).expect("a scratch folder");
        fs::hard_link(first.join("log.jsonl"), copy.join("log.jsonl")).expect("a scratch file");
    }
    let editor = Setup::plugin().start(&project);
    let before = Usage::of(&editor);
    editor.prompt("/resume");
    editor.wait_for_notice(&format!("{count} conversations"));
    Usage::of(&editor).since(&before).0
}
