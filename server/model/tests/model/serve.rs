//! Serves one answer to the real client.

use std::sync::Arc;

use serde_json::Value;
use tandem_model::wire::{Dialect, Protocol, Target};
use tandem_model::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub const STREAM: &str = "200 OK\r\ncontent-type: text/event-stream";

pub struct Outcome {
    pub reply: Result<Reply, ModelError>,
    pub deltas: Vec<Delta>,
}

struct Key;

#[async_trait::async_trait]
impl Credentials for Key {
    async fn headers(&self, _: &url::Url, _: &[u8]) -> Result<Headers, String> {
        Ok(vec![("authorization".into(), "Bearer secret-key".into())])
    }

    async fn forget(&self) -> bool {
        false
    }

    fn origin(&self) -> String {
        "THE_KEY".into()
    }
}

pub fn target(protocol: Protocol) -> Target {
    let (dialect, profile) = (Dialect::Plain, Profile::CAUTIOUS);
    Target { name: "test/smol".into(), id: "smol".into(), protocol, dialect, profile }
}

pub fn text(text: &str) -> Block {
    Block::Text { text: text.into() }
}

/// Serves `body` a few bytes at a time, so that events and characters are split.
pub async fn answer_to(target: Target, request: Request<'_>, head: &str, body: &str) -> Outcome {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut server =
        Server::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
    server.credentials = Some(Arc::new(Key));
    server.is_own = true;
    let response = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n{body}");
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        assert!(socket.read(&mut [0; 1]).await.unwrap() > 0);
        for piece in response.as_bytes().chunks(7) {
            let _ = socket.write_all(piece).await;
            tokio::task::yield_now().await;
        }
        let _ = socket.shutdown().await;
        let _ = socket.read_to_end(&mut Vec::new()).await;
    });
    let (model, mut deltas) = (HttpModel { target, server, small: None }, Vec::new());
    let reply = model.reply(request, &mut |delta| deltas.push(delta)).await;
    Outcome { reply, deltas }
}

pub async fn answer(protocol: Protocol, head: &str, body: &str) -> Outcome {
    answer_to(target(protocol), Request { max_tokens: 1000, ..Request::default() }, head, body)
        .await
}

pub async fn stream(protocol: Protocol, body: &str) -> Outcome {
    answer(protocol, STREAM, body).await
}

pub async fn events(protocol: Protocol, events: &[Value]) -> Outcome {
    stream(protocol, &framed(protocol, events)).await
}

pub fn framed(protocol: Protocol, events: &[Value]) -> String {
    let frame = |event| match protocol {
        Protocol::Ollama => format!("{event}\n"),
        _ => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}
