//! The plugin in real Neovim, in a terminal. Figures are the processor time of Neovim's own process.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use tandem_harness::neovim::{Nvim, done};
use tandem_harness::{Project, Reply};

use crate::Bench;
use crate::measure::{median, row, timed};

const MICROSECONDS_USED: &str = "(function(used)
  return (used.utime.sec + used.stime.sec) * 1000000 + used.utime.usec + used.stime.usec
end)(vim.uv.getrusage())";

/// For ten times the job. A cost that grew with its square would give 100.
const IN_PROPORTION: Option<f64> = Some(10.0);

/// Between two pieces of a reply.
const PAUSE: Duration = Duration::from_millis(10);

const PROSE: &str = "The **total** is rounded in `cart.c:12`, and again by the caller. ";
const CODE: &str = "  net += lines[i].price * lines[i].count; /* In cents. */\n";

pub fn run(bench: &Bench) {
    crate::measure::heading("neovim");
    start(bench, "with no file", &[]);
    start(bench, "with a file", &["cart.c"]);
    streaming(bench);
    row(
        "A keystroke in 100,000 lines, against 100",
        keystroke(bench, 100_000),
        keystroke(bench, 100),
        Some(3.0),
    );
    let tenfold = |what, job: fn(&Bench, usize) -> Duration, usual: usize| {
        row(what, job(bench, 10 * usual), job(bench, usual), IN_PROPORTION);
    };
    tenfold("An edit of 2,000 lines, against 200", rewrite, 200);
    tenfold("An edit that leaves 1,000 hunks marked, against 100", marked_hunks, 100);
    tenfold("A proposal of 1,000 hunks, against 100", proposed_hunks, 100);
    tenfold("Resuming 300 rounds, against 30", resume, 30);
    tenfold("1,000 lines of live output, against 100", live_output, 100);
    idle(bench);
}

pub fn with_binary<'p>(project: &'p Project, files: &[&str]) -> Nvim<'p> {
    let setup = format!("require('tandem').setup({{ cmd = {{ {:?}, 'lsp' }} }})", project.binary());
    Nvim::configured(project, &setup, files)
}

fn open<'p>(project: &'p Project, files: &[&str]) -> Nvim<'p> {
    let nvim = with_binary(project, files);
    // Loads the modules and the parsers, which would otherwise flatter the ratios.
    project.model.script([Reply::text(&(mixed() + "Ready.")).fresh_prefix()]);
    nvim.command("Agent begin");
    nvim.terminal.wait_for("Ready.");
    nvim.until_idle();
    nvim
}

fn in_mode(bench: &Bench, mode: &str) -> Project {
    let project = bench.project();
    project.settings(json!({"permissions": {"defaultMode": mode}}));
    project
}

fn used(nvim: &Nvim, expression: &str) -> Duration {
    Duration::from_micros(nvim.lua(expression).as_u64().expect("a whole number"))
}

/// `work` should wait by watching the screen, since a question to Neovim has a cost of its own.
fn cost(nvim: &Nvim, work: impl FnOnce()) -> Duration {
    let before = used(nvim, MICROSECONDS_USED);
    work();
    used(nvim, MICROSECONDS_USED) - before
}

fn turn_cost(nvim: &Nvim, call: Reply, last_shown: &str) -> Duration {
    cost(nvim, || {
        nvim.begin([call]);
        nvim.terminal.wait_for(last_shown);
    })
}

