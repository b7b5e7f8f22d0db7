//! A project with real inputs for every feature, and the servers around it.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tandem_harness::{Project, Protocol, Running, eventually};

use crate::player::Player;
use crate::{BYPASS, Bench, tool};

/// Says its port in a file, and logs nothing.
const WEB_SERVER: &str = "from http.server import *
SimpleHTTPRequestHandler.log_message = lambda *_: None
server = HTTPServer(('127.0.0.1', 0), SimpleHTTPRequestHandler)
print(server.server_port, file=open('../port', 'w'), flush=True)
server.serve_forever()";

pub struct Scene {
    pub model: Player,
    _web_server: Running,
    pub project: Project,
    pub site: String,
    /// A file of C from Linux.
    pub code: String,
    /// 1 in the small project, and 100 in the large one.
    pub scale: usize,
    serial: Cell<usize>,
}

impl Scene {
    pub fn new(bench: &Bench, is_large: bool) -> Self {
        let (project, samples) = (bench.project(), tool("TANDEM_BENCH_SAMPLES"));
        let (folders, code, inputs): (&[&str], _, _) = match is_large {
            false => (&["ipc"], "ipc/msgutil.c", ["small.image", "small.pdf", "small.html"]),
            true => (
                &["ipc", "fs", "kernel", "net"],
                "kernel/bpf/verifier.c",
                ["large.image", "large.pdf", "large.html"],
            ),
        };
        let mut copy = project.command("cp");
        copy.arg("-r").args(folders.iter().map(|folder| bench.tree.join(folder))).arg(".");
        assert!(copy.status().expect("cp runs").success());
        for (input, name) in inputs.iter().zip(["image", "manual.pdf", "page.html"]) {
            project.write(name, fs::read(Path::new(&samples).join(input)).expect("a sample"));
        }
        let skill = "---\ndescription: Checks a patch.\n---\nMind $ARGUMENTS.\n";
        project.write("../home/.config/tandem/skills/check/SKILL.md", skill);
        project.settings(settings());
        project.commit_all();
        // A version manager's shim would not run with the scratch HOME.
        let mut python = project.command(tool("TANDEM_BENCH_PYTHON"));
        let _web_server = project.start(python.args(["-c", WEB_SERVER]), "");
        let port = eventually("the web server", || {
            fs::read_to_string(project.path("../port")).ok()?.trim().parse::<u16>().ok()
        });
        Self {
            model: Player::new(&project),
            _web_server,
            site: format!("http://127.0.0.1:{port}"),
            code: project.read(code),
            project,
            scale: if is_large { 100 } else { 1 },
            serial: Cell::new(0),
        }
    }

    /// A number that nothing has used, so that no call is answered from the one before.
    pub fn serial(&self) -> usize {
        self.serial.replace(self.serial.get() + 1)
    }

    /// Writes a new file, and returns its name.
    pub fn file(&self, extension: &str, content: impl AsRef<[u8]>) -> String {
        let name = format!("made/{}.{extension}", self.serial());
        self.project.write(&name, content);
        name
    }
}

fn settings() -> Value {
    let mcp = Path::new(&tool("TANDEM_BENCH_MCP")).to_owned();
    let server = mcp.join("node_modules/.bin/mcp-server-everything");
    let hook = json!({"matcher": "CronList", "hooks": [{"type": "command", "command": "true"}]});
    json!({
        "permissions": {"defaultMode": BYPASS, "allow": ["WebFetch(domain:127.0.0.1)"]},
        "models": {Protocol::Messages.model_name(): {"contextWindow": 4_000_000}},
        "mcpServers": {"everything": {"command": mcp.join("node"), "args": [server, "stdio"]}},
        "hooks": {"PreToolUse": [hook]},
    })
}
