//! Skills and commands.

mod finding;
mod forks;
mod powers;
mod using;

use serde_json::json;
use tandem_harness::{Project, Reply, Request};

use crate::scenario::*;

const USER: &str = "../home/.config/tandem";

/// Writes `FOLDER/skills/NAME/SKILL.md`.
fn skill(project: &Project, folder: &str, name: &str, fields: &str, body: &str) {
    project.write(
        &format!("{folder}/skills/{name}/SKILL.md"),
        format!("---\n{fields}\n---\n{body}\n"),
    );
}

/// A project whose person has the skill `s`.
fn with_skill(fields: &str, body: &str) -> Project {
    let project = project_with("one\n");
    skill(&project, USER, "s", fields, body);
    project
}

fn call(name: &str) -> Reply {
    Reply::call("Skill", json!({"skill": name}))
}

/// The one request of a new conversation, and what the person is told.
#[track_caller]
fn ask(project: &Project, args: &[&str]) -> (Request, String) {
    project.model.script([done().fresh_prefix()]);
    let run = succeeds(project.run(args));
    (project.model.last_request(), run.stderr)
}

/// The skills in the system prompt, a line for each.
fn listing(request: &Request) -> String {
    let system = request.system();
    let listing = system.split_once("For the Skill tool:\n").map_or("", |(_, rest)| rest);
    listing.split("\n\n").next().unwrap().to_owned()
}
