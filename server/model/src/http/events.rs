//! Cuts a response into events, whatever the pieces it arrives in.

use bytes::{Bytes, BytesMut};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use reqwest::Response;
use sse_stream::SseByteStream;

use super::root_cause;
use crate::{ErrorKind, ModelError};

pub type Events = BoxStream<'static, Result<String, ModelError>>;
type Chunks = BoxStream<'static, Result<Bytes, ModelError>>;

/// The body, as far as it stays within `largest` bytes.
pub fn chunks(response: Response, largest: usize) -> Chunks {
    let mut size = 0;
    let measure = move |chunk: reqwest::Result<Bytes>| {
        let chunk = chunk.map_err(|error| match error.is_timeout() {
            true => ModelError::new(ErrorKind::Unreachable, "The server fell silent mid-answer."),
            false => broke(&error),
        })?;
        size += chunk.len();
        if size > largest {
            let cause = format!("The server's answer passed {} MiB with no end.", largest >> 20);
            return Err(ModelError::rejected(cause));
        }
        Ok(chunk)
    };
    response.bytes_stream().map(measure).boxed()
}

pub fn server_sent(response: Response, largest: usize) -> Events {
    let explain = |error: sse_stream::Error| {
        let own = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref());
        own.cloned().unwrap_or_else(|| broke(&error))
    };
    let events = SseByteStream::new(chunks(response, largest));
    events.map_ok(|event| event.data.unwrap_or_default()).map_err(explain).boxed()
}

pub fn lines(response: Response, largest: usize) -> Events {
    let next = |(mut chunks, mut buffer): (stream::Fuse<Chunks>, BytesMut)| async move {
        let mut end = memchr::memchr(b'\n', &buffer);
        while end.is_none()
            && let Some(chunk) = chunks.try_next().await?
        {
            end = memchr::memchr(b'\n', &chunk).map(|at| buffer.len() + at);
            buffer.extend_from_slice(&chunk);
        }
        let line = buffer.split_to(end.map_or(buffer.len(), |end| end + 1));
        let line = str::from_utf8(&line).map_err(|error| broke(&error))?.to_owned();
        Ok((!line.is_empty()).then_some((line, (chunks, buffer))))
    };
    stream::try_unfold((chunks(response, largest).fuse(), BytesMut::new()), next).boxed()
}

fn broke(error: &dyn std::error::Error) -> ModelError {
    ModelError::broken(format!("The stream broke: {}", root_cause(error)))
}