fn start(bench: &Bench, how: &str, files: &[&str]) {
    let mut project = bench.project();
    project.write("cart.c", CODE.repeat(100));
    // Found on PATH, as it is with no call of `setup()`.
    let bin = project.path("../bin");
    std::fs::create_dir(&bin).expect("a scratch folder");
    std::os::unix::fs::symlink(project.binary(), bin.join("tandem")).expect("a scratch file");
    project.set_env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").expect("PATH")));
    // What is scheduled first runs once the first screen is drawn.
    let config = format!(
        "vim.o.swapfile = false
         vim.api.nvim_create_autocmd('VimEnter', {{
           callback = vim.schedule_wrap(function() Drawn = {MICROSECONDS_USED} end),
         }})"
    );
    let once = |has_plugin: bool| {
        let launch = if has_plugin { Nvim::configured } else { Nvim::without_plugin };
        let nvim = launch(&project, &config, files);
        assert_eq!(nvim.lua("vim.fn.exists(':Agent') > 0"), has_plugin);
        if has_plugin && !files.is_empty() {
            nvim.until("#vim.lsp.get_clients({ bufnr = 0 })", 1);
        }
        [used(&nvim, "Drawn"), used(&nvim, MICROSECONDS_USED)]
    };
    let runs: Vec<_> = (0..31).map(|_| [once(true), once(false)]).collect();
    let figures = [("to the first screen", Some(1.05)), ("and what the plugin does then", None)];
    for (index, (what, most)) in figures.into_iter().enumerate() {
        let [with, without] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][index])));
        row(&format!("Start {how}, {what}, against no plugin"), with, without, most);
    }
}

fn mixed() -> String {
    format!("{PROSE}{PROSE}\n\n- Sum the lines\n- Round once\n\n```c\n{}```\n\n", CODE.repeat(3))
}

fn streaming(bench: &Bench) {
    let shapes = [
        ("paragraphs, lists and code", "", mixed()),
        ("one paragraph", "", PROSE.to_owned()),
        ("one code block", "```c\n", CODE.to_owned()),
    ];
    for (what, opening, part) in shapes {
        let [long, usual] = [50_000, 5_000].map(|bytes| {
            let project = bench.project();
            let text = opening.to_owned() + &part.repeat(bytes / part.len());
            stream(&project, &open(&project, &[]), &text, 100).0
        });
        row(&format!("Streaming 50 kB of {what}, against 5 kB"), long, usual, IN_PROPORTION);
    }

    let [(long, lasted), (usual, _)] = [1000, 10].map(|parts| {
        let project = bench.project();
        let nvim = open(&project, &[]);
        nvim.turn([Reply::text(&mixed().repeat(parts)).and_call("Glob", json!({"pattern": "*"}))]);
        stream(&project, &nvim, &mixed().repeat(2), 4)
    });
    row("100 tokens a second below 350 kB of chat, against 3.5 kB", long, usual, None);
    row("The same, against the time that it lasts", long, lasted, None);
}

/// Sends `text` in tokens, `burst` bytes between pauses. Returns what it cost and how long it took.
fn stream(project: &Project, nvim: &Nvim, text: &str, burst: usize) -> (Duration, Duration) {
    let (mut reply, mut gates) = (Reply::empty().in_tokens(), Vec::new());
    for piece in text.as_bytes().chunks(burst) {
        let gate = project.model.gate();
        reply = reply.and_wait(&gate).and_text(str::from_utf8(piece).expect("ASCII"));
        gates.push(gate);
    }
    project.model.script([reply.and_text("\nFINIS")]);
    nvim.command("Agent write");
    gates[0].reached();
    let mut lasted = Duration::ZERO;
    let cost = cost(nvim, || {
        lasted = timed(|| {
            for gate in gates {
                gate.open();
                sleep(PAUSE);
            }
            nvim.terminal.wait_for("FINIS");
        });
    });
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&nvim.chat()).contains(&words(text)), "the chat lacks part of the reply");
    (cost, lasted)
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// The mean over lines that are typed near the top, where a new line moves the most others.
fn keystroke(bench: &Bench, lines: usize) -> Duration {
    const LINE: &str = "typed by the person\n";
    let project = bench.project();
    project.write("a.txt", numbered(lines, |number| format!("{number} {CODE}")));
    let nvim = open(&project, &["a.txt"]);
    nvim.keys("10GO");
    let typed = LINE.repeat(20);
    let cost = cost(&nvim, || {
        typed.chars().for_each(|key| nvim.keys(&key.to_string().replace('\n', "<CR>")));
    });
    nvim.keys("<Esc>");
    let read = nvim.turn([Reply::call("Read", json!({"file_path": "a.txt", "limit": 50}))]);
    assert_eq!(read.result().ok().matches(LINE).count(), 20);
    cost / typed.len() as u32
}

