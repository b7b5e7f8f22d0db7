//! The older HTTP transport: one stream of events comes down, and each message is posted.

use std::future::ready;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::header::ACCEPT;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use sse_stream::SseByteStream;
use url::Url;

use super::Watchdog;
use super::http::{Endpoint, unexpected};
use crate::failure::Failure;

const LARGEST_EVENT: usize = 16 << 20;

pub struct Sse {
    endpoint: Arc<Endpoint>,
    post_to: Url,
    messages: BoxStream<'static, ServerJsonRpcMessage>,
}

pub async fn open(endpoint: Endpoint, watchdog: Watchdog) -> Result<Sse, Failure> {
    let url = &endpoint.url;
    let response = endpoint.send(|http| http.get(url.clone()).header(ACCEPT, "text/event-stream"));
    let response = response.await?;
    if !response.status().is_success() {
        return Err(unexpected(&response));
    }
    let unfinished = Arc::new(AtomicUsize::new(0));
    let size = unfinished.clone();
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        if size.fetch_add(chunk.len(), Ordering::Relaxed) >= LARGEST_EVENT {
            watchdog.cut_off(format!("sent a message of over {} MiB", LARGEST_EVENT >> 20));
            return Err(io::Error::from(io::ErrorKind::FileTooLarge));
        }
        Ok(chunk)
    });
    let events = SseByteStream::new(bytes).take_while(|event| ready(event.is_ok()));
    let events = events.inspect(move |_| unfinished.store(0, Ordering::Relaxed));
    let mut events = events.filter_map(|event| ready(event.ok())).boxed();

    let post_to = loop {
        let silent = || Failure::Lost("its stream named no endpoint".to_owned());
        let event = events.next().await.ok_or_else(silent)?;
        if let (Some("endpoint"), Some(address)) = (event.event.as_deref(), &event.data) {
            break url.join(address).map_err(Failure::lost)?;
        }
    };
    if post_to.origin() != url.origin() {
        return Err(Failure::Refused("it wants messages sent to another host".to_owned()));
    }
    let parse = |data: Option<String>| serde_json::from_str(&data?).ok();
    let messages = events.filter_map(move |event| ready(parse(event.data))).boxed();
    Ok(Sse { endpoint: Arc::new(endpoint), post_to, messages })
}

impl Transport<RoleClient> for Sse {
    type Error = Failure;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Failure>> + Send + 'static {
        let (endpoint, url) = (self.endpoint.clone(), self.post_to.clone());
        async move {
            let response = endpoint.send(|http| http.post(url.clone()).json(&message)).await?;
            match response.status().as_u16() {
                200..300 => Ok(()),
                404 => Err(Failure::Forgotten),
                _ => Err(unexpected(&response)),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.messages.next().await
    }

    async fn close(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}
