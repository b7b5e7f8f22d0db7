//! Child processes whose output is collected and that never outlive their test.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;

use crate::wait::{Faults, Watched, eventually};

/// A process that is killed when dropped.
pub struct Running {
    pub(crate) child: Child,
    stdout: Option<Capture>,
    pub(crate) stderr: Capture,
}

/// What a process left behind.
#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    /// Starts `command` with `input` as the whole of its standard input.
    pub(crate) fn start(command: &mut Command, input: &str, faults: &Faults) -> Self {
        let mut running = Self::piped(command, faults);
        running.stdout = running.child.stdout.take().map(|pipe| Capture::start(pipe, faults));
        let mut stdin = running.child.stdin.take().expect("piped");
        let input = input.to_owned();
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        running
    }

    /// Starts `command` and leaves its standard input and output to the caller.
    pub(crate) fn piped(command: &mut Command, faults: &Faults) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let stderr = Capture::start(child.stderr.take().expect("piped"), faults);
        Self { child, stdout: None, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signals this process alone, not its group.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).expect("the child is ours");
    }

    #[track_caller]
    pub fn wait_for_stdout(&self, text: &str) {
        self.stdout.as_ref().expect("stdout is collected").wait_for(text);
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let code = self.exit_code();
        let stdout = self.stdout.as_ref().map(Capture::whole).unwrap_or_default();
        let stderr = self.stderr.whole();
        assert!(!stderr.contains("panicked at"), "the process panicked");
        Finished { code, stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        eventually("the process to exit", || self.child.try_wait().expect("the child is ours"))
            .code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        // The test runner shows this only for a test that fails.
        let stderr = self.stderr.so_far();
        if !stderr.is_empty() {
            eprintln!("stderr of process {}:\n{stderr:.4000}", self.id());
        }
    }
}

impl Finished {
    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        let parse = |line| {
            serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON on stdout: {line}"))
        };
        self.stdout.lines().map(parse).collect()
    }

    /// The events of one type that `--output stream-json` printed.
    #[track_caller]
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.lines().into_iter().filter(|event| event["type"] == kind).collect()
    }

    /// The object that ends JSON output.
    #[track_caller]
    pub fn result(&self) -> Value {
        let last = self.lines().pop().filter(|last| last["type"] == "result");
        last.unwrap_or_else(|| panic!("the output does not end with a result: {self:?}"))
    }
}

/// Whether a process is running. One that has ended but was not reaped is not.
pub fn is_alive(pid: u32) -> bool {
    let output = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    let state = output.expect("the tests need ps").stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// A pipe that is drained in the background.
pub(crate) struct Capture(Arc<Watched<Drained>>);

#[derive(Default)]
struct Drained {
    bytes: Vec<u8>,
    closed: bool,
}

impl Capture {
    fn start(mut pipe: impl Read + Send + 'static, faults: &Faults) -> Self {
        let drained = Watched::new(Drained::default(), faults);
        let capture = Self(drained.clone());
        thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                drained.with(|drained| drained.bytes.extend(&chunk[..length]));
            }
            drained.with(|drained| drained.closed = true);
        });
        capture
    }

    fn so_far(&self) -> String {
        self.0.with(|drained| String::from_utf8_lossy(&drained.bytes).into_owned())
    }

    #[track_caller]
    fn wait_for(&self, text: &str) {
        self.0.wait(&format!("the output {text:?}"), |drained| {
            String::from_utf8_lossy(&drained.bytes).contains(text).then_some(())
        });
    }

    pub fn whole(&self) -> String {
        self.0.wait("the output to close", |drained| drained.closed.then_some(()));
        self.so_far()
    }
}
