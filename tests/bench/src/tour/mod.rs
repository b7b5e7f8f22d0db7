//! Every feature through every interface, in a small project and in a large one.
//!
//! A call is timed from the model's reply to its next request. A command is timed from when it is
//! sent until its effect shows on disk or at the model.

mod calls;
mod commands;
mod front_ends;
mod scene;

use std::time::Duration;

use self::front_ends::{FRONT_ENDS, FrontEnd};
use self::scene::Scene;
use crate::Bench;
use crate::measure::Amount;

/// What was done, and how long it took.
type Figure = (&'static str, Duration);

pub fn run(bench: &Bench) {
    for (title, is_large) in [("tour, small inputs", false), ("tour, large inputs", true)] {
        let scene = Scene::new(bench, is_large);
        let columns = FRONT_ENDS.map(|(_, start)| {
            let mut front_end = start(&scene.project);
            let mut figures = calls::time(&scene, front_end.as_mut());
            figures.extend(commands::time(&scene, front_end.as_mut()));
            figures
        });
        let names = FRONT_ENDS.map(|(name, _)| name);
        println!("\n| {title} | {} |\n|---|{}", names.join(" | "), "---|".repeat(names.len()));
        for (index, (what, _)) in columns[0].iter().enumerate() {
            let times = columns.each_ref().map(|column| Amount::from(column[index].1).to_string());
            println!("| {what} | {} |", times.join(" | "));
        }
    }
}

/// Has the model make calls in a new conversation, so that its own work on a request stays small.
fn turn<T>(scene: &Scene, front_end: &mut dyn FrontEnd, calls: impl FnOnce() -> T) -> T {
    front_end.start_afresh();
    front_end.say("Go.");
    scene.model.wait();
    let outcome = calls();
    scene.model.finish();
    front_end.rest();
    outcome
}
