//! JSON-RPC on standard input and output, for LSP and ACP alike.
//!
//! The protocols' libraries take messages of any size, and either end at one that they cannot parse
//! or leave its sender waiting. Here such a message costs only itself.

mod message;

use std::io::{self, BufRead, Read, Write};
use std::thread;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

pub use message::{Incoming, Unreadable};

const LARGEST_HEADER: u64 = 8 << 10;
/// Messages that are read ahead.
const BACKLOG: usize = 16;
/// At the end, for an editor that has stopped reading.
const LAST_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub enum Framing {
    Headers,
    Lines,
}

/// An error is the last item: after it, no one can tell where the next message starts.
pub fn input(framing: Framing) -> mpsc::Receiver<io::Result<Incoming>> {
    let (sender, messages) = mpsc::channel(BACKLOG);
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(message) = next(&mut input, framing).transpose() {
            let is_last = message.is_err();
            if sender.blocking_send(message).is_err() || is_last {
                break;
            }
        }
    });
    messages
}

fn next(input: &mut impl BufRead, framing: Framing) -> io::Result<Option<Incoming>> {
    loop {
        match input.fill_buf()?.first() {
            None => return Ok(None),
            Some(b'\r' | b'\n') => input.consume(1),
            Some(_) => break,
        }
    }
    let message = match framing {
        Framing::Headers => {
            let length = content_length(input)?;
            let mut body = input.take(length);
            let message = message::read(|most, bytes| body.by_ref().take(most).read_to_end(bytes))?;
            if body.limit() > 0 {
                return Err(io::Error::other("it ends in the middle of a message"));
            }
            message
        }
        Framing::Lines => message::read(|most, bytes| match bytes.last() {
            Some(b'\n') => Ok(0),
            _ => input.take(most).read_until(b'\n', bytes),
        })?,
    };
    Ok(Some(message))
}

fn content_length(input: &mut impl BufRead) -> io::Result<u64> {
    let mut length = None;
    for line in input.take(LARGEST_HEADER).split(b'\n') {
        match String::from_utf8_lossy(&line?).split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok();
            }
            Some(_) => {}
            None => break,
        }
    }
    length.ok_or_else(|| io::Error::other("a message has no valid Content-Length"))
}

/// Never waits for the editor, so one that is slow to read holds nothing up.
#[derive(Clone)]
pub struct Output(mpsc::UnboundedSender<String>);

impl Output {
    /// The future completes once all copies are dropped, and what they were given is written.
    pub fn start(framing: Framing) -> (Self, impl Future<Output = ()>) {
        let ((sender, mut messages), (end, ended)) =
            (mpsc::unbounded_channel::<String>(), oneshot::channel::<()>());
        thread::spawn(move || {
            let (_end, mut batch) = (end, Vec::new());
            while messages.blocking_recv_many(&mut batch, BACKLOG) > 0 {
                let frames = batch.drain(..).map(|json| match framing {
                    Framing::Headers => format!("Content-Length: {}\r\n\r\n{json}", json.len()),
                    Framing::Lines => json + "\n",
                });
                io::stdout().write_all(frames.collect::<String>().as_bytes())?;
                io::stdout().flush()?;
            }
            io::Result::Ok(())
        });
        (Self(sender), async { _ = tokio::time::timeout(LAST_WAIT, ended).await })
    }

    pub fn send(&self, json: String) -> io::Result<()> {
        self.0.send(json).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}
