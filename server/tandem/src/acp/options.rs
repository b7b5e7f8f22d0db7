//! What the client shows around the transcript: the mode, model, effort, usage, slash commands and
//! title. Each is sent when it changes.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, ConfigOptionUpdate, Cost,
    CurrentModeUpdate, SessionConfigOption, SessionConfigOptionCategory as Category,
    SessionConfigSelectOption, SessionInfoUpdate, SessionMode, SessionModeState, SessionUpdate,
    UnstructuredCommandInput, UsageUpdate,
};
use tandem_agent::ports::Ports;
use tandem_agent::{Agent, Completion, Status};
use tandem_model::Effort;
use tandem_policy::Mode;
use tokio::task::JoinSet;

use super::client::Client;

/// The slash command that sets an option, and the name that its report starts with.
type Setting = (&'static str, &'static str);

pub const MODE: Setting = ("mode", "Mode");
const MODEL: Setting = ("model", "Model");
const EFFORT: Setting = ("effort", "Effort");

pub fn name(id: &str) -> Option<&'static str> {
    [MODE, MODEL, EFFORT].into_iter().find(|setting| setting.0 == id).map(|setting| setting.1)
}

pub struct Options {
    pub status: Status,
    client: Arc<Client>,
    ports: Ports,
    models: Vec<String>,
    shown: HashMap<Discriminant<SessionUpdate>, SessionUpdate>,
    findings: JoinSet<Option<SessionUpdate>>,
}

impl Options {
    pub fn new(client: Arc<Client>, ports: Ports) -> Self {
        let (status, shown, findings) = Default::default();
        Self { models: ports.machine.models(), status, client, ports, shown, findings }
    }

    /// For the answer that opens the session.
    pub fn first(&mut self, status: &Status) -> (SessionModeState, Vec<SessionConfigOption>) {
        self.status = Status { conversation: None, ..status.clone() };
        self.shown.extend(self.settings().map(|update| (discriminant(&update), update)));
        let mode =
            |mode: Mode| SessionMode::new(mode.name(), mode.name()).description(mode.purpose());
        (SessionModeState::new(status.mode.name(), Mode::ALL.map(mode).into()), self.all())
    }

    pub fn show(&mut self, status: Status) {
        let cost = status.cost_usd.map(|amount| Cost::new(amount, "USD"));
        let usage = UsageUpdate::new(status.context_tokens, status.context_window).cost(cost);
        let usage = (usage.size > 0).then_some(SessionUpdate::UsageUpdate(usage));
        self.status = status;
        self.settings().into_iter().chain(usage).for_each(|update| self.show_if_new(update));
    }

    pub fn all(&self) -> Vec<SessionConfigOption> {
        let Status { mode, model, effort, .. } = &self.status;
        let value = |name: &str| SessionConfigSelectOption::new(name.to_owned(), name);
        let select = |(id, name): Setting, category: Category, now: &str, values: Vec<_>| {
            SessionConfigOption::select(id, name, now.to_owned(), values).category(category)
        };
        let modes = Mode::ALL.map(|mode| value(mode.name()).description(mode.purpose()));
        let mut all = vec![select(MODE, Category::Mode, mode.name(), modes.into())];
        all.extend(model.as_ref().map(|model| {
            let unlisted = Some(model).filter(|model| !self.models.contains(model));
            let models = unlisted.into_iter().chain(&self.models).map(|name| value(name));
            select(MODEL, Category::Model, model, models.collect())
        }));
        let efforts = ["auto"].into_iter().chain(Effort::ALL.map(Effort::name)).map(value);
        let effort = effort.map_or("auto", Effort::name);
        all.push(select(EFFORT, Category::ThoughtLevel, effort, efforts.collect()));
        all
    }

    /// For what no event tells of.
    pub fn look_again(&mut self, agent: &Agent) {
        let names = agent.complete("/".to_owned());
        self.findings.spawn(async {
            let commands = names.await.items.into_iter().map(command).collect();
            Some(SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands)))
        });
        let Some(id) = self.status.conversation.clone() else { return };
        let store = self.ports.store.clone();
        self.findings.spawn_blocking(move || {
            let title = store.list().ok()?.into_iter().find(|one| one.id == id)?.title;
            Some(SessionUpdate::SessionInfoUpdate(SessionInfoUpdate::new().title(title)))
        });
    }

    /// Waits for the next thing that [`Self::look_again`] finds.
    pub async fn show_findings(&mut self) {
        match self.findings.join_next().await {
            Some(found) => found.into_iter().flatten().for_each(|update| self.show_if_new(update)),
            None => std::future::pending().await,
        }
    }

    fn settings(&self) -> [SessionUpdate; 2] {
        [
            SessionUpdate::CurrentModeUpdate(CurrentModeUpdate::new(self.status.mode.name())),
            SessionUpdate::ConfigOptionUpdate(ConfigOptionUpdate::new(self.all())),
        ]
    }

    fn show_if_new(&mut self, update: SessionUpdate) {
        if self.shown.insert(discriminant(&update), update.clone()).as_ref() != Some(&update) {
            self.client.show(update);
        }
    }
}

/// A client may send a command that takes no input as soon as it is picked.
fn command(Completion { text, detail, .. }: Completion) -> AvailableCommand {
    let input = UnstructuredCommandInput::new("arguments, if any");
    AvailableCommand::new(text.trim_start_matches('/'), detail.unwrap_or_default())
        .input(AvailableCommandInput::Unstructured(input))
}
