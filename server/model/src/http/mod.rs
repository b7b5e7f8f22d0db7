//! A model behind HTTP.

mod events;
mod server;
mod truncation;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;

pub use events::{Events, lines};
pub use server::{Credentials, Headers, Server};

use crate::wire::{Protocol, Target, Trail};
use crate::{Block, Model, ModelError, OnDelta, Profile, Reply, Request, Searched, Stop, WebQuery};

/// How long to read on after a reply's last event, so that its connection can be used again.
const DRAIN_LIMIT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct HttpModel {
    pub target: Target,
    pub server: Server,
    pub small: Option<String>,
}

#[async_trait]
impl Model for HttpModel {
    fn name(&self) -> &str {
        &self.target.name
    }

    fn profile(&self) -> &Profile {
        &self.target.profile
    }

    fn small(&self) -> Option<String> {
        self.small.clone()
    }

    async fn reply(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        self.attempt(request, on).await.map_err(|error| self.server.scrub(error))
    }

    fn can_search(&self) -> bool {
        self.target.can_search(&self.server.base)
    }

    async fn search(&self, search: &WebQuery) -> Result<Searched, ModelError> {
        let (body, mut trail) = (self.target.encode_search(search), Trail::default());
        let follow = |data: &str| trail.follow(&serde_json::from_str(data).unwrap_or_default());
        let reply = self.exchange(body.into(), &mut drop, follow).await;
        Ok(trail.end(&self.target, reply.map_err(|error| self.server.scrub(error))?))
    }
}

impl HttpModel {
    async fn attempt(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        let target = &self.target;
        let mut reply = self.exchange(target.encode(request), on, |_| ()).await?;
        truncation::check(target, request, reply.usage.prompt())?;
        // llama.cpp calls a response complete when the limit has cut it.
        if target.protocol == Protocol::Responses
            && reply.usage.output == u64::from(request.max_tokens)
        {
            reply.stop = Stop::Cut;
        }
        for block in &mut reply.blocks {
            if let Block::Opaque { model, .. } = block {
                model.clone_from(&target.name);
            }
        }
        Ok(reply)
    }

    async fn exchange(
        &self,
        body: Bytes,
        on: OnDelta<'_>,
        on_event: impl FnMut(&str),
    ) -> Result<Reply, ModelError> {
        let Self { target, server, .. } = self;
        let response = server.stream(target.url(&server.base), body).await?;
        read_reply(target.protocol, response, on, on_event).await
    }
}

/// Assembles the reply that `response` streams. `on_event` sees the data of each event.
pub async fn read_reply(
    protocol: Protocol,
    response: reqwest::Response,
    on: OnDelta<'_>,
    mut on_event: impl FnMut(&str),
) -> Result<Reply, ModelError> {
    let mut events = match protocol {
        Protocol::Ollama => lines(response),
        _ => events::server_sent(response),
    };
    let mut assembler = protocol.assembler();
    while let Some(data) = events.next().await.transpose()? {
        on_event(&data);
        if !data.trim().is_empty() && assembler.feed(&data, on)?.is_break() {
            let _ = tokio::time::timeout(DRAIN_LIMIT, events.count()).await;
            break;
        }
    }
    assembler.finish()
}
