//! `Grep`, `Glob` and `@` completion in the Linux tree, against ripgrep and fzf.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup};

use crate::measure::{Amount, median, row, timed};
use crate::player::Player;
use crate::usage::Usage;
use crate::{Bench, tool};

const RUNS: usize = 5;
/// From rare to common in Linux.
const IDENTIFIERS: [&str; 5] =
    ["tcp_rcv_established", "vfs_read", "copy_process", "schedule_timeout", "kmalloc_array"];
const UNHELPED: &str = r"[A-Z]{3}_[0-9]{7}\b";

pub fn run(bench: &Bench) {
    crate::measure::heading("search");
    let rg = |arguments: &[&str]| ripgrep(bench, arguments);
    let count = |pattern: &str| rg(&["--count", pattern]);
    count(IDENTIFIERS[0]);

    let firsts = (0..RUNS).map(|_| {
        let project = bench.project();
        let model = Player::new(&project);
        let mut command = project.tandem();
        let running = project
            .start(command.current_dir(&bench.tree).args(["run", "--output", "json", "Look."]), "");
        model.wait();
        let (time, _) = grep(&model, json!({"pattern": IDENTIFIERS[0]}));
        drop(model);
        assert_eq!(running.finish().code, Some(0));
        time
    });
    let first = median(firsts);
    row("First `Grep` of a `run`, asked at once; rg", first, count(IDENTIFIERS[0]).0, Some(1.2));

    let first = median((0..RUNS).map(|_| {
        let project = bench.project();
        let (_editor, model) = prompted(bench, &project);
        grep(&model, json!({"pattern": IDENTIFIERS[0]})).0
    }));
    row("First `Grep`, after the model thought; rg", first, count(IDENTIFIERS[0]).0, Some(1.2));

    let project = bench.project();
    let (editor, model) = prompted(bench, &project);
    let unindexed = Amount::Bytes(editor.server_peak_bytes());
    grep(&model, json!({"pattern": IDENTIFIERS[0]}));
    Usage::at_rest(&editor);

    let against_rg = |what: &str, input: Value, arguments: &[&str], most| {
        let (expected_time, expected) = rg(&[&["--count"], arguments].concat());
        let ours = (0..RUNS).map(|_| {
            let (time, found) = grep(&model, input.clone());
            let is_cut = found.contains(&format!(" in {} files. ", expected.len()));
            assert!(is_cut || sorted(&found) == expected, "{input}: {found}");
            time
        });
        row(&format!("`Grep` {what}; rg"), median(ours), expected_time, Some(most));
    };
    for word in IDENTIFIERS {
        against_rg(&format!("for `{word}`"), json!({"pattern": word}), &[word], 0.2);
    }
    let word = "nf_conntrack_helper";
    against_rg("ignoring case", json!({"pattern": word, "-i": true}), &["-i", word], 0.2);
    let regex = r"struct\s+(sk_buff_head|rb_root_cached)\s+\w+;";
    against_rg("for a regex with words", json!({"pattern": regex}), &[regex], 1.2);
    against_rg("for a regex with none", json!({"pattern": UNHELPED}), &[UNHELPED], 1.2);

    let (listing, kconfigs) = rg(&["--files", "--type-add", "k:Kconfig", "--type", "k"]);
    let globs = (0..RUNS).map(|_| {
        let (time, found) = model.call(Reply::call("Glob", json!({"pattern": "**/Kconfig"})));
        assert!(found.lines().next().is_some_and(|name| kconfigs.iter().any(|one| one == name)));
        time
    });
    row("`Glob`; rg --files", median(globs), listing, None);
    let misreads = (0..RUNS).map(|_| {
        let (time, told) = model.call(Reply::read("kernel/workqeue.c"));
        assert!(told.contains("Near names: kernel/workqueue.c"), "{told}");
        time
    });
    row("`Read` of a misspelt name, with near names; rg --files", median(misreads), listing, None);

    let names = project.path("../names");
    fs::write(&names, rg(&["--files"]).1.join("\n")).expect("a scratch file");
    for query in ["s", "sched", "drvnetintel", "kernel/fork.c"] {
        let ours = (0..RUNS).map(|_| {
            timed(|| {
                let answer =
                    editor.request("tandem/complete", json!({"text": format!("@{query}")}));
                assert!(answer.expect("completions")["items"][0].is_object());
            })
        });
        let fzf = (0..RUNS).map(|_| {
            let mut fzf = Command::new(tool("TANDEM_BENCH_FZF"));
            fzf.args(["--filter", query]).stdin(fs::File::open(&names).expect("it was written"));
            timed(|| assert!(fzf.stdout(Stdio::null()).status().expect("fzf runs").success()))
        });
        row(&format!("Completing `@{query}`; fzf --filter"), median(ours), median(fzf), Some(1.0));
    }
    let peak = Amount::Bytes(editor.server_peak_bytes());
    row("Peak memory after all this; before the first search", peak, unindexed, None);
    model.finish();
    editor.finish_turn();
}

/// A server on the tree that has had time to list it, and waits for the model.
fn prompted<'p>(bench: &Bench, project: &'p Project) -> (Editor<'p>, Player) {
    std::os::unix::fs::symlink(&bench.tree, project.path("../tree")).expect("a scratch link");
    let (editor, model) =
        (Setup::plugin().folders(&["../tree"]).start(project), Player::new(project));
    editor.prompt("Look.");
    model.wait();
    Usage::at_rest(&editor);
    (editor, model)
}

/// The median time, and the sorted lines of output.
fn ripgrep(bench: &Bench, arguments: &[&str]) -> (Duration, Vec<String>) {
    let mut rg = Command::new(tool("TANDEM_BENCH_RG"));
    rg.args(["--no-config", "--hidden", "--glob=!.git"]).args(arguments);
    rg.current_dir(&bench.tree).stdin(Stdio::null());
    let mut output = Vec::new();
    let time = median((0..RUNS).map(|_| timed(|| output = rg.output().expect("rg runs").stdout)));
    (time, sorted(&String::from_utf8_lossy(&output)))
}

fn sorted(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

/// The time of a count, and what it found.
fn grep(model: &Player, mut input: Value) -> (Duration, String) {
    input["output_mode"] = "count".into();
    let (time, found) = model.call(Reply::call("Grep", input));
    assert!(found.contains(':'), "{found}");
    (time, found)
}
