//! The client's cards for tool calls. In ACP every question is about a card.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    SessionUpdate, ToolCall, ToolCallContent, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use tandem_agent::{Approval, ApprovalKind};

use super::client::Client;
use super::{diffs, markdown};

/// In bytes. An update replaces the whole content, so live output is sent as its end alone.
const LIVE_OUTPUT: usize = 4000;

pub struct Calls {
    client: Arc<Client>,
    running: HashMap<String, Running>,
    /// The card of each pending approval.
    questions: HashMap<u64, String>,
}

struct Running {
    title: String,
    output: String,
    /// A plan that the person was asked about stays in view.
    plan: Option<ToolCallContent>,
}

impl Calls {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, running: HashMap::new(), questions: HashMap::new() }
    }

    pub fn start(&mut self, id: String, name: &str, subject: &str) {
        let kind = kind(name);
        let title = match kind {
            ToolKind::Execute if !subject.is_empty() => subject.to_owned(),
            _ => format!("{name} {subject}").trim_end().to_owned(),
        };
        // The subject is for people, and not always a path. A new file is named by its diff.
        let path =
            matches!(kind, ToolKind::Read | ToolKind::Edit).then(|| self.client.name(subject));
        let location = path.filter(|path| path.is_file()).map(ToolCallLocation::new);
        let call = ToolCall::new(id.clone(), &title).name(name).kind(kind);
        let call = call.status(ToolCallStatus::InProgress).locations(Vec::from_iter(location));
        self.client.show(SessionUpdate::ToolCall(call));
        self.running.insert(id, Running { title, output: String::new(), plan: None });
    }

    pub fn grow(&mut self, id: &str, delta: &str) {
        let Some(Running { output, .. }) = self.running.get_mut(id) else { return };
        output.push_str(delta);
        output.drain(..output.ceil_char_boundary(output.len().saturating_sub(LIVE_OUTPUT)));
        let content = vec![markdown::block("", output).into()];
        self.update(id, ToolCallUpdateFields::new().content(content));
    }

    pub fn end(&mut self, id: &str, ok: bool, output: &str, diff: Option<&str>) {
        let Some(Running { title, plan, .. }) = self.running.remove(id) else { return };
        self.questions.retain(|_, card| card != id);
        let (diffs, locations): (Vec<_>, Vec<_>) =
            diffs::hunks(&self.client, diff.unwrap_or_default()).into_iter().unzip();
        let output = (!output.trim().is_empty()).then(|| markdown::block("", output).into());
        let content = plan.into_iter().chain(diffs.into_iter().map(Into::into)).chain(output);
        let fields = ToolCallUpdateFields::new().title(title).status(outcome(ok));
        let locations = Some(locations).filter(|locations| !locations.is_empty());
        self.update(id, fields.content(Vec::from_iter(content)).locations(locations));
    }

    /// A crash leaves calls with no result in a history.
    pub fn abandon(&mut self) {
        for id in Vec::from_iter(self.running.keys().cloned()) {
            self.end(&id, false, "", None);
        }
    }

    /// An approval names no call. If just one is running it is that one's, and else it gets a card
    /// of its own. Either way the card says what the approval says.
    pub fn begin_question(
        &mut self,
        approval: &Approval,
        content: Vec<ToolCallContent>,
    ) -> ToolCallUpdate {
        let is_calls = self.running.len() == 1
            && approval.kind != ApprovalKind::Trust
            && !self.questions.values().any(|card| self.running.contains_key(card));
        let id = match self.running.iter_mut().next().filter(|_| is_calls) {
            Some((id, call)) => {
                call.plan = approval.plan.clone().map(Into::into);
                id.clone()
            }
            None => {
                let id = format!("approval-{}", approval.id);
                self.client
                    .show(SessionUpdate::ToolCall(ToolCall::new(id.clone(), &approval.title)));
                id
            }
        };
        self.questions.insert(approval.id, id.clone());
        let kind = match approval.kind {
            ApprovalKind::Edit => Some(ToolKind::Edit),
            ApprovalKind::Command => Some(ToolKind::Execute),
            _ => None,
        };
        let places = approval.places.iter();
        let locations =
            places.map(|(path, line)| diffs::location(self.client.name(path), line + 1));
        let fields = ToolCallUpdateFields::new().title(&approval.title).kind(kind).content(content);
        let locations = Some(Vec::from_iter(locations)).filter(|locations| !locations.is_empty());
        ToolCallUpdate::new(id, fields.status(ToolCallStatus::Pending).locations(locations))
    }

    pub fn end_question(&mut self, approval: u64, is_answered: bool) {
        let Some(id) = self.questions.remove(&approval) else { return };
        let fields = ToolCallUpdateFields::new();
        let fields = match self.running.get(&id) {
            Some(call) => fields.title(&call.title).status(ToolCallStatus::InProgress),
            None => fields.status(outcome(is_answered)),
        };
        self.update(&id, fields);
    }

    fn update(&self, id: &str, fields: ToolCallUpdateFields) {
        self.client.show(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id.to_owned(), fields)));
    }
}

fn outcome(ok: bool) -> ToolCallStatus {
    if ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}

/// Clients pick an icon by it. A tool that is not here works as well.
fn kind(tool: &str) -> ToolKind {
    match tool {
        "Read" => ToolKind::Read,
        "Edit" | "Write" | "NotebookEdit" => ToolKind::Edit,
        "Glob" | "Grep" | "LSP" | "ToolSearch" => ToolKind::Search,
        "Bash" => ToolKind::Execute,
        "WebFetch" | "WebSearch" => ToolKind::Fetch,
        "TodoWrite" => ToolKind::Think,
        "EnterPlanMode" | "ExitPlanMode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}
