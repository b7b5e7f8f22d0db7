//! One configured server: its state, and the task that keeps it connected.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tandem_agent::ports::mcp::{Config, Offer, Server, State, Transport, Warn};
use tandem_text::{printable, shorten};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::connection::Connection;
use crate::failure::Failure;
use crate::transport::{self, Link, Watchdog};
use crate::{Shared, listing, secrets};

const CONNECT_LIMIT: Duration = Duration::from_secs(30);
/// Attempts that nothing asked for, in a row. Their pauses double from one second.
const MOST_ATTEMPTS: u32 = 5;
/// A connection that has lasted this long was no failed attempt.
const STEADY: Duration = Duration::from_secs(60);
/// A burst of changes costs one listing.
const LISTING_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_CAUSE: usize = 1000;

pub struct Handle {
    pub name: String,
    pub prefix: String,
    pub config: Config,
    pub stop: CancellationToken,
    shared: Arc<Shared>,
    warn: Warn,
    phase: watch::Sender<Phase>,
    offer: watch::Sender<Arc<Offer>>,
    /// Keeps an older list from replacing a newer one.
    listing: Mutex<()>,
}

/// Anyone may set it to `Pending`, which asks for a new connection.
#[derive(Clone)]
pub enum Phase {
    Pending,
    Connected(Arc<Connection>),
    Down(Failure),
}

impl Handle {
    pub(crate) fn new(
        name: &str,
        prefix: String,
        config: &Config,
        shared: Arc<Shared>,
        warn: Warn,
    ) -> Arc<Self> {
        secrets::note(config);
        Arc::new(Self {
            name: name.to_owned(),
            config: config.clone(),
            stop: CancellationToken::new(),
            phase: watch::Sender::new(Phase::Pending),
            offer: watch::Sender::default(),
            listing: Mutex::default(),
            prefix,
            shared,
            warn,
        })
    }

    pub fn view(&self) -> Server {
        let state = match &*self.phase.borrow() {
            Phase::Pending => State::Pending,
            Phase::Connected(_) => State::Connected,
            Phase::Down(Failure::SignIn(_)) => State::NeedsSignIn,
            Phase::Down(failure) => State::Failed(self.tell(failure)),
        };
        Server {
            name: self.name.clone(),
            prefix: self.prefix.clone(),
            summary: self.config.summary.clone(),
            is_local: self.is_local(),
            offer: self.offer.borrow().clone(),
            state,
        }
    }

    pub fn challenge(&self) -> Option<String> {
        match &*self.phase.borrow() {
            Phase::Down(Failure::SignIn(challenge)) => challenge.clone(),
            _ => None,
        }
    }

    /// Asks for a new connection, if the present phase is `unwanted`.
    pub fn restart(&self, unwanted: impl FnOnce(&Phase) -> bool) {
        self.enter(Phase::Pending, unwanted);
    }

    /// Ends `connection`, unless it has been replaced already.
    pub fn leave(&self, connection: &Arc<Connection>, next: Phase) {
        self.enter(
            next,
            |now| matches!(now, Phase::Connected(now) if Arc::ptr_eq(now, connection)),
        );
    }

    fn enter(&self, next: Phase, is_due: impl FnOnce(&Phase) -> bool) {
        self.phase.send_if_modified(|phase| is_due(phase).then(|| *phase = next).is_some());
    }

    pub async fn settled(&self) -> Result<Arc<Connection>, String> {
        match self.until(|phase| !matches!(phase, Phase::Pending)).await {
            Some(Phase::Connected(connection)) => Ok(connection),
            Some(Phase::Down(failure)) => Err(self.explain(&failure)),
            _ => Err(format!("The MCP server {} has been stopped.", self.name)),
        }
    }

    /// A server that is down gets another try, as someone needs it now.
    pub async fn connection(&self) -> Result<Arc<Connection>, String> {
        self.restart(|phase| matches!(phase, Phase::Down(_)));
        self.settled().await
    }

    pub async fn refresh(&self) -> Result<(), String> {
        let was_connected = matches!(*self.phase.borrow(), Phase::Connected(_));
        let connection = self.connection().await?;
        if was_connected && self.list(&connection).await.is_err() {
            self.leave(&connection, Phase::Pending);
            self.settled().await?;
        }
        Ok(())
    }

