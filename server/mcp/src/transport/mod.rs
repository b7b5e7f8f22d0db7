//! Opens a connection over any of the four transports, in whichever era the server speaks.

mod http;
mod sse;
mod stdio;
mod websocket;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, RunningService, RunningServiceCancellationToken,
};
use rmcp::transport::IntoTransport;
use tandem_agent::ports::mcp::Transport;
use tokio::time::timeout;
use tokio_util::sync::DropGuard;

use crate::Shared;
use crate::connection::Connection;
use crate::failure::Failure;
use crate::handler::Handler;
use http::Endpoint;
pub use http::address;
pub use stdio::LastWords;

/// For a server to see its input close, or its session deleted, before it gets signals.
const CLOSE_GRACE: Duration = Duration::from_millis(200);

/// Owns a connection. Dropping it ends the connection, and the server's process.
pub struct Link {
    pub connection: Arc<Connection>,
    cancel: RunningServiceCancellationToken,
    running: BoxFuture<'static, ()>,
    _process: Option<DropGuard>,
}

/// `last_words` become those of the latest program that is started.
pub(crate) async fn connect(
    transport: &Transport,
    shared: &Shared,
    last_words: &mut LastWords,
) -> Result<Link, Failure> {
    let either = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: None,
    };
    let old = || ClientLifecycleMode::Initialize;
    // It was withdrawn before the stateless era began.
    if !matches!(transport, Transport::Sse(_)) {
        match open(transport, shared, either, last_words).await {
            // Some old servers exit, or answer nonsense, if the first request is not `initialize`.
            Err(Failure::Lost(_)) => {}
            opened => return opened,
        }
    }
    match (open(transport, shared, old(), last_words).await, transport) {
        // An address does not show which of the two HTTP transports it is for.
        (Err(failure), Transport::Http(remote)) if failure.takes_no_posts() => {
            let sse = Transport::Sse(remote.clone());
            match open(&sse, shared, old(), last_words).await {
                Err(Failure::Lost(_)) => Err(failure),
                opened => opened,
            }
        }
        (opened, _) => opened,
    }
}

async fn open(
    transport: &Transport,
    shared: &Shared,
    era: ClientLifecycleMode,
    last_words: &mut LastWords,
) -> Result<Link, Failure> {
    let remote = match transport {
        Transport::Stdio { command, args, env } => {
            let (pipes, words, process) = stdio::start(command, args, env, shared)?;
            *last_words = words;
            return match greet(pipes, era).await {
                Ok(service) => Ok(Link::new(service, last_words.clone(), Some(process))),
                Err(failure) => Err(last_words.explain(failure).await),
            };
        }
        Transport::Http(remote) | Transport::Sse(remote) | Transport::WebSocket(remote) => remote,
    };
    let endpoint = Endpoint::new(remote, &shared.tokens_folder).await?;
    let has_own_key = endpoint.has_own_key();
    let service = async {
        match (transport, endpoint.signed_in.clone()) {
            (Transport::Sse(_), _) => greet(sse::open(endpoint).await?, era).await,
            (Transport::WebSocket(_), _) => greet(websocket::open(&endpoint).await?, era).await,
            (_, Some(signed_in)) => greet(endpoint.streamable(signed_in), era).await,
            (_, None) => greet(endpoint.streamable(endpoint.client.clone()), era).await,
        }
    };
    match service.await {
        Err(Failure::SignIn(_)) if has_own_key => {
            Err(Failure::Refused("it refuses the Authorization header of its entry".to_owned()))
        }
        service => Ok(Link::new(service?, LastWords::default(), None)),
    }
}

async fn greet<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    era: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, Handler>, Failure>
where
    E: std::error::Error + Send + Sync + 'static,
{
    Ok(Handler::default().serve_with_lifecycle(transport, era).await?)
}

impl Link {
    fn new(
        service: RunningService<RoleClient, Handler>,
        last_words: LastWords,
        process: Option<DropGuard>,
    ) -> Self {
        let (peer, handler) = (service.peer().clone(), service.service().clone());
        Self {
            connection: Arc::new(Connection { peer, handler, last_words, errors: 0.into() }),
            cancel: service.cancellation_token(),
            running: service.waiting().map(drop).fuse().boxed(),
            _process: process,
        }
    }

    pub async fn ended(&mut self) -> Failure {
        (&mut self.running).await;
        self.connection.last_words.explain(Failure::closed()).await
    }

    pub async fn close(self) {
        self.cancel.cancel();
        let closed = async {
            self.running.await;
            self.connection.last_words.said().await;
        };
        let _ = timeout(CLOSE_GRACE, closed).await;
    }
}
