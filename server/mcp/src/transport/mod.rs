//! Opens a connection over any of the four transports, in whichever era the server speaks.

mod http;
mod sse;
mod stdio;
mod watchdog;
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
pub use watchdog::Watchdog;

/// For a server to see its input close, or its session deleted, before it gets signals.
const CLOSE_GRACE: Duration = Duration::from_millis(200);

/// Owns a connection. Dropping it ends the connection, and the server's process.
pub struct Link {
    pub connection: Arc<Connection>,
    cancel: RunningServiceCancellationToken,
    running: BoxFuture<'static, ()>,
    _process: Option<DropGuard>,
}

/// `watchdog` becomes that of the latest attempt.
pub(crate) async fn connect(
    transport: &Transport,
    shared: &Shared,
    watchdog: &mut Watchdog,
) -> Result<Link, Failure> {
    let either = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: None,
    };
    let old = || ClientLifecycleMode::Initialize;
    // It was withdrawn before the stateless era began.
    if !matches!(transport, Transport::Sse(_)) {
        match open(transport, shared, either, watchdog).await {
            // Some old servers exit, or answer nonsense, if the first request is not `initialize`.
            Err(Failure::Lost(_)) => {}
            opened => return opened,
        }
    }
    match (open(transport, shared, old(), watchdog).await, transport) {
        // An address does not show which of the two HTTP transports it is for.
        (Err(failure), Transport::Http(remote)) if failure.takes_no_posts() => {
            let sse = Transport::Sse(remote.clone());
            match open(&sse, shared, old(), watchdog).await {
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
    watchdog: &mut Watchdog,
) -> Result<Link, Failure> {
    *watchdog = Watchdog::default();
    let remote = match transport {
        Transport::Stdio { command, args, env } => {
            let (pipes, process) = stdio::start(command, args, env, shared, watchdog)?;
            return match greet(pipes, era, watchdog).await {
                Ok(service) => Ok(Link::new(service, watchdog.clone(), Some(process))),
                Err(failure) => Err(watchdog.explain(failure).await),
            };
        }
        Transport::Http(remote) | Transport::Sse(remote) | Transport::WebSocket(remote) => remote,
    };
    let endpoint = Endpoint::new(remote, &shared.tokens_folder).await?;
    let has_own_key = endpoint.has_own_key();
    let service = async {
        match (transport, endpoint.signed_in.clone()) {
            (Transport::Sse(_), _) => {
                greet(sse::open(endpoint, watchdog.clone()).await?, era, watchdog).await
            }
            (Transport::WebSocket(_), _) => {
                greet(websocket::open(&endpoint).await?, era, watchdog).await
            }
            (_, Some(signed_in)) => greet(endpoint.streamable(signed_in), era, watchdog).await,
            (_, None) => greet(endpoint.streamable(endpoint.client.clone()), era, watchdog).await,
        }
    };
    match service.await {
        Err(Failure::SignIn(_)) if has_own_key => {
            Err(Failure::Refused("it refuses the Authorization header of its entry".to_owned()))
        }
        Err(failure) => Err(watchdog.explain(failure).await),
        Ok(service) => Ok(Link::new(service, watchdog.clone(), None)),
    }
}

fn greet<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    era: ClientLifecycleMode,
    watchdog: &Watchdog,
) -> BoxFuture<'static, Result<RunningService<RoleClient, Handler>, Failure>>
where
    E: std::error::Error + Send + Sync + 'static,
    A: 'static,
{
    let transport = watchdog.watch(transport.into_transport());
    async { Ok(Handler::default().serve_with_lifecycle(transport, era).await?) }.boxed()
}

impl Link {
    fn new(
        service: RunningService<RoleClient, Handler>,
        watchdog: Watchdog,
        process: Option<DropGuard>,
    ) -> Self {
        let (peer, handler) = (service.peer().clone(), service.service().clone());
        Self {
            connection: Arc::new(Connection { peer, handler, watchdog, errors: 0.into() }),
            cancel: service.cancellation_token(),
            running: service.waiting().map(drop).fuse().boxed(),
            _process: process,
        }
    }

    pub async fn ended(&mut self) -> Failure {
        tokio::select! {
            () = &mut self.running => {}
            () = self.connection.watchdog.has_cut_off() => {}
        }
        self.connection.watchdog.explain(Failure::closed()).await
    }

    pub async fn close(self) {
        self.cancel.cancel();
        let closed = async {
            self.running.await;
            self.connection.watchdog.last_words.said().await;
        };
        let _ = timeout(CLOSE_GRACE, closed).await;
    }
}
