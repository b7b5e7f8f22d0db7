//! The model's tools.

use serde_json::{Value, json};
use tandem_harness::Reply;

use super::scene::Scene;
use super::{Figure, FrontEnd, turn};
use crate::measure::median;

const REPEATS: usize = 5;

/// What is timed, words of its result, and the call.
type Call = (&'static str, &'static str, fn(&Scene) -> Reply);

const CALLS: [Call; 20] = [
    ("`Read`", "#include", |scene| Reply::read(&scene.file("txt", &scene.code))),
    ("`Edit`", "Edited", |scene| {
        Reply::edit(&scene.file("txt", format!("@old@\n{}", scene.code)), "@old@", "@new@")
    }),
    ("`Write`", "Created", |scene| {
        Reply::write(&format!("made/{}.txt", scene.serial()), &scene.code)
    }),
    ("`Glob`", "ipc/", |_| Reply::call("Glob", json!({"pattern": "**/msg*.c"}))),
    ("`Grep`", "ipc/", |_| Reply::call("Grep", json!({"pattern": "ksys_msgget"}))),
    ("An outline", "static", |scene| {
        let file = scene.file("c", &scene.code);
        Reply::call("LSP", json!({"operation": "outline", "file_path": file}))
    }),
    ("A command and its output", "Printed.", |scene| {
        Reply::bash(&format!("seq {}; echo Printed.", scene.scale.pow(3)))
    }),
    ("A command that changes files", "Made.", |scene| {
        let (folder, count) = (format!("made/{}", scene.serial()), scene.scale);
        Reply::bash(&format!("mkdir {folder}; seq {count} | split -l 1 - {folder}/; echo Made."))
    }),
    ("An image", "An image: ", |scene| {
        Reply::read(&scene.file("png", scene.project.bytes("image")))
    }),
    ("A PDF", "Page 1", |scene| Reply::read(&scene.file("pdf", scene.project.bytes("manual.pdf")))),
    ("Reading a notebook", "print", |scene| Reply::read(&notebook(scene))),
    ("Editing a notebook", "Edited", |scene| {
        let input = json!({"notebook_path": notebook(scene), "new_source": "1", "cell_type": "code",
            "edit_mode": "insert", "cell_id": "c0"});
        Reply::call("NotebookEdit", input)
    }),
    ("A web page", "Debian", |scene| {
        Reply::call(
            "WebFetch",
            json!({"url": format!("{}/page.html?{}", scene.site, scene.serial())}),
        )
    }),
    ("An MCP tool", "Echo: ", |scene| {
        Reply::call("mcp__everything__echo", json!({"message": scene.code}))
    }),
    ("`ToolSearch`", "mcp__everything__echo", |_| {
        Reply::call("ToolSearch", json!({"query": "echo"}))
    }),
    ("A skill", "instructions follow", |scene| {
        Reply::call("Skill", json!({"skill": "check", "args": scene.serial().to_string()}))
    }),
    ("A to-do list", "Saved", |scene| {
        let todo = |_| json!({"content": format!("Step {}", scene.serial()), "status": "pending"});
        Reply::call("TodoWrite", json!({"todos": Value::from_iter((0..scene.scale).map(todo))}))
    }),
    ("A call with a hook", "Nothing is scheduled", |_| Reply::call("CronList", json!({}))),
    ("A subagent", "Reported.", |scene| subagent(scene, None)),
    ("A subagent in a worktree", "Reported.", |scene| subagent(scene, Some("worktree"))),
];

pub fn time(scene: &Scene, front_end: &mut dyn FrontEnd) -> Vec<Figure> {
    let figures = CALLS.map(|(what, expected, call)| {
        let replies = [(); REPEATS].map(|()| call(scene));
        let once = |reply| {
            let (time, result) = scene.model.call(reply);
            assert!(result.contains(expected), "{what}: {expected:?} is not in {result:.500}");
            time
        };
        (what, turn(scene, front_end, || median(replies.map(once))))
    });
    figures.into()
}

fn notebook(scene: &Scene) -> String {
    let cell = |number| {
        let source = format!("print({number})\n").repeat(20);
        json!({"cell_type": "code", "id": format!("c{number}"), "metadata": {}, "source": source, "outputs": []})
    };
    let cells = Value::from_iter((0..10 * scene.scale).map(cell));
    let book = json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    scene.file("ipynb", format!("{book:#}"))
}

fn subagent(scene: &Scene, isolation: Option<&str>) -> Reply {
    let task = format!("Task {}.", scene.serial());
    scene.project.model.agent(&task, [Reply::read("ipc/msg.c"), Reply::text("Reported.")]);
    let input = json!({"subagent_type": "general-purpose", "prompt": task, "isolation": isolation});
    Reply::call("Agent", input)
}
