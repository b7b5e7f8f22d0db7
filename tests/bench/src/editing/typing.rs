//! What the person can feel: keystrokes, code actions, and a server that is left alone.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use tandem_harness::{Editor, Habits, Project, Reply, Setup};

use super::{Sources, turn};
use crate::Bench;
use crate::measure::{median, percentile, row, timed};
use crate::usage::{LULL, Usage};

const FILE: &str = "a.txt";
const KEYSTROKES: usize = 15;
const REQUESTS: usize = 600;
/// The runtime lets its spare threads go after ten seconds.
const WINDING_DOWN: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, PartialEq)]
enum Scene {
    Bare,
    Minified,
    MixedEndings,
    Marked,
    InMark,
    Asking,
}

pub fn keystrokes(bench: &Bench, sources: &Sources) {
    let neovim = || Setup::plugin().habits(Habits::NEOVIM);
    let cases = [
        ("", neovim(), Scene::Bare),
        (", all on one line", neovim(), Scene::Minified),
        (", with mixed line endings", neovim(), Scene::MixedEndings),
        (", beside an unreviewed change", neovim(), Scene::Marked),
        (", in an unreviewed change", neovim(), Scene::InMark),
        (", beside an unreviewed change, no plugin", Setup::plain(), Scene::Marked),
        (", with a pending approval", neovim(), Scene::Asking),
        (", with a pending approval, no plugin", Setup::plain(), Scene::Asking),
    ];
    let projects = cases.each_ref().map(|_| [bench.project(), bench.project()]);
    let mut typists = Vec::new();
    for ((_, setup, scene), projects) in cases.iter().zip(&projects) {
        for (project, lines) in projects.iter().zip([100_000, 100]) {
            typists.push(Typist::new(project, setup.clone(), *scene, sources, lines));
        }
    }
    // A person's pace, so that no keystroke shares its cost with the next.
    for _ in 0..KEYSTROKES {
        let look = |typist: &Typist| Usage::of(&typist.editor);
        thread::sleep(LULL);
        let before = Vec::from_iter(typists.iter().map(look));
        typists.iter().for_each(Typist::press);
        thread::sleep(LULL);
        for (typist, before) in typists.iter_mut().zip(before) {
            typist.costs.push(look(typist).since(&before).0);
        }
    }
    let costs = Vec::from_iter(typists.into_iter().map(Typist::finish));
    for ((how, ..), costs) in cases.iter().zip(costs.chunks(2)) {
        let what = format!("CPU for a keystroke in 100,000 lines, against 100{how}");
        row(&what, costs[0], costs[1], Some(3.0));
    }
}

struct Typist<'p> {
    project: &'p Project,
    editor: Editor<'p>,
    scene: Scene,
    /// The text just before the cursor.
    anchor: String,
    costs: Vec<Duration>,
}

impl<'p> Typist<'p> {
    fn new(project: &'p Project, setup: Setup, scene: Scene, from: &Sources, lines: usize) -> Self {
        let text = from.lines(lines - 2) + "@cursor@\n@end@\n";
        let text = match scene {
            Scene::Minified => text.replace('\n', " "),
            Scene::MixedEndings => text.replacen('\n', "\r\n", 1),
            _ => text,
        };
        project.write(FILE, text);
        let editor = setup.mode(if scene == Scene::Asking { "default" } else { "acceptEdits" });
        let editor = editor.start(project);
        editor.open(FILE);
        let note = format!("@note {}@", lines / 200);
        let edit = Reply::edit(FILE, &note, &format!("{note} one two"));
        match scene {
            Scene::Marked | Scene::InMark => _ = turn(project, &editor, edit),
            Scene::Asking => {
                project.model.script([edit, Reply::text("Done.")]);
                editor.prompt("Go.");
                editor.diagnostic(FILE);
            }
            _ => {}
        }
        let anchor = if scene == Scene::InMark { note + " one" } else { "@cursor@".to_owned() };
        Self { project, editor, scene, anchor, costs: Vec::new() }
    }

    fn press(&self) {
        self.editor.type_after(FILE, &self.anchor, "x");
    }

