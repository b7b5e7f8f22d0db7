//! Cuts a response into events, whatever the pieces it arrives in.

use bytes::BytesMut;
use futures::stream::{self, BoxStream, StreamExt};
use reqwest::Response;
use sse_stream::SseByteStream;

use super::server::root_cause;
use crate::ModelError;

pub type Events = BoxStream<'static, Result<String, ModelError>>;

pub fn server_sent(response: Response) -> Events {
    let events = SseByteStream::new(response.bytes_stream());
    events.map(|event| Ok(event.map_err(|error| broke(&error))?.data.unwrap_or_default())).boxed()
}

pub fn lines(response: Response) -> Events {
    let next = |(mut response, mut buffer): (Response, BytesMut)| async move {
        let mut end = buffer.iter().position(|byte| *byte == b'\n');
        while end.is_none()
            && let Some(chunk) = response.chunk().await.map_err(|error| broke(&error))?
        {
            end = chunk.iter().position(|byte| *byte == b'\n').map(|at| buffer.len() + at);
            buffer.extend_from_slice(&chunk);
        }
        let line = buffer.split_to(end.map_or(buffer.len(), |end| end + 1));
        let line = String::from_utf8_lossy(&line).into_owned();
        Ok((!line.is_empty()).then_some((line, (response, buffer))))
    };
    stream::try_unfold((response, BytesMut::new()), next).boxed()
}

fn broke(error: &dyn std::error::Error) -> ModelError {
    ModelError::broken(format!("The stream broke: {}", root_cause(error)))
}
