//! The examples of docs/extending.md, taken from the page and run.

use std::{env, fs};

use serde_json::json;
use tandem_harness::{Project, Reply, Request};

use crate::page::Page;
use crate::{project, repository, tandem};

/// With the page's files in it, and trusted.
fn extended() -> Project {
    let mut project = project();
    let own = project.binary().parent().unwrap().to_owned();
    let servers = ["mcp", "mcp/node_modules/.bin"].map(|it| repository().join(".tools").join(it));
    assert!(servers[1].exists(), "the MCP servers are missing: tests/run installs them");
    let path = env::var_os("PATH").unwrap();
    let folders = [own].into_iter().chain(servers).chain(env::split_paths(&path));
    project.set_env("PATH", env::join_paths(folders).unwrap());
    for block in Page::read("docs/extending.md").blocks.iter().filter(|it| it.language != "sh") {
        project.write(&block.label, &block.text);
    }
    tandem(&project, &["run", "/trust"]);
    project
}

/// The page's script that holds `word`.
fn script(word: &str) -> String {
    let mut blocks = Page::read("docs/extending.md").blocks.into_iter();
    blocks.find(|it| it.language == "sh" && it.text.contains(word)).expect(word).text
}

fn run(project: &Project, script: &str) -> String {
    let run = project.start(project.command("sh").args(["-ec", script]), "").finish();
    assert_eq!(run.code, Some(0), "{run:?}");
    run.stdout
}

fn last_request(
    project: &Project,
    args: &[&str],
    calls: impl IntoIterator<Item = Reply>,
) -> Request {
    project.model.script(calls.into_iter().chain([Reply::text("Done.")]));
    let run = project.run(args);
    assert!(run.code == Some(0) && !run.stderr.contains("arning"), "{run:?}");
    project.model.last_request()
}

#[test]
fn instructions_the_skill_and_the_command_reach_the_model() {
    let project = extended();
    let skill = Reply::call("Skill", json!({"skill": "release", "args": "1.2"}));
    let request = last_request(&project, &["/why src/a.py"], [skill]);
    assert!(request.system().contains("make test"), "{request:?}");
    assert!(request.mentions("git history of src/a.py") && request.mentions("version to 1.2"));
}

#[test]
fn the_hook_holds_the_turn_until_its_check_passes() {
    let project = extended();
    project.write("a.txt", "one\n");
    project.git(&["init", "-q"]);
    project.git(&["add", "a.txt"]);
    project.write("a.txt", "one \n");
    let replies =
        [Reply::text("Finished."), Reply::read("a.txt"), Reply::edit("a.txt", "one ", "one")];
    last_request(&project, &["Go.", "--mode", "acceptEdits"], replies);
    assert!(project.model.request(1).told().contains("trailing whitespace"));
}

#[test]
fn the_agent_works_with_its_own_prompt_and_tools() {
    let project = extended();
    project.model.agent("Check a.txt.", [Reply::text("No mistakes.")]);
    let call =
        Reply::call("Agent", json!({"subagent_type": "proofreader", "prompt": "Check a.txt."}));
    assert!(last_request(&project, &["Go."], [call]).mentions("No mistakes."));
    let (request, _) = project.model.requests_of("Check a.txt.");
    assert!(request.system().contains("spelling") && !request.tool_names().contains(&"Edit"));
}

#[test]
fn the_mcp_server_gives_its_tools() {
    let project = extended();
    fs::create_dir(project.home().join("notes")).unwrap();
    // The tests have the package already, and no network.
    let script = script("mcp add").replace("npx -y @modelcontextprotocol/", "mcp-");
    assert!(!script.contains("npx") && run(&project, &script).contains("notes: connected"));
}

#[test]
fn the_plugin_installs_and_its_command_runs() {
    let project = extended();
    run(&project, &script("plugin install"));
    assert!(last_request(&project, &["/kit:why b.py"], []).mentions("git history of b.py"));
}