    /// Checks that the server has followed, and returns the cost of a keystroke.
    fn finish(self) -> Duration {
        let Self { project, editor, scene, anchor, costs } = self;
        if scene == Scene::Asking {
            editor.pick_action(FILE, "Agent: Allow");
            editor.finish_turn();
        } else if let Some(marks) = editor.events("changes").last() {
            assert_eq!(marks["version"], editor.buffer(FILE).version, "the marks are behind");
        }
        let typed = anchor + &"x".repeat(KEYSTROKES);
        let search = json!({"pattern": typed, "output_mode": "files_with_matches"});
        assert!(turn(project, &editor, Reply::call("Grep", search)).starts_with(FILE));
        median(costs)
    }
}

pub fn code_actions(bench: &Bench, sources: &Sources) {
    let (tree, file) = (bench.tree.display().to_string(), sources.0[0].0.display().to_string());
    let project = bench.project();
    let editor = Setup::plugin().folders(&[tree.leak()]).start(&project);
    editor.open(&file);
    let context = json!({"diagnostics": [], "triggerKind": 1});
    let range = editor.range_of(&file, "return");
    let ask = || {
        thread::sleep(Duration::from_millis(3));
        let actions = || editor.code_actions_in(&file, range.clone(), context.clone());
        timed(|| assert!(!actions().is_empty()))
    };
    let idle = Vec::from_iter((0..REQUESTS).map(|_| ask()));

    // No index helps these searches. Each starts as its call arrives, and a word goes with each request.
    let gates = Vec::from_iter((0..REQUESTS).map(|_| project.model.gate()));
    let search = Reply::call("Grep", json!({"pattern": r"\d{4}_\d{4}_\w{9}"}));
    let reply = gates.chunks(REQUESTS / 2).fold(Reply::empty(), |reply, gates| {
        let speak = |reply: Reply, gate| reply.and_text("word ").and_wait(gate);
        gates.iter().fold(reply.and(search.clone()), speak)
    });
    project.model.script([reply.and_wait(&project.model.gate())]);
    editor.prompt("Go.");
    gates[0].reached();
    let before = editor.server_cpu_time();
    let busy = Vec::from_iter(gates.iter().inspect(|gate| gate.open()).map(|_| ask()));
    let worked = editor.server_cpu_time() - before;
    assert!(worked > Duration::from_secs(1), "the searches took only {worked:?}");
    assert!(editor.events("text").len() > REQUESTS, "the reply did not stream");
    editor.cancel();
    editor.next_event("turnEnded");

    let what = "`codeAction` while the agent streams and searches, against idle";
    row(&format!("{what}: median"), median(busy.clone()), median(idle.clone()), None);
    row(&format!("{what}: 99th percentile"), percentile(busy, 99), percentile(idle, 99), Some(3.0));
}

/// Watches two servers that have nothing to do for as long as `other_work` takes.
pub fn while_idle(bench: &Bench, other_work: impl FnOnce() + Send) {
    let projects = [bench.project(), bench.project()];
    let editors = projects.each_ref().map(|project| {
        project.write("a.py", "one = 1\n");
        let editor = Setup::plugin().mode("bypassPermissions").start(project);
        editor.open("a.py");
        editor
    });
    let search = Reply::call("Grep", json!({"pattern": "one"}));
    let calls = search.and(Reply::edit("a.py", "1", "2")).and(Reply::bash("cp a.py b.py"));
    turn(&projects[1], &editors[1], calls);
    let (before, started) = thread::scope(|scope| {
        scope.spawn(other_work);
        thread::sleep(WINDING_DOWN);
        (editors.each_ref().map(Usage::of), Instant::now())
    });
    thread::sleep(WINDING_DOWN.saturating_sub(started.elapsed()));
    let names = ["before its first use", "after a turn"];
    for ((editor, before), when) in editors.iter().zip(before).zip(names) {
        let now = Usage::of(editor);
        let (cpu, wake_ups) = now.since(&before);
        let ended = if now.has_threads_of(&before) { "" } else { ", and threads came or went" };
        let what = format!("CPU of an idle server {when}, against the time watched");
        row(&format!("{what} ({wake_ups} wake-ups{ended})"), cpu, started.elapsed(), Some(0.0));
    }
}
