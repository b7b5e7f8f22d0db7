//! A strict LSP client with real buffers.
//!
//! A background thread answers the server, so a test can wait on the model or on a file without
//! stalling it.

mod agent;
mod buffers;
mod edits;
mod framing;
mod person;
mod position;
mod relay;
mod session;
mod setup;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::ChildStdout;
use std::sync::{Arc, mpsc};
use std::thread;

use serde_json::{Value, json};

pub use buffers::Buffer;
pub use setup::{Habits, Report, Setup, Stale};

use crate::process::{Running, Signal};
use crate::project::Project;
use crate::wait::Watched;
use position::Encoding;
use session::Session;

/// An editor connected to `tandem lsp`, made by [`Setup::start`].
///
/// The test fails on output that is not LSP, a message that the capabilities do not allow, or an
/// ill-formed edit. Dropping the editor shuts the server down and requires a clean exit.
pub struct Editor<'p> {
    project: &'p Project,
    /// `None` once it has exited.
    server: Option<Running>,
    session: Arc<Watched<Session>>,
    requests: Cell<u64>,
    /// How many things of each kind the test has taken, for the `next_*` methods.
    taken: RefCell<BTreeMap<String, usize>>,
}

impl<'p> Editor<'p> {
    #[track_caller]
    fn start(project: &'p Project, setup: Setup) -> Self {
        let mut server = Running::piped(project.tandem().arg("lsp"), &project.faults);
        let mut stdin = server.child.stdin.take().expect("piped");
        let stdout = server.child.stdout.take().expect("piped");
        let (outbox, queue) = mpsc::channel();
        thread::spawn(move || queue.iter().try_for_each(|sent| framing::write(&mut stdin, &sent)));
        let session = Watched::new(Session::new(setup.clone(), outbox), &project.faults);
        let listener = session.clone();
        thread::spawn(move || listen(stdout, &listener));

        let (requests, taken) = Default::default();
        let editor = Self { project, server: Some(server), session, requests, taken };
        let answer = editor.request("initialize", setup.initialize_params(project));
        let capabilities = answer.expect("initialize failed")["capabilities"].take();
        let encoding = capabilities["positionEncoding"].as_str().unwrap_or("utf-16");
        let offered = encoding == "utf-16" || setup.encodings.contains(&encoding);
        assert!(offered, "the server chose {encoding}, which was not offered");
        editor.session.with(|session| {
            session.encoding = Encoding::named(encoding);
            session.capabilities = capabilities.clone();
            session.notify("initialized", json!({}));
        });
        editor
    }

    /// The server's capabilities.
    pub fn capabilities(&self) -> Value {
        self.session.with(|session| session.capabilities.clone())
    }

    /// Sends a request, and returns its result or the message of its error.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.requests.replace(self.requests.get() + 1);
        let mut request = json!({"id": id, "method": method});
        if !params.is_null() {
            request["params"] = params;
        }
        let earlier = self.session.with(|session| {
            session.send(request);
            session.received.len()
        });
        let answer = self.wait(&format!("the answer to {method}"), |session| {
            let is_answer = |message: &&Value| message["id"] == id && message["method"].is_null();
            session.received[earlier..].iter().rfind(is_answer).cloned()
        });
        match answer["error"]["message"].as_str() {
            Some(message) => Err(message.into()),
            None => Ok(answer["result"].clone()),
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.session.with(|session| session.notify(method, params));
    }

    /// The parameters of every message with this method so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        self.session.with(|session| session.params(method).cloned().collect())
    }

    /// Waits for the first message with this method that the test has not yet taken.
    #[track_caller]
    pub fn next_message(&self, method: &str) -> Value {
        self.next(method, method, |_| true)
    }

    /// Ends the server with `shutdown` and `exit`, and requires status 0.
    #[track_caller]
    pub fn quit(mut self) {
        self.shut_down();
    }

    /// Closes the server's input with no goodbye, as a crash does. Returns its exit status.
    #[track_caller]
    pub fn crash(self) -> Option<i32> {
        self.session.with(|session| session.outbox = None);
        self.exit_code()
    }

    pub fn signal_server(&self, signal: Signal) {
        self.server.as_ref().expect("it is running").signal(signal);
    }

    pub fn server_id(&self) -> u32 {
        self.server.as_ref().expect("it is running").id()
    }

    /// The processor time that the server has used, in steps of 10 ms and without its children's.
    pub fn server_cpu_time(&self) -> std::time::Duration {
        let id = self.server_id();
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).expect("it is Linux");
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        let ticks: u64 = fields.skip(11).take(2).map(|t| t.parse::<u64>().expect("ticks")).sum();
        std::time::Duration::from_millis(10 * ticks)
    }

    /// The most memory that the server has held.
    pub fn server_peak_bytes(&self) -> u64 {
        let id = self.server_id();
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).expect("it is Linux");
        let mut words = status.split_whitespace().skip_while(|word| *word != "VmHWM:");
        1024 * words.nth(1).and_then(|kib| kib.parse::<u64>().ok()).expect("a size")
    }

    /// Waits for the server to exit by itself.
    #[track_caller]
    pub fn exit_code(mut self) -> Option<i32> {
        self.server.take().expect("it is running").finish().code
    }

    #[track_caller]
    fn shut_down(&mut self) {
        let Some(server) = self.server.take() else { return };
        self.request("shutdown", Value::Null).expect("shutdown failed");
        self.session.with(|session| session.send(json!({"method": "exit"})));
        assert_eq!(server.finish().code, Some(0), "the server's exit status");
        self.wait("the server's output to end", |session| session.ended.then_some(()));
    }

    #[track_caller]
    fn next(&self, kind: &str, method: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let index = self.taken.borrow().get(kind).copied().unwrap_or(0);
        self.taken.borrow_mut().insert(kind.into(), index + 1);
        self.wait(kind, |session| session.params(method).filter(|p| fits(p)).nth(index).cloned())
    }

    #[track_caller]
    fn wait<R>(&self, what: &str, mut probe: impl FnMut(&mut Session) -> Option<R>) -> R {
        let outcome = self.session.wait(what, |session| match probe(session) {
            None if !session.ended => None,
            outcome => Some(outcome),
        });
        let Some(found) = outcome else { panic!("the server ended before {what}") };
        found
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.shut_down();
            return self.session.with(|session| session.outbox = None);
        }
        self.session.with(|session| {
            session.outbox = None;
            eprintln!("the last messages from the server:");
            for message in &session.received[session.received.len().saturating_sub(15)..] {
                eprintln!("  {:.400}", message.to_string());
            }
        });
    }
}

fn listen(stdout: ChildStdout, session: &Watched<Session>) {
    let mut input = BufReader::new(stdout);
    while let Some(message) = framing::read(&mut input).transpose() {
        let handled = message
            .map_err(|fault| format!("stdout is not LSP: {fault}"))
            .and_then(|message| session.with(|session| session.receive(message)));
        if let Err(fault) = handled {
            session.faults.add(fault);
        }
    }
    session.with(|session| session.ended = true);
}
