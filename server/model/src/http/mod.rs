//! A model behind HTTP.

mod events;
mod reply;
mod response;
mod server;
mod truncation;

use async_trait::async_trait;
use bytes::Bytes;

pub use events::{Events, lines};
pub use reply::read_reply;
pub use response::{read_past, root_cause};
pub use server::{Credentials, Headers, Server};

use crate::wire::{Protocol, Target, Trail};
use crate::{Block, Model, ModelError, OnDelta, Profile, Reply, Request, Searched, Stop, WebQuery};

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
        let max_tokens = self.target.profile.output_tokens;
        let reply = self.exchange(body.into(), max_tokens, &mut drop, follow).await;
        Ok(trail.end(&self.target, reply.map_err(|error| self.server.scrub(error))?))
    }
}

impl HttpModel {
    async fn attempt(&self, request: Request<'_>, on: OnDelta<'_>) -> Result<Reply, ModelError> {
        let target = &self.target;
        let mut reply =
            self.exchange(target.encode(request), request.max_tokens, on, |_| ()).await?;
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
        max_tokens: u32,
        on: OnDelta<'_>,
        on_event: impl FnMut(&str),
    ) -> Result<Reply, ModelError> {
        let Self { target, server, .. } = self;
        let response = server.stream(target.url(&server.base), body).await?;
        read_reply(target.protocol, response, max_tokens, on, on_event).await
    }
}
