//! Runs a program that should soon be done, from code that may block.

use std::io::{self, Read};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::platform;

const LARGEST_OUTPUT: u64 = 64 << 20;

/// Ends it, with all that it has started, if it takes longer or prints without end.
pub fn output_within(mut command: Command, limit: Duration) -> io::Result<Output> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = platform::spawn_whole(command)?;
    let (stdout, stderr) = (child.stdout().take(), child.stderr().take());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let stderr = thread::spawn(|| drain(stderr));
        sender.send(drain(stdout).zip(stderr.join().ok().flatten()))
    });
    let streams = receiver.recv_timeout(limit).ok().flatten();
    if streams.is_none() {
        let _ = child.start_kill();
    }
    let status = child.inner_mut().wait()?;
    let (stdout, stderr) = streams.ok_or(io::ErrorKind::TimedOut)?;
    Ok(Output { status, stdout, stderr })
}

fn drain(pipe: Option<impl Read>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = pipe?.take(LARGEST_OUTPUT).read_to_end(&mut bytes).ok()?;
    ((length as u64) < LARGEST_OUTPUT).then_some(bytes)
}
