//! One live connection, and one exchange of messages on it.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use rmcp::model::{
    CancelledNotificationParam, ClientRequest, ProgressNotificationParam, RequestId,
    SubscriptionFilter,
};
use rmcp::service::{PeerRequestOptions, ServiceError};
use rmcp::{Peer, RoleClient};
use serde::Deserialize;
use serde_json::{Value, json};
use tandem_agent::ports::mcp::Caller;
use tandem_text::{first_line, printable};
use tokio::time::{Instant, sleep, sleep_until};

use crate::failure::Failure;
use crate::handler::{Handler, Incoming};
use crate::transport::Watchdog;

const LONGEST_PROGRESS: usize = 200;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Connection {
    pub peer: Peer<RoleClient>,
    pub handler: Handler,
    pub watchdog: Watchdog,
    /// Requests in a row that got no answer.
    pub errors: AtomicU32,
}

/// Tells the server if no one waits for the answer any more.
struct Pending(Peer<RoleClient>, Option<RequestId>);

impl Connection {
    /// The time that the person takes over a question does not count towards `limit`.
    pub async fn exchange(
        &self,
        method: &str,
        params: &Value,
        caller: Option<&dyn Caller>,
        limit: Duration,
    ) -> Result<Value, Failure> {
        let request = ClientRequest::deserialize(json!({"method": method, "params": params}));
        let request = request.map_err(|error| Failure::Refused(error.to_string()))?;
        let mut incoming = caller.map(|caller| (caller, self.handler.listen()));
        let sent = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        let mut sent = sent.await.map_err(|_| Failure::Forgotten)?;
        let mut pending = Pending(self.peer.clone(), Some(sent.id.clone()));
        let mut deadline = Instant::now() + limit;
        let answer = loop {
            let next = async {
                let (caller, incoming) = incoming.as_mut()?;
                Some((*caller, incoming.recv().await?))
            };
            let (caller, incoming) = tokio::select! {
                biased;
                () = sleep_until(deadline) => {
                    let cause = format!("it gave no answer in {} s", limit.as_secs_f32());
                    return Err(Failure::Lost(cause));
                }
                Some(next) = next => next,
                answer = &mut sent.rx => break answer,
                () = self.watchdog.has_cut_off() => break Ok(Err(ServiceError::TransportClosed)),
            };
            match incoming {
                Incoming::Progress(progress) if progress.progress_token == sent.progress_token => {
                    caller.progress(describe(&progress));
                }
                Incoming::Progress(_) => {}
                Incoming::Question(question, mut reply) => {
                    let asked = Instant::now();
                    tokio::select! {
                        answer = &mut sent.rx => break answer,
                        () = reply.closed() => {}
                        elicited = caller.elicit(question) => drop(reply.send(elicited)),
                    }
                    deadline += asked.elapsed();
                }
            }
        };
        pending.1 = None;
        match answer.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(json!(result)),
            Err(error) => Err(self.watchdog.explain(error.into()).await),
        }
    }

    /// What the server said of itself: `protocolVersion`, `capabilities` and `instructions`.
    pub fn info(&self) -> Value {
        json!(self.peer.peer_info())
    }

    /// A stateless server reports changes only on a stream that the client keeps open.
    pub async fn subscribe(&self) -> std::convert::Infallible {
        let info = self.info();
        let changes =
            |list: &str| (info["capabilities"][list]["listChanged"] == true).then_some(true);
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = changes("tools");
        filter.prompts_list_changed = changes("prompts");
        filter.resources_list_changed = changes("resources");
        let is_stateless =
            self.peer.peer_info().is_some_and(|i| !i.protocol_version.has_initialize());
        if !is_stateless || filter == SubscriptionFilter::default() {
            return std::future::pending().await;
        }
        let mut pause = FIRST_PAUSE;
        loop {
            if let Ok(mut subscription) = self.peer.listen(filter.clone()).await {
                // For what changed while no stream was open.
                self.handler.lists_changed.notify_one();
                while let Ok(Some(_)) = subscription.next().await {
                    self.handler.lists_changed.notify_one();
                    pause = FIRST_PAUSE;
                }
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.1.take(), tokio::runtime::Handle::try_current()) {
            let (peer, notice) = (self.0.clone(), CancelledNotificationParam::new(Some(id), None));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

fn describe(progress: &ProgressNotificationParam) -> String {
    let total = progress.total.map(|total| format!("/{total}")).unwrap_or_default();
    let line =
        format!("{}{total} {}", progress.progress, progress.message.as_deref().unwrap_or(""));
    first_line(&printable(line.trim()), LONGEST_PROGRESS)
}