    pub fn explain(&self, failure: &Failure) -> String {
        let name = &self.name;
        match failure {
            Failure::SignIn(_) => {
                format!("The MCP server {name} needs a sign-in: /mcp login {name}")
            }
            _ => format!("The MCP server {name} failed: {}", self.tell(failure)),
        }
    }

    /// Fit to be shown.
    pub fn tell(&self, failure: &Failure) -> String {
        shorten(&printable(&secrets::hide(&self.config, &failure.to_string())), LONGEST_CAUSE)
    }

    fn is_local(&self) -> bool {
        matches!(self.config.transport, Transport::Stdio { .. })
    }

    /// `None` once the server is stopped.
    async fn until(&self, test: impl FnMut(&Phase) -> bool) -> Option<Phase> {
        let mut phases = self.phase.subscribe();
        let found = async { phases.wait_for(test).await.ok().map(|phase| phase.clone()) };
        self.stop.run_until_cancelled(found).await.flatten()
    }

    async fn list(&self, connection: &Connection) -> Result<(), Failure> {
        let _alone = self.listing.lock().await;
        let offer = Arc::new(listing::offer(connection, &self.prefix).await?);
        if !self.offer.send_replace(offer.clone()).is_cut && offer.is_cut {
            (self.warn)(listing::cut_warning(&self.name));
        }
        Ok(())
    }

    async fn connect(&self) -> Result<Link, Failure> {
        let shared = &self.shared;
        let slots = if self.is_local() { &shared.local_slots } else { &shared.remote_slots };
        let _slot = slots.acquire().await;
        let mut watchdog = Watchdog::default();
        let attempt = async {
            let link = transport::connect(&self.config.transport, shared, &mut watchdog).await?;
            self.list(&link.connection).await.map(|()| link)
        };
        let late = format!("it did not connect in {} s", CONNECT_LIMIT.as_secs());
        match timeout(CONNECT_LIMIT, attempt).await {
            Ok(connected) => connected,
            // It may say what it is waiting for.
            Err(_) => Err(watchdog.explain(Failure::Lost(late)).await),
        }
    }

    /// Returns once the connection has ended or is no longer wanted.
    async fn serve(&self, mut link: Link) {
        let connection = link.connection.clone();
        self.phase.send_replace(Phase::Connected(connection.clone()));
        let follow_lists = async {
            loop {
                connection.handler.lists_changed.notified().await;
                // The old lists stay. If the connection is gone, the next request finds out.
                let _ = self.list(&connection).await;
                sleep(LISTING_PAUSE).await;
            }
        };
        tokio::select! {
            failure = link.ended() => return self.leave(&connection, Phase::Down(failure)),
            _ = self.until(|phase| !matches!(phase, Phase::Connected(_))) => {}
            never = connection.subscribe() => match never {},
            never = follow_lists => never,
        }
        link.close().await;
    }
}

/// Runs until the server is stopped.
pub async fn supervise(handle: Arc<Handle>) {
    let (mut attempts, mut has_worked, mut warned_of) = (0, false, String::new());
    while let Some(connected) = handle.stop.run_until_cancelled(handle.connect()).await {
        match connected {
            Ok(link) => {
                let since = Instant::now();
                handle.serve(link).await;
                has_worked = true;
                if since.elapsed() > STEADY {
                    (attempts, warned_of) = (0, String::new());
                }
            }
            Err(failure) => drop(handle.phase.send_replace(Phase::Down(failure))),
        }
        let Phase::Down(failure) = handle.phase.borrow().clone() else { continue };
        let warning = handle.explain(&failure);
        if std::mem::replace(&mut warned_of, warning.clone()) != warning {
            (handle.warn)(warning);
        }
        // A program that has never started is wrongly set up. A network may come back.
        let may_recover = matches!(failure, Failure::Lost(_)) && (has_worked || !handle.is_local());
        let asked = pin!(handle.until(|phase| matches!(phase, Phase::Pending)));
        if may_recover && attempts < MOST_ATTEMPTS {
            let _ = timeout(Duration::from_secs(1 << attempts), asked).await;
            attempts += 1;
        } else {
            asked.await;
        }
        handle.restart(|_| true);
    }
}
