//! Edits, review, checkpoints and rewinds, each at ten times the size of another run.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup};

use super::{Sources, turn};
use crate::Bench;
use crate::measure::{Amount, median, row};
use crate::usage::{Usage, cost};

const FILE: &str = "a.txt";

/// One server, and what each step has cost it.
struct Run<'p> {
    project: &'p Project,
    editor: Editor<'p>,
    figures: Vec<(&'static str, Amount)>,
    /// In place of the time waited, which for one file is mostly the scripted editor's and the disk's.
    counts_cpu: bool,
}

pub fn run(bench: &Bench, sources: &Sources) {
    compare(bench, "CPU, closed file of 100,000 lines, against 10,000", 10_000, |run, lines| {
        one_file(run, &sources.lines(lines), false)
    });
    compare(bench, "CPU, open file of 30,000 lines, against 3,000", 3_000, |run, lines| {
        one_file(run, &sources.lines(lines), true)
    });
    for (what, is_open) in [("CPU, closed file", false), ("CPU, open file", true)] {
        compare(bench, &format!("{what} of 5,000 lines, against 500"), 500, |run, lines| {
            whole_file(run, &sources.lines(lines), is_open)
        });
    }
    compare(bench, "100 files, against 10", 10, |run, count| edited_files(run, sources, count));
    compare(bench, "500 files, against 50", 50, |run, count| command(run, sources, count));
}

fn compare(bench: &Bench, what: &str, size: usize, job: impl Fn(&mut Run, usize)) {
    let once = |size| {
        let project = &bench.project();
        let editor = Setup::plugin().mode("bypassPermissions").start(project);
        let mut run = Run { project, editor, figures: Vec::new(), counts_cpu: false };
        // The first request pays for more than its edit.
        turn(project, &run.editor, Reply::call("Glob", json!({"pattern": "*"})));
        job(&mut run, size);
        run.figures.push(("peak memory", Amount::Bytes(run.editor.server_peak_bytes())));
        run.figures
    };
    let runs = [(); 3].map(|()| [10 * size, size].map(once));
    for (index, (step, _)) in runs[0][0].iter().enumerate() {
        let [large, small] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][index].1)));
        row(&format!("{what}: {step}"), large, small, Some(10.0));
    }
}

impl Run<'_> {
    fn step(&mut self, what: &'static str, work: impl FnOnce(&Self)) {
        let cost = cost(&self.editor, || work(self));
        self.figures.push((what, Amount::Time(if self.counts_cpu { cost.cpu } else { cost.wall })));
    }

    fn turn(&self, calls: Reply) {
        turn(self.project, &self.editor, calls);
    }

    fn decide(&self, command: &str, selector: Value) {
        let decide = || drop(self.editor.execute(command, json!([selector])).expect(command));
        let notice = self.editor.notice_after(decide);
        assert!(notice.starts_with("Kept") || notice.starts_with("Reverted"), "{notice}");
    }

    fn slash(&self, command: &str) {
        let notice = self.editor.notice_after(|| self.editor.prompt(command));
        assert!(notice.contains("Restored"), "{notice}");
    }

    fn open(&mut self, is_open: bool) {
        self.counts_cpu = true;
        if is_open {
            self.editor.open(FILE);
        }
        Usage::at_rest(&self.editor);
    }

    #[track_caller]
    fn expect(&self, text: &str) {
        assert!(self.project.read(FILE) == text, "the file is not as it should be");
    }
}

fn replace_all(old: &str, new: &str) -> Reply {
    let input =
        json!({"file_path": FILE, "old_string": old, "new_string": new, "replace_all": true});
    Reply::call("Edit", input)
}

fn one_file(run: &mut Run, text: &str, is_open: bool) {
    run.project.write(FILE, text);
    run.open(is_open);
    run.step("a one-line edit", |run| run.turn(Reply::edit(FILE, "@note 20@", "@remark@")));
    run.expect(&text.replace("@note 20@", "@remark@"));
    run.step("its `/undo`", |run| run.slash("/undo"));
    run.expect(text);
    run.step("`replace_all` in each 100th line", |run| run.turn(replace_all("@note", "@one")));
    run.step("the same over those marks", |run| run.turn(replace_all("@one", "@two")));
    let first = json!({"uri": run.project.uri(FILE), "line": 50});
    run.step("keeping one hunk", |run| run.decide("tandem.keep", first));
    run.step("reverting the others", |run| run.decide("tandem.revert", json!({})));
    run.expect(&text.replacen("@note", "@two", 1));
    run.step("`/rewind` around that", |run| run.slash("/rewind 2"));
    run.expect(text);
}

fn whole_file(run: &mut Run, text: &str, is_open: bool) {
    run.turn(Reply::write(FILE, text));
    run.decide("tandem.keep", json!({}));
    run.open(is_open);
    let new = text.replace("return", "yield");
    run.step("`Write`", |run| run.turn(Reply::write(FILE, &new)));
    run.expect(&new);
}

/// Each file starts with the line `// old`. Returns a check of what those lines are now.
fn fill<'p>(run: &Run<'p>, sources: &Sources, count: usize) -> impl Fn(&str) + use<'p> {
    let project = run.project;
    for (index, (_, text)) in sources.0.iter().take(count).enumerate() {
        project.write(&format!("{index}.c"), format!("// old\n{text}"));
    }
    project.commit_all();
    Usage::at_rest(&run.editor);
    move |line| {
        assert!((0..count).all(|index| project.read(&format!("{index}.c")).starts_with(line)))
    }
}

fn edited_files(run: &mut Run, sources: &Sources, count: usize) {
    let expect = fill(run, sources, count);
    let edit = |index| Reply::edit(&format!("{index}.c"), "// old\n", "// new\n");
    let edits = (0..count).map(edit).fold(Reply::empty(), Reply::and);
    run.step("an edit of each", |run| run.turn(edits.clone()));
    expect("// new");
    run.step("reverting all", |run| run.decide("tandem.revert", json!({})));
    expect("// old");
    run.turn(edits);
    Usage::at_rest(&run.editor);
    run.step("keeping all", |run| run.decide("tandem.keep", json!({})));
    run.step("`/undo`", |run| run.slash("/undo"));
    expect("// old");
}

fn command(run: &mut Run, sources: &Sources, count: usize) {
    let expect = fill(run, sources, count);
    // After a command this long, a rewind asks whether the changes were its own.
    let command = Reply::bash("sed -i 1s/old/new/ *.c; sleep 1; date +%s%N");
    let ended = turn(run.project, &run.editor, command).trim().parse().expect("a time");
    let since = (UNIX_EPOCH + Duration::from_nanos(ended)).elapsed().expect("it is past");
    run.figures.push(("the checkpoint after a command that changes each", since.into()));
    expect("// new");
    Usage::at_rest(&run.editor);
    run.step("`/undo`, with its question", |Run { editor, .. }| {
        let notice = editor.notice_after(|| {
            editor.prompt("/undo");
            editor.approve(&editor.next_event("approval"), "all");
        });
        assert!(notice.contains("Restored"), "{notice}");
    });
    expect("// old");
    run.step("`/redo`", |run| run.slash("/redo"));
    expect("// new");
}
