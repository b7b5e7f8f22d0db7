//! Cuts off a server that floods, and knows why a connection has ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tandem_host::pipes::{FloodGauge, LastWords};
use tokio::sync::watch;

use crate::failure::Failure;

/// The SDK keeps a task for each request of the server's, until the server has taken its answer.
const MOST_UNANSWERED: isize = 1000;

#[derive(Clone, Default)]
pub struct Watchdog {
    pub last_words: LastWords,
    /// What the server was cut off for.
    offence: watch::Sender<Option<String>>,
}

/// A transport whose messages are counted.
struct Watched<T> {
    transport: T,
    watchdog: Watchdog,
    gauge: FloodGauge,
    unanswered: Arc<AtomicIsize>,
}

impl Watchdog {
    pub fn watch<T: Transport<RoleClient> + 'static>(
        &self,
        transport: T,
    ) -> impl Transport<RoleClient, Error = T::Error> + use<T> {
        let (gauge, unanswered) = Default::default();
        Watched { transport, watchdog: self.clone(), gauge, unanswered }
    }

    pub fn cut_off(&self, offence: String) {
        self.offence.send_replace(Some(offence));
    }

    /// The SDK does not let go of a server that reads nothing, so its end cannot be waited for.
    pub async fn has_cut_off(&self) {
        let _ = self.offence.subscribe().wait_for(Option::is_some).await;
    }

    pub async fn explain(&self, failure: Failure) -> Failure {
        let Failure::Lost(cause) = failure else { return failure };
        let cause = self.offence.borrow().as_ref().map_or(cause, |offence| format!("it {offence}"));
        Failure::Lost(match self.last_words.text().await {
            words if words.is_empty() => cause,
            words => format!("{cause}. Its last output:\n{words}"),
        })
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let is_answer = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let (sending, unanswered) = (self.transport.send(message), self.unanswered.clone());
        async move {
            let sent = sending.await;
            unanswered.fetch_sub(is_answer.into(), Ordering::Relaxed);
            sent
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.transport.receive().await?;
        let is_request = matches!(message, JsonRpcMessage::Request(_));
        let verdict = match self.unanswered.fetch_add(is_request.into(), Ordering::Relaxed) {
            ..MOST_UNANSWERED => self.gauge.add(1),
            _ => Err(format!("made {MOST_UNANSWERED} requests without waiting for the answers")),
        };
        verdict.map_err(|offence| self.watchdog.cut_off(offence)).ok().map(|()| message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}
