//! 2,000 steps in a small window, through cancels, kills and changes of model.

use std::sync::mpsc;

use serde_json::json;
use tandem_harness::{PATIENCE, Reply, Signal};

use crate::scenario::*;
use crate::window::*;

const STEPS: usize = 2000;
const WINDOW: u64 = 32_000;
const TASK: &str = "Move every module to the new logger, and never touch vendor/.";

fn step(random: &mut fastrand::Rng, number: usize) -> Reply {
    let name = format!("f{}.txt", random.usize(0..12));
    let start = match random.usize(0..8) {
        0 => Reply::thinking(&filler("thought", random.usize(100..1500))),
        1 | 2 => Reply::text(&filler("remark", random.usize(100..2500))),
        _ => Reply::empty(),
    };
    let read = |random: &mut fastrand::Rng, most| {
        let part = json!({"file_path": name, "offset": random.usize(1..100), "limit": random.usize(1..most)});
        Reply::call("Read", part)
    };
    start.and(match random.usize(0..40) {
        0 => (0..8).map(|_| read(random, 500)).reduce(Reply::and).unwrap(),
        1 => Reply::bash("cat f1.txt f2.txt"),
        2..6 => Reply::write(&format!("out/{number}.txt"), &filler("new", random.usize(100..4000))),
        6..9 => Reply::call("Grep", json!({"pattern": format!("line {} ", random.usize(0..500))})),
        _ => read(random, 40),
    })
}

#[test]
fn the_task_survives_and_no_request_is_refused_twice() {
    let project = believing(WINDOW);
    (0..12).for_each(|number| project.write(&format!("f{number}.txt"), filler("old", 30_000)));
    let (mut random, mut steps) = (fastrand::Rng::with_seed(6), 0);
    // The test is told of each step, and of whether its request still held the task.
    let (sender, progress) = mpsc::channel();
    let tally = enforce(&project, WINDOW, true, move |request| {
        steps += 1;
        sender.send((steps, request.mentions(TASK))).unwrap();
        if steps > STEPS { done() } else { step(&mut random, steps) }
    });

    let mut random = fastrand::Rng::with_seed(7);
    let mut arguments = vec![TASK];
    'runs: loop {
        let model = SMALL[random.usize(0..2)];
        let run = project.spawn(&[&arguments[..], &["--mode", BYPASS, "--model", model]].concat());
        for _ in 0..random.usize(1..80) {
            let (step, has_task) = progress.recv_timeout(PATIENCE).expect("the run goes on");
            assert!(has_task, "the task was lost at step {step}");
            if step > STEPS {
                succeeds(run.finish());
                break 'runs;
            }
        }
        std::thread::sleep(std::time::Duration::from_micros(random.u64(0..20_000)));
        run.signal(if random.bool() { Signal::INT } else { Signal::KILL });
        assert_ne!(run.finish().code, Some(1));
        assert!(progress.try_iter().all(|(_, has_task)| has_task));
        arguments = vec!["--continue", "Go on."];
    }

    let log = std::fs::read_to_string(&project.logs()[0]).unwrap();
    let [trimmed, compacted] =
        ["trimmed", "compacted"].map(|kind| log.matches(&format!(r#"{{"type":"{kind}""#)).count());
    let tally = tally.lock().unwrap();
    eprintln!(
        "{trimmed} trims, {compacted} compactions, {} summaries, {} refusals",
        tally.summaries, tally.refusals
    );
    assert!(trimmed > 10 && compacted > 10 && tally.most_refusals_in_a_row < 2);
}
