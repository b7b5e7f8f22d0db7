//! What the person asks for. Through `run`, each of these starts the program again.

use std::thread::sleep;
use std::time::Duration;

use tandem_harness::{PATIENCE, Reply};

use super::scene::Scene;
use super::{Figure, FrontEnd, turn};

pub fn time(scene: &Scene, front_end: &mut dyn FrontEnd) -> Vec<Figure> {
    let project = &scene.project;
    let text = format!("@old@\n{}", &scene.code[..scene.code.floor_char_boundary(10_000)]);
    let files: Vec<_> = (0..scene.scale).map(|_| scene.file("txt", &text)).collect();
    let edits = files.iter().map(|file| Reply::edit(file, "@old@", "@new@"));
    let edits = edits.fold(Reply::empty(), Reply::and);
    let all_start = |word| files.iter().rev().all(|file| project.read(file).starts_with(word));
    let edit = |front_end: &mut dyn FrontEnd| {
        // So that `/revert` takes back this turn alone.
        front_end.say("/keep");
        front_end.rest();
        turn(scene, front_end, || scene.model.call(edits.clone()));
        assert!(all_start("@new@"));
    };
    edit(front_end);
    let mut figures = vec![("`/revert`", until(front_end, "/revert", || all_start("@old@")))];
    edit(front_end);
    let (export, logs) = (format!("made/{}.html", scene.serial()), project.logs().len());
    figures.extend([
        ("`/undo`", until(front_end, "/undo", || all_start("@old@"))),
        ("`/redo`", until(front_end, "/redo", || all_start("@new@"))),
        ("`/export`", until(front_end, &format!("/export {export}"), || project.exists(&export))),
        ("`/fork`", until(front_end, "/fork", || project.logs().len() > logs)),
        ("A prompt with a file", until_request(scene, front_end, "Explain @ipc/msg.c please.")),
        ("`/compact`", until_request(scene, front_end, "/compact")),
    ]);
    figures
}

fn until(front_end: &mut dyn FrontEnd, line: &str, has_shown: impl Fn() -> bool) -> Duration {
    let sent = front_end.say(line);
    while !has_shown() {
        assert!(sent.elapsed() < PATIENCE, "{line} had no effect");
        sleep(Duration::from_micros(200));
    }
    let time = sent.elapsed();
    front_end.rest();
    time
}

fn until_request(scene: &Scene, front_end: &mut dyn FrontEnd, line: &str) -> Duration {
    let sent = front_end.say(line);
    let time = scene.model.wait().0 - sent;
    scene.model.finish();
    front_end.rest();
    time
}
