//! Listens to a program that serves Tandem, without trusting it to be brief.

use std::future::ready;
use std::time::Duration;

use futures::StreamExt;
use tokio::io::{AsyncBufRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::io::{ReaderStream, StreamReader};

const KEPT_BYTES: usize = 800;
/// Standard error may close a moment after standard output.
const LAST_WORDS_WAIT: Duration = Duration::from_millis(200);
const LONGEST_LINE: usize = 32 << 20;
const FLOOD_MESSAGES: usize = 250_000;
const FLOOD_TIME: Duration = Duration::from_secs(60);
const CHUNK: usize = 64 << 10;

/// The end of a program's standard error, which usually says why it stopped.
#[derive(Clone, Default)]
pub struct LastWords(Option<watch::Receiver<Vec<u8>>>);

impl LastWords {
    pub fn of(mut errors: ChildStderr) -> Self {
        let (kept, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut chunk = vec![0; CHUNK];
            while let Ok(length @ 1..) = errors.read(&mut chunk).await {
                kept.send_modify(|kept| {
                    kept.extend_from_slice(&chunk[..length]);
                    if let Some(excess @ 1..) = kept.len().checked_sub(KEPT_BYTES) {
                        // Half of a key would not be known for one.
                        let gap = kept[excess..].iter().position(u8::is_ascii_whitespace);
                        kept.drain(..excess + gap.unwrap_or(0));
                    }
                });
            }
        });
        Self(Some(receiver))
    }

    /// Waits until the program has closed the stream.
    pub async fn said(&self) {
        if let Some(mut kept) = self.0.clone() {
            while kept.changed().await.is_ok() {}
        }
    }

    /// Gives a dying program a moment to finish them.
    pub async fn text(&self) -> String {
        let Some(kept) = &self.0 else { return String::new() };
        let _ = timeout(LAST_WORDS_WAIT, self.said()).await;
        String::from_utf8_lossy(&kept.borrow()).trim().to_owned()
    }
}

/// Counts messages, to tell when they come too fast to be meant.
pub struct FloodGauge {
    most: usize,
    within: Duration,
    since: Instant,
    count: usize,
}

impl FloodGauge {
    pub fn new(most: usize, within: Duration) -> Self {
        Self { most, within, since: Instant::now(), count: 0 }
    }

    /// The error says what the sender did.
    pub fn add(&mut self, messages: usize) -> Result<(), String> {
        let Self { most, within, .. } = *self;
        if self.since.elapsed() > within {
            *self = Self::new(most, within);
        }
        self.count += messages;
        match self.count > most {
            true => Err(format!("sent a flood of over {most} messages in {} s", within.as_secs())),
            false => Ok(()),
        }
    }
}

impl Default for FloodGauge {
    fn default() -> Self {
        Self::new(FLOOD_MESSAGES, FLOOD_TIME)
    }
}

/// The output of a program that writes a message a line. It ends early if the lines are too many or
/// one has no end, and `on_flood` is told what the program did.
pub fn until_flood(
    output: ChildStdout,
    on_flood: impl Fn(String) + Send + Unpin + 'static,
) -> impl AsyncBufRead + Send + Unpin + 'static {
    let (mut gauge, mut unended) = (FloodGauge::default(), 0);
    let mut measure = move |chunk: &[u8]| {
        let last_end = memchr::memrchr(b'\n', chunk);
        unended = last_end.map_or(unended + chunk.len(), |at| chunk.len() - at - 1);
        if unended > LONGEST_LINE {
            return Err(format!("sent a line of over {} MiB", LONGEST_LINE >> 20));
        }
        gauge.add(memchr::memchr_iter(b'\n', chunk).count())
    };
    StreamReader::new(ReaderStream::with_capacity(output, CHUNK).take_while(move |chunk| {
        ready(measure(chunk.as_deref().unwrap_or_default()).map_err(&on_flood).is_ok())
    }))
}
