//! Reads a reply from its stream, which may never end.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use reqwest::Response;
use tokio::time::{Instant, timeout, timeout_at};

use super::events;
use crate::wire::Protocol;
use crate::{ModelError, OnDelta, Reply};

/// A stream may take this many bytes, and so many more for each token that was allowed. An event
/// for one token takes up to 500.
const STREAM_ALLOWANCE: usize = 16 << 20;
const BYTES_A_TOKEN: usize = 1024;
/// Calls, texts and thoughts.
const MOST_BLOCKS: usize = 10_000;
/// For a stream that is kept alive and brings nothing, as while a model thinks out of sight.
const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);
/// How long to read on after a reply's last event, so that its connection can be used again.
const DRAIN_LIMIT: Duration = Duration::from_millis(100);

/// Assembles the reply that `response` streams. `on_event` sees the data of each event.
pub async fn read_reply(
    protocol: Protocol,
    response: Response,
    max_tokens: u32,
    on: OnDelta<'_>,
    mut on_event: impl FnMut(&str),
) -> Result<Reply, ModelError> {
    let largest = STREAM_ALLOWANCE + BYTES_A_TOKEN * max_tokens as usize;
    let mut events = match protocol {
        Protocol::Ollama => events::lines(response, largest),
        _ => events::server_sent(response, largest),
    };
    let (mut assembler, mut has_events) = (protocol.assembler(), false);
    let mut deadline = Instant::now() + IDLE_LIMIT;
    while let Some(data) = timeout_at(deadline, events.try_next()).await.map_err(|_| idle())?? {
        if data.trim().is_empty() {
            continue;
        }
        has_events = true;
        on_event(&data);
        let (before, mut has_deltas) = (assembler.extent(), false);
        let step = assembler.feed(&data, &mut |delta| {
            has_deltas |= !delta.is_empty();
            on(delta);
        })?;
        let extent = assembler.extent();
        if extent.blocks > MOST_BLOCKS {
            let cause = format!("The reply passed {MOST_BLOCKS} calls and other parts.");
            return Err(ModelError::rejected(cause));
        }
        if step.is_break() {
            let _ = timeout(DRAIN_LIMIT, events.count()).await;
            break;
        }
        if has_deltas || extent != before {
            deadline = Instant::now() + IDLE_LIMIT;
        }
    }
    match has_events {
        true => assembler.finish(),
        false => Err(ModelError::broken("The server's answer is no stream of events.")),
    }
}

fn idle() -> ModelError {
    let minutes = IDLE_LIMIT.as_secs() / 60;
    ModelError::rejected(format!("The server sent nothing but keep-alives for {minutes} minutes."))
}
