//! The MCP client, against the reference servers, the official SDK and a server with faults.

mod browser;
mod config;
mod elicitation;
mod faults;
mod model;
pub mod oauth;
mod reference;
mod transports;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tandem_harness::{Editor, Finished, Project, Reply, Running, eventually};

use crate::scenario::*;

/// Something in `.tools/mcp`.
fn installed(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/mcp").join(name);
    assert!(path.exists(), "{name} is missing: tests/run installs it");
    path.to_string_lossy().into()
}

/// One of the npm packages' programs, or of the scripts in `servers`.
fn script(name: &str) -> String {
    match name.ends_with(".js") {
        true => format!("{}/../../tests/e2e/mcp/servers/{name}", env!("CARGO_MANIFEST_DIR")),
        false => installed(&format!("node_modules/.bin/{name}")),
    }
}

/// The entry of a local server.
fn local(name: &str, arguments: &[&str]) -> Value {
    let args = [&[script(name).as_str()], arguments].concat().iter().map(|&a| json!(a)).collect();
    let env = json!({"NODE_PATH": installed("node_modules")});
    json!({"command": installed("node"), "args": Value::Array(args), "env": env})
}

fn everything() -> Value {
    local("mcp-server-everything", &["stdio"])
}

fn scripted(faults: &[&str]) -> Value {
    local("scripted.js", &[&["stdio"], faults].concat())
}

/// A project whose one server is called `s`.
fn serving(entry: Value) -> Project {
    let project = project();
    project.settings(json!({"mcpServers": {"s": entry}}));
    project
}

pub struct Listening {
    pub port: String,
    _process: Running,
}

impl Listening {
    /// On a loopback port: a free one, or `port` again.
    fn start(project: &Project, name: &str, arguments: &[&str], port: Option<&str>) -> Self {
        let file = project.path("../port");
        let _ = fs::remove_file(&file);
        let mut node = project.command(installed("node"));
        node.args(["--require", &script("loopback.js"), &script(name)]).args(arguments);
        node.env("NODE_PATH", installed("node_modules")).env("PORT_FILE", &file);
        let _process = project.start(node.envs(port.map(|port| ("AGAIN_ON", port))), "");
        Self { port: eventually("a server to listen", || fs::read_to_string(&file).ok()), _process }
    }

    /// Starts it as the project's one server, `s`.
    pub fn serve(project: &Project, name: &str, arguments: &[&str], kind: &str) -> Self {
        let server = Self::start(project, name, arguments, None);
        project.settings(json!({"mcpServers": {"s": {"type": kind, "url": server.url(kind)}}}));
        server
    }

    fn url(&self, kind: &str) -> String {
        match kind {
            "ws" => format!("ws://127.0.0.1:{}", self.port),
            "sse" => format!("http://127.0.0.1:{}/sse", self.port),
            _ => format!("http://127.0.0.1:{}/mcp", self.port),
        }
    }
}

/// A call to a tool of the server `s`.
fn call(tool: &str, arguments: Value) -> Reply {
    Reply::call(&format!("mcp__s__{tool}"), arguments)
}

fn bare(tool: &str) -> Reply {
    call(tool, json!({}))
}

fn echo() -> Reply {
    call("echo", json!({"message": "héllo"}))
}

fn say(words: &str) -> Reply {
    call("say", json!({"words": words}))
}

/// Runs `tandem mcp ARGUMENTS`.
#[track_caller]
pub fn manage(project: &Project, arguments: &[&str]) -> Finished {
    project.start(project.tandem().arg("mcp").args(arguments), "").finish()
}

/// What the scripted servers have noted that begins with `start`.
fn heard(project: &Project, start: &str) -> Vec<String> {
    let all = fs::read_to_string(project.path("../heard")).unwrap_or_default();
    all.lines().filter(|line| line.starts_with(start)).map(str::to_owned).collect()
}

#[track_caller]
fn wait_to_hear(project: &Project, start: &str, times: usize) {
    eventually(start, || (heard(project, start).len() >= times).then_some(()));
}

fn pids(project: &Project) -> Vec<u32> {
    heard(project, "start ").iter().map(|line| line["start ".len()..].parse().unwrap()).collect()
}

/// Asks `/mcp` until it says `text`.
#[track_caller]
fn wait_for_state(editor: &Editor, text: &str) -> String {
    eventually(text, || Some(slash(editor, "/mcp")).filter(|said| said.contains(text)))
}
