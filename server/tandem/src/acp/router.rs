//! Answers what concerns the connection, and passes the rest to the session that it names.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::Error;
use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ClientCapabilities, ClientRequest, CloseSessionResponse, Implementation,
    InitializeResponse, McpCapabilities, PromptCapabilities,
    SessionAdditionalDirectoriesCapabilities, SessionCapabilities, SessionCloseCapabilities,
    SessionId, SessionListCapabilities, SessionResumeCapabilities,
};
use tandem_host::Places;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{JoinHandle, JoinSet};

use super::client::Connection;
use super::session::Order;
use super::start::{self, Opening, Past};
use super::{Input, index, refuse, respond, unknown};

pub struct Router {
    places: Places,
    abilities: Arc<ClientCapabilities>,
    sessions: HashMap<SessionId, Handle>,
    /// Listings, and sessions on their way out.
    errands: JoinSet<()>,
}

struct Handle {
    orders: UnboundedSender<Order>,
    task: JoinHandle<()>,
}

impl Handle {
    async fn close(self) {
        drop(self.orders);
        let _ = self.task.await;
    }
}

impl Router {
    pub fn new(places: Places) -> Self {
        Self {
            places,
            abilities: Arc::default(),
            sessions: HashMap::new(),
            errands: JoinSet::new(),
        }
    }

    pub async fn run(&mut self, connection: Connection, mut inputs: UnboundedReceiver<Input>) {
        loop {
            tokio::select! {
                biased;
                Some(input) = inputs.recv() => match input {
                    Input::Request(request, responder) => self.take(&connection, *request, responder),
                    Input::Cancel(cancel) => self.pass(&cancel.session_id, Order::Cancel),
                },
                Some(_) = self.errands.join_next() => {}
                () = connection.incoming_closed() => return self.close_all().await,
            }
        }
    }

    pub async fn close_all(&mut self) {
        for (_, session) in self.sessions.drain() {
            self.errands.spawn(session.close());
        }
        while self.errands.join_next().await.is_some() {}
    }

    fn take(&mut self, connection: &Connection, request: ClientRequest, responder: Responder) {
        let (id, past, cwd, more, servers) = match request {
            ClientRequest::NewSessionRequest(new) => {
                let id = SessionId::new(format!("{:032x}", fastrand::u128(..)));
                (id, Past::None, new.cwd, new.additional_directories, new.mcp_servers)
            }
            ClientRequest::LoadSessionRequest(old) => {
                (old.session_id, Past::Shown, old.cwd, old.additional_directories, old.mcp_servers)
            }
            ClientRequest::ResumeSessionRequest(old) => {
                (old.session_id, Past::Known, old.cwd, old.additional_directories, old.mcp_servers)
            }
            request => return self.answer(request, responder),
        };
        let opening = Opening {
            connection: connection.clone(),
            abilities: self.abilities.clone(),
            places: self.places.clone(),
            id: id.clone(),
            past,
            folders: [cwd].into_iter().chain(more).collect(),
            servers,
        };
        let ((orders, inbox), earlier) = (unbounded_channel(), self.sessions.remove(&id));
        let task = tokio::spawn(async move {
            // It holds the conversation's log.
            if let Some(earlier) = earlier {
                earlier.close().await;
            }
            start::run(opening, responder, inbox).await;
        });
        self.sessions.insert(id, Handle { orders, task });
    }

    fn answer(&mut self, request: ClientRequest, responder: Responder) {
        let (id, order) = match request {
            ClientRequest::InitializeRequest(hello) => {
                self.abilities = Arc::new(hello.client_capabilities);
                return respond(responder, Ok(introduction()));
            }
            ClientRequest::ListSessionsRequest(list) => {
                let places = self.places.clone();
                let list = move || respond(responder, index::list(&places, list.cwd));
                return drop(self.errands.spawn_blocking(list));
            }
            ClientRequest::CloseSessionRequest(close) => {
                let session = self.sessions.remove(&close.session_id);

                return drop(self.errands.spawn(async {
                    if let Some(session) = session {
                        session.close().await;
                    }
                    respond(responder, Ok(CloseSessionResponse::new()));
                }));
            }
            ClientRequest::PromptRequest(said) => {
                (said.session_id, Order::Prompt(said.prompt, responder))
            }
            ClientRequest::SetSessionModeRequest(set) => {
                (set.session_id, Order::Mode(set.mode_id, responder))
            }
            ClientRequest::SetSessionConfigOptionRequest(set) => {
                (set.session_id, Order::Option(set.config_id, set.value, responder))
            }
            _ => return refuse(responder, Error::method_not_found()),
        };
        self.pass(&id, order);
    }

    fn pass(&self, id: &SessionId, order: Order) {
        let unsent = match self.sessions.get(id) {
            Some(session) => session.orders.send(order).err().map(|unsent| unsent.0),
            None => Some(order),
        };
        if let Some(Order::Prompt(_, to) | Order::Mode(_, to) | Order::Option(.., to)) = unsent {
            refuse(to, unknown(id));
        }
    }
}

fn introduction() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new())
        .additional_directories(SessionAdditionalDirectoriesCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(McpCapabilities::new().http(true).sse(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("tandem", env!("CARGO_PKG_VERSION")).title("Tandem"))
}
