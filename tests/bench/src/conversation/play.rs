//! Plays a script, and notes what the server has used by each request.

use std::fs;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tandem_harness::{Finished, Project, Reply, Request, eventually};

use crate::BYPASS;
use crate::usage::Usage;

/// From one reply to the next request.
#[derive(Clone, Copy)]
pub struct Round {
    pub wall: Duration,
    /// The server's own, without its children's.
    pub cpu: Duration,
}

pub struct Played {
    pub rounds: Vec<Round>,
    /// From the first request to the exit, on the thread that reads and shows replies.
    pub cpu: Duration,
    pub last: Request,
    pub finished: Finished,
}

/// With `tandem run ARGS`. The script's replies are followed by one that ends the turn.
pub fn play(project: &Project, args: &[&str], replies: impl IntoIterator<Item = Reply>) -> Played {
    let (id, marks) = (Arc::new(OnceLock::new()), Arc::new(Mutex::new(Vec::new())));
    let (server, noted, mut replies) =
        (id.clone(), marks.clone(), Vec::from_iter(replies).into_iter());
    project.model.otherwise(move |request| {
        noted.lock().expect("no panic").push((Instant::now(), Usage::of_process(*server.wait())));
        // A true count, since a low one is taken for a prompt that the server has cut.
        let reply = replies.next().unwrap_or_else(|| Reply::text("Done."));
        reply.usage(request.size as u64 / 4, 10).fresh_prefix()
    });
    // The harness would print its progress among the figures.
    let mut run = project.command("sh");
    run.args(["-c", r#"exec "$0" run "$@" 2> ../stderr"#]).arg(project.binary());
    let running = project.start(run.args(["Go.", "--mode", BYPASS]).args(args), "");
    let id = *id.get_or_init(|| running.id());
    // Its counts can be read until it is reaped.
    eventually("the run to end", || has_exited(id).then_some(()));
    let (at_exit, finished) = (Usage::of_process(id), running.finish());
    assert_eq!(finished.code, Some(0), "{}", project.read("../stderr"));
    let marks = marks.lock().expect("no panic");
    let round = |pair: &[(Instant, Usage)]| Round {
        wall: pair[1].0 - pair[0].0,
        cpu: pair[1].1.since(&pair[0].1).0,
    };
    Played {
        rounds: marks.windows(2).map(round).collect(),
        cpu: at_exit.since(&marks[0].1).0,
        last: project.model.last_request(),
        finished,
    }
}

fn has_exited(id: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{id}/status")).expect("it is not reaped");
    status.contains("State:\tZ")
}