fn rewrite(bench: &Bench, lines: usize) -> Duration {
    let project = in_mode(bench, "acceptEdits");
    let [old, new] = ["old", "new"].map(|word| numbered(lines, |n| format!("{word} {n} {CODE}")));
    project.write("a.txt", &old);
    let nvim = open(&project, &["a.txt"]);
    let cost = turn_cost(&nvim, Reply::edit("a.txt", &old, &new), "to review in 1 file");
    assert_eq!(nvim.text("a.txt"), new.trim_end());
    cost
}

/// A project with a file, and an edit that adds a line in `hunks` places of it.
fn scattered(bench: &Bench, mode: &str, hunks: usize) -> (Project, Reply) {
    let project = in_mode(bench, mode);
    let part = |n| format!("before {n}\n{}", numbered(9, |row| format!("{n}.{row} {CODE}")));
    project.write("a.txt", numbered(hunks, part));
    let edit = json!({
        "file_path": "a.txt", "old_string": "before", "new_string": "added\nafter", "replace_all": true,
    });
    (project, Reply::call("Edit", edit))
}

fn marked_hunks(bench: &Bench, hunks: usize) -> Duration {
    let (project, edit) = scattered(bench, "acceptEdits", hunks);
    let nvim = open(&project, &["a.txt"]);
    let cost = turn_cost(&nvim, edit, &format!("{hunks} changes to review"));
    assert_eq!(nvim.hunks("a.txt", "changes").matches("+added").count(), hunks);
    cost
}

fn proposed_hunks(bench: &Bench, hunks: usize) -> Duration {
    let (project, edit) = scattered(bench, "default", hunks);
    let nvim = open(&project, &["a.txt"]);
    let cost = turn_cost(&nvim, edit, "reject · next · review");
    assert_eq!(nvim.hunks("a.txt", "proposal").matches("+added").count(), hunks);
    nvim.command("Agent accept");
    nvim.finish();
    cost
}

fn resume(bench: &Bench, rounds: usize) -> Duration {
    let project = bench.project();
    project.write("a.txt", CODE.repeat(rounds));
    let read = |round| json!({"file_path": "a.txt", "offset": round + 1, "limit": 10});
    project.model.script((0..rounds).map(|n| Reply::text(&mixed()).and_call("Read", read(n))));
    project.model.script([done()]);
    let result = project.run(&["go", "--output", "json", "--max-turns", "1000"]).result();
    assert_eq!(project.model.requests().len(), rounds + 1, "{result}");
    let log = project.logs().remove(0);
    let id = log.parent().and_then(|folder| folder.file_name()).expect("a folder").display();

    let nvim = open(&project, &[]);
    let cost = cost(&nvim, || {
        nvim.command(&format!("Agent /resume {id}"));
        nvim.terminal.wait_for("All done.");
    });
    assert_eq!(nvim.chat().matches("✓ Read").count(), rounds);
    cost
}

fn live_output(bench: &Bench, lines: usize) -> Duration {
    let project = in_mode(bench, "bypassPermissions");
    let nvim = open(&project, &[]);
    let command = format!("for n in $(seq {lines}); do echo \"step $n\"; sleep 0.002; done");
    let cost = turn_cost(&nvim, Reply::bash(&command), "All done.");
    assert!(nvim.chat().contains(&format!("│ step {lines}")));
    cost
}

/// Both figures are little more than the cost of asking for them.
fn idle(bench: &Bench) {
    let rest = |nvim: Nvim| {
        sleep(Duration::from_millis(500));
        cost(&nvim, || sleep(Duration::from_secs(2)))
    };
    let project = bench.project();
    project.write("a.txt", CODE);
    let with = rest(open(&project, &["a.txt"]));
    let without = rest(Nvim::without_plugin(&project, "", &["-n", "a.txt"]));
    row("Two idle seconds after a turn, against no plugin", with, without, None);
}
