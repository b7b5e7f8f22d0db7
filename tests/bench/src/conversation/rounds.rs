//! What a round costs the server late in a conversation, against what it costs early.

use serde_json::json;
use tandem_harness::{Project, Protocol, Reply};

use super::play::play;
use super::stored;
use crate::Bench;
use crate::measure::{median, row};

const ROUNDS: usize = 30;

pub fn run(bench: &Bench) {
    for protocol in Protocol::ALL {
        let [early, late] = [2, 20].map(|turns| {
            let project = Project::speaking(protocol, bench.project().binary());
            project
                .settings(json!({"models": {protocol.model_name(): {"contextWindow": 1_000_000}}}));
            stored::make(bench, &project, turns);
            let read = |number| {
                project.write(&format!("{number}.txt"), format!("Text {number}.\n"));
                Reply::read(&format!("{number}.txt"))
            };
            let played = play(&project, &["--continue"], (1..=ROUNDS).map(read));
            assert_eq!(played.last.all_results().len(), turns * stored::ROUNDS_A_TURN + ROUNDS);
            assert!(played.last.result().ok().contains(&format!("Text {ROUNDS}.")));
            median(played.rounds.iter().map(|round| round.cpu))
        });
        row(
            &format!("CPU of a round after 200 rounds, against 20: {protocol:?}"),
            late,
            early,
            Some(1.5),
        );
    }
}
