//! What a server sends unasked: progress, questions and changes to its lists.

use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientConfig, ElicitRequestParams, ElicitResult, ElicitationCapability,
    FormElicitationCapability, Implementation, ProgressNotificationParam, UrlElicitationCapability,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde::Deserialize;
use serde_json::json;
use tandem_agent::lock;
use tandem_agent::ports::mcp::{Elicitation, Elicited};
use tokio::sync::{Notify, mpsc, oneshot};

/// Progress beyond it is dropped.
const BACKLOG: usize = 32;

pub enum Incoming {
    Progress(ProgressNotificationParam),
    Question(Elicitation, oneshot::Sender<Elicited>),
}

#[derive(Clone, Default)]
pub struct Handler {
    pub lists_changed: Arc<Notify>,
    /// The requests in flight, oldest first.
    listeners: Arc<Mutex<Vec<mpsc::Sender<Incoming>>>>,
}

impl Handler {
    pub fn listen(&self) -> mpsc::Receiver<Incoming> {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let mut listeners = lock(&self.listeners);
        listeners.retain(|listener| !listener.is_closed());
        listeners.push(sender);
        receiver
    }

    /// A question does not say which request it is for. If the one that shows it ends, the next
    /// takes over, and with none left there is no one to ask.
    async fn ask(&self, question: Elicitation) -> Elicited {
        loop {
            let oldest = lock(&self.listeners).iter().find(|one| !one.is_closed()).cloned();
            let Some(listener) = oldest else { return Elicited::Cancel };
            let (reply, answer) = oneshot::channel();
            let _ = listener.send(Incoming::Question(question.clone(), reply)).await;
            if let Ok(answer) = answer.await {
                return answer;
            }
        }
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("tandem", env!("CARGO_PKG_VERSION"));
        let forms = ElicitationCapability::new().with_form(FormElicitationCapability::new());
        info.capabilities.elicitation = Some(forms.with_url(UrlElicitationCapability::new()));
        info.protocol_version = rmcp::model::ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let invalid = |error: serde_json::Error| ErrorData::invalid_params(error.to_string(), None);
        let question = Elicitation::deserialize(json!(request)).map_err(invalid)?;
        let answer = context.ct.run_until_cancelled(self.ask(question)).await;
        ElicitResult::deserialize(json!(answer.unwrap_or(Elicited::Cancel))).map_err(invalid)
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        for listener in lock(&self.listeners).iter() {
            let _ = listener.try_send(Incoming::Progress(progress.clone()));
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }
}
