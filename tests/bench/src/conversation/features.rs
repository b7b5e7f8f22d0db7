//! The time from a reply to the next request, for calls that have much to get through.

use std::time::Duration;

use serde_json::{Value, json};
use tandem_harness::{Project, Reply};

use super::play::play;
use super::{LINEAR, code};
use crate::Bench;
use crate::measure::{median, row};

const REPEATS: usize = 9;

/// Sets a project up at a size, and returns the time of a call there.
type Feature = fn(&Bench, &Project, usize) -> Duration;

/// With the smaller size, and the most that ten times as much may cost.
const FEATURES: [(&str, usize, Option<f64>, Feature); 9] = [
    ("A command that prints 100 MB, against 10", 10, LINEAR, output),
    ("A sandboxed command among 20,000 files, against 2,000", 2000, LINEAR, sandbox),
    ("A command under 1,000 rules, against 100", 100, LINEAR, rules),
    ("A Read with 20 hooks that run, against 2", 2, LINEAR, hooks),
    ("A Read of a new file with 200 skills, against 20", 20, Some(1.5), skills),
    (
        "A Read of a new file with 200 scoped instruction files, against 20",
        20,
        LINEAR,
        instructions,
    ),
    ("A Read of a notebook of 2,000 cells, against 200", 200, LINEAR, notebook),
    ("30 subagents at once, against 3", 3, LINEAR, subagents),
    ("A Read after 1,000 other files, against 100", 100, LINEAR, many_files),
];

pub fn run(bench: &Bench) {
    for (what, size, most, feature) in FEATURES {
        let [small, large] = [size, 10 * size].map(|size| feature(bench, &bench.project(), size));
        row(what, large, small, most);
    }
}

/// The median time of the calls, each of whose results must hold `expected`.
fn time(project: &Project, calls: impl IntoIterator<Item = Reply>, expected: &str) -> Duration {
    let played = play(project, &["--trust"], calls);
    for result in played.last.all_results() {
        assert!(result.ok().contains(expected), "{expected:?} is not in {:.500}", result.text);
    }
    median(played.rounds.iter().map(|round| round.wall))
}

fn read_new(project: &Project, number: usize) -> Reply {
    let name = format!("src/{number}.txt");
    project.write(&name, "Some text.\n");
    Reply::read(&name)
}

fn reads(project: &Project) -> Duration {
    time(project, (0..REPEATS).map(|number| read_new(project, number)), "Some text.")
}

fn output(bench: &Bench, project: &Project, megabytes: usize) -> Duration {
    project.write("../text", code(bench, 1_000_000));
    let command = format!("cat{}; echo Printed.", " ../text".repeat(megabytes));
    time(project, vec![Reply::bash(&command); 3], "Printed.")
}

fn sandbox(_: &Bench, project: &Project, files: usize) -> Duration {
    project.settings(json!({"sandbox": {"enabled": true}}));
    (0..files).for_each(|number| project.write(&format!("{}/{number}.c", number / 20), ""));
    project.write("0/.env", "hush");
    project.write("probe", "cat 0/.env || echo Hidden.");
    time(project, vec![Reply::bash("sh probe"); REPEATS], "Hidden.")
}

fn rules(_: &Bench, project: &Project, count: usize) -> Duration {
    let each =
        |rule: &str| Value::from_iter((0..count / 4).map(|n| rule.replace('N', &n.to_string())));
    let deny = [each("Bash(dropN *)"), each("Read(**/privateN/**)")];
    let deny: Vec<_> = deny.iter().filter_map(Value::as_array).flatten().collect();
    let (allow, ask) = (each("Bash(toolN run *)"), each("Edit(lockedN/**)"));
    project.settings(json!({"permissions": {"allow": allow, "ask": ask, "deny": deny}}));
    project.write("a.txt", "Some text.\n");
    time(project, vec![Reply::bash("cat a.txt | sort > b.txt && cat b.txt"); REPEATS], "Some text.")
}

fn hooks(_: &Bench, project: &Project, count: usize) -> Duration {
    let hook = |number| json!({"type": "command", "command": format!("echo {number} >> ../ran")});
    let hooks = Value::from_iter((0..count).map(hook));
    project.settings(json!({"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": hooks}]}}));
    let time = reads(project);
    assert_eq!(project.read("../ran").lines().count(), count * REPEATS);
    time
}

fn skills(_: &Bench, project: &Project, count: usize) -> Duration {
    for number in 0..count {
        let text = format!("---\ndescription: Does job {number}.\n---\nDo job {number}.\n");
        project.write(&format!(".tandem/skills/job-{number}/SKILL.md"), text);
    }
    let time = reads(project);
    assert!(project.model.request(0).system().contains("job-0"));
    time
}

fn instructions(_: &Bench, project: &Project, count: usize) -> Duration {
    for number in 0..count {
        let text = format!("---\npaths: [\"src/{number}.txt\"]\n---\nMind rule {number}.\n");
        project.write(&format!(".tandem/rules/{number}.md"), text);
    }
    let time = reads(project);
    let last = project.model.last_request();
    assert!(last.mentions("Mind rule 1.") && !last.mentions("Mind rule 19."));
    time
}

fn notebook(bench: &Bench, project: &Project, cells: usize) -> Duration {
    let source = code(bench, 1000);
    let cell = |number| {
        let outputs = [json!({"output_type": "stream", "name": "stdout", "text": "Result.\n"})];
        json!({"cell_type": "code", "id": format!("c{number}"), "metadata": {}, "source": source, "outputs": outputs})
    };
    let cells = Value::from_iter((0..cells).map(cell));
    let book = json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    let read = |number| {
        project.write(&format!("{number}.ipynb"), format!("{book:#}"));
        Reply::read(&format!("{number}.ipynb"))
    };
    time(project, (0..3).map(read), "Result.")
}

fn subagents(_: &Bench, project: &Project, count: usize) -> Duration {
    let hire = |reply: Reply, number| {
        let task = format!("Task {number}.");
        project.model.agent(&task, [read_new(project, number), Reply::text("Reported.")]);
        reply.and_call("Agent", json!({"subagent_type": "general-purpose", "prompt": task}))
    };
    time(project, [(0..count).fold(Reply::empty(), hire)], "Reported.")
}

fn many_files(_: &Bench, project: &Project, count: usize) -> Duration {
    let earlier = (REPEATS..REPEATS + count).map(|number| read_new(project, number));
    let later = (0..REPEATS).map(|number| read_new(project, number));
    let played =
        play(project, &[], [earlier.fold(Reply::empty(), Reply::and)].into_iter().chain(later));
    assert_eq!(played.last.all_results().len(), count + REPEATS);
    // The scripted model's own work on so many results would hide the server's.
    median(played.rounds.iter().map(|round| round.cpu))
}
