//! The interfaces, each reduced to what a person does with all of them.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use tandem_harness::neovim::Nvim;
use tandem_harness::{Editor, Project, Running, Setup};

use crate::acp::Acp;
use crate::tool;

type Start = for<'p> fn(&'p Project) -> Box<dyn FrontEnd + 'p>;

pub const FRONT_ENDS: [(&str, Start); 5] = [
    ("`run`", |project| Box::new(Run { project, running: None, continues: false })),
    ("LSP", |project| Box::new(Setup::plain().start(project))),
    ("ACP", |project| Box::new(Acp::start(project))),
    ("Neovim", |project| Box::new(crate::neovim::with_binary(project, &[]))),
    ("VS Code", |project| Box::new(VsCode::start(project))),
];

pub trait FrontEnd {
    /// Sends a prompt or a command, and returns when that was.
    fn say(&mut self, line: &str) -> Instant;

    /// Lets the end of a turn or a command pass, as a person would.
    fn rest(&mut self) {
        sleep(Duration::from_millis(250));
    }

    fn start_afresh(&mut self) {
        self.say("/clear");
        self.rest();
    }
}

struct Run<'p> {
    project: &'p Project,
    running: Option<Running>,
    continues: bool,
}

impl FrontEnd for Run<'_> {
    fn say(&mut self, line: &str) -> Instant {
        let (now, mut run) = (Instant::now(), self.project.command("sh"));
        // The harness would print its progress among the figures.
        run.args(["-c", r#"exec "$0" run "$@" 2> ../stderr"#]).arg(self.project.binary()).arg(line);
        run.args(self.continues.then_some("--continue"));
        (self.running, self.continues) = (Some(self.project.start(&mut run, "")), true);
        now
    }

    fn rest(&mut self) {
        let finished = self.running.take().expect("it was started").finish();
        assert_eq!(finished.code, Some(0), "{}", self.project.read("../stderr"));
    }

    fn start_afresh(&mut self) {
        self.continues = false;
    }
}

impl FrontEnd for Editor<'_> {
    fn say(&mut self, line: &str) -> Instant {
        let now = Instant::now();
        self.prompt(line);
        now
    }
}

impl FrontEnd for Acp {
    fn say(&mut self, line: &str) -> Instant {
        let now = Instant::now();
        self.prompt(line);
        now
    }

    fn rest(&mut self) {
        self.finish_turn();
    }
}

impl FrontEnd for Nvim<'_> {
    fn say(&mut self, line: &str) -> Instant {
        let now = Instant::now();
        self.command(&format!("Agent {line}"));
        now
    }
}

/// Drives `test/measure/tour.ts` in the extension, which answers each line once it is ready.
struct VsCode {
    playwright: Child,
    connection: BufReader<TcpStream>,
}

impl VsCode {
    fn start(project: &Project) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let port = listener.local_addr().expect("it is bound").port();
        let tandem = project.tandem();
        let variables = tandem
            .get_envs()
            .filter_map(|(name, value)| Some(format!("{}='{}'", name.display(), value?.display())));
        let prefix = format!("exec env -i {}", Vec::from_iter(variables).join(" "));
        let tour = json!({"port": port, "root": project.root(), "prefix": prefix});
        let mut npm = Command::new("npm");
        npm.args(["run", "--silent", "tour"]).current_dir(tool("TANDEM_BENCH_EXTENSION"));
        npm.env("TANDEM_TOUR", tour.to_string()).env("TANDEM_TEST_BINARY", project.binary());
        let playwright = npm.stdin(Stdio::null()).stdout(std::io::stderr()).spawn();
        listener.set_nonblocking(true).expect("a socket");
        let mut playwright = playwright.expect("npm runs");
        loop {
            if let Ok((stream, _)) = listener.accept() {
                return Self { playwright, connection: BufReader::new(stream) };
            }
            assert_eq!(playwright.try_wait().ok(), Some(None), "VS Code did not start");
            sleep(Duration::from_millis(50));
        }
    }
}

impl FrontEnd for VsCode {
    fn say(&mut self, line: &str) -> Instant {
        self.connection.get_mut().write_all(format!("{line}\n").as_bytes()).expect("it listens");
        let read = self.connection.read_line(&mut String::new());
        assert_eq!(read.ok(), Some(1), "VS Code has ended");
        Instant::now()
    }
}

impl Drop for VsCode {
    fn drop(&mut self) {
        let _ = self.connection.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.playwright.wait();
    }
}
