//! Subagents, forks, the coordinator and teams.

mod background;
mod coordinator;
mod crowd;
mod definitions;
mod remote;
mod servers;
mod subagents;
mod teams;
mod worktrees;

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup, eventually};

use crate::scenario::*;

const GENERAL: &str = "general-purpose";

fn agent(kind: &str, task: &str) -> Reply {
    Reply::call("Agent", json!({"subagent_type": kind, "prompt": task}))
}

fn in_background(name: &str, task: &str) -> Reply {
    let input =
        json!({"subagent_type": GENERAL, "prompt": task, "name": name, "run_in_background": true});
    Reply::call("Agent", input)
}

fn send(to: &str, message: &str) -> Reply {
    Reply::call("SendMessage", json!({"to": to, "message": message}))
}

fn define(project: &Project, name: &str, fields: &str) {
    let text =
        format!("---\nname: {name}\ndescription: For tests\n{fields}\n---\nYou are the {name}.\n");
    project.write(&format!(".claude/agents/{name}.md"), text);
}

/// Waits until the editor shows this state for an agent or a task.
#[track_caller]
fn shown(editor: &Editor, id: &str, state: &str) -> Value {
    eventually(&format!("{id} to be {state}"), || {
        let all = editor.events("tasks").pop()?["tasks"].as_array()?.clone();
        all.into_iter().find(|one| one["id"] == id && string(&one["state"]).starts_with(state))
    })
}
