//! The one task that owns the documents and talks to the editor about the agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, test_kill_process};
use tandem_agent::{Agent, Event, Level, Limits, Reason, Setup};
use tandem_host::settings::{self, Chosen};
use tandem_host::{Places, Processes};
use tandem_text::{printable, shorten};
use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::*;

use super::approvals::{self, Focus, Marks};
use super::capabilities::Abilities;
use super::convert;
use super::editor::LspEditor;
use super::extensions::AgentEvent;
use super::handlers::{Input, Queue};
use super::progress::Progress;

const LONGEST_MESSAGE: usize = 1000;
/// The pipes close when an editor dies, unless a child of its own holds them. This is for then.
const EDITOR_CHECK_INTERVAL: Duration = Duration::from_secs(3);

pub struct Wiring {
    pub client: Client,
    pub queue: Queue,
    pub places: Places,
    pub processes: Arc<Processes>,
}

pub struct Server {
    pub client: Client,
    pub abilities: Abilities,
    pub places: Places,
    pub agent: Agent,
    pub focus: Option<Focus>,
    events: UnboundedReceiver<Event>,
    /// Events wait until the editor has finished `initialize`, and stop at `shutdown`.
    is_listening: bool,
    editor_process: Option<Pid>,
    warnings: Vec<String>,
    marks: Marks,
    progress: Option<Progress>,
    turns: u64,
    /// For editors with no plugin, which see a reply only when the turn ends.
    reply: String,
}

/// Returns when the editor's process is gone.
pub async fn run(wiring: Wiring, mut inputs: UnboundedReceiver<Input>) {
    let mut server = loop {
        let Some(Input::Initialize(params, reply)) = inputs.recv().await else { continue };
        match Server::start(&wiring, *params) {
            Ok(server) => {
                let _ = reply.send(Ok(server.abilities.offer()));
                break server;
            }
            Err(cause) => drop(reply.send(Err(cause))),
        }
    };
    let mut check = tokio::time::interval(EDITOR_CHECK_INTERVAL);
    loop {
        tokio::select! {
            Some(input) = inputs.recv() => server.handle(input).await,
            Some(event) = server.events.recv(), if server.is_listening => server.relay(event).await,
            _ = check.tick(), if server.editor_process.is_some() => {
                if !server.editor_process.is_some_and(is_alive) {
                    return;
                }
            }
        }
        let Server { marks, client, agent, focus, abilities, .. } = &mut server;
        marks
            .publish(client, &agent.workspace().buffers, focus.as_ref(), !abilities.has_plugin)
            .await;
    }
}

fn is_alive(process: Pid) -> bool {
    test_kill_process(process) != Err(rustix::io::Errno::SRCH)
}

fn roots(params: &InitializeParams) -> Result<Vec<PathBuf>, String> {
    #[expect(deprecated, reason = "editors with one folder still send only this")]
    let only_root = params.root_uri.iter();
    let roots: Vec<_> = match &params.workspace_folders_initialize_params.workspace_folders {
        Some(WorkspaceFolders::WorkspaceFolderList(folders)) if !folders.is_empty() => {
            folders.iter().filter_map(|folder| convert::path(&folder.uri)).collect()
        }
        _ => only_root.filter_map(convert::path).collect(),
    };
    match roots.is_empty() {
        true => Ok(vec![std::env::current_dir().map_err(|e| format!("No project folder: {e}"))?]),
        false => Ok(roots),
    }
}

impl Server {
    fn start(wiring: &Wiring, params: InitializeParams) -> Result<Self, String> {
        let Wiring { client, queue, places, processes } = wiring;
        let (abilities, roots) = (Abilities::of(&params)?, roots(&params)?);
        let values = params.initialization_options.unwrap_or_default();
        let loaded =
            settings::load(places, &roots[0], Chosen { source: "initializationOptions", values })?;
        let editor = LspEditor { client: client.clone(), queue: queue.clone(), abilities };
        let ports =
            tandem_host::ports(places, &roots[0], processes.clone(), Some(Arc::new(editor)));
        let (agent, events) = Agent::start(Setup {
            ports,
            roots,
            settings: loaded.settings,
            limits: Limits::default(),
        });
        Ok(Self {
            client: client.clone(),
            abilities,
            places: places.clone(),
            agent,
            focus: None,
            events,
            is_listening: false,
            // An id that is not there from the start belongs to another machine or container.
            editor_process: params
                .process_id
                .filter(|id| *id > 0)
                .and_then(Pid::from_raw)
                .filter(|id| is_alive(*id)),
            warnings: loaded.warnings,
            marks: Marks::default(),
            progress: None,
            turns: 0,
            reply: String::new(),
        })
    }

    async fn handle(&mut self, input: Input) {
        let workspace = self.agent.workspace();
        match input {
            Input::Initialize(_, reply) => drop(reply.send(Err("Already initialized.".to_owned()))),
            Input::Initialized => {
                self.is_listening = true;
                for text in std::mem::take(&mut self.warnings) {
                    self.relay(Event::Notice { level: Level::Warning, text }).await;
                }
            }
            Input::Opened(DidOpenTextDocumentParams { text_document: item }) => {
                if let Some(path) = convert::path(&item.uri) {
                    workspace
                        .open(
                            item.uri.as_str(),
                            path,
                            item.version,
                            &item.text,
                            self.abilities.habits,
                        )
                        .await;
                    self.focus_on(&item.uri, None);
                }
            }
            Input::Changed(DidChangeTextDocumentParams { text_document, content_changes }) => {
                let uri = text_document.text_document_identifier.uri;
                let changes: Vec<_> = content_changes.into_iter().map(convert::change).collect();
                let line = changes
                    .last()
                    .and_then(|change| Some(change.range.as_ref()?.start.line as u32));
                if workspace.buffers.change(uri.as_str(), text_document.version, changes) {
                    self.focus_on(&uri, line);
                }
            }
            Input::Saved(uri) => workspace.buffers.saved(uri.as_str()),
            Input::Closed(uri) => {
                workspace.buffers.close(uri.as_str());
                self.focus.take_if(|focus| focus.uri == uri);
            }
            Input::FoldersChanged(WorkspaceFoldersChangeEvent { added, removed }) => {
                let paths = |folders: Vec<WorkspaceFolder>| -> Vec<_> {
                    folders.iter().filter_map(|folder| convert::path(&folder.uri)).collect()
                };
                let (mut roots, added, removed) = (workspace.roots(), paths(added), paths(removed));
                roots.retain(|root| !removed.contains(root));
                let added: Vec<_> =
                    added.into_iter().filter(|root| !roots.contains(root)).collect();
                workspace.set_roots([roots, added].concat());
            }
            Input::CodeActions(uri, reply) => {
                let _ = reply.send(Ok(approvals::code_actions(&self.agent.approvals())));
                self.focus_on(&uri, None);
            }
            Input::Command(params, reply) => drop(reply.send(self.execute(params).await)),
            Input::Flush(reply) => drop(reply.send(Ok(()))),
            Input::Shutdown(reply) => {
                self.agent.cancel();
                (self.is_listening, self.progress) = (false, None);
                let _ = reply.send(Ok(()));
            }
        }
    }

    pub fn focus_on(&mut self, uri: &Uri, line: Option<u32>) {
        if self.agent.workspace().buffers.get(uri.as_str()).is_some() {
            let earlier =
                self.focus.take().filter(|focus| focus.uri == *uri).map(|focus| focus.line);
            self.focus = Some(Focus { uri: uri.clone(), line: line.or(earlier).unwrap_or(0) });
        }
    }

    async fn relay(&mut self, event: Event) {
        match &event {
            Event::TurnStarted if self.abilities.shows_progress => {
                self.turns += 1;
                self.progress = Some(Progress::begin(self.client.clone(), self.turns));
            }
            Event::TurnEnded(_) => self.progress = None,
            Event::ToolStarted { name, title, .. } => self.report(format!("{name} {title}")),
            Event::Approval(approval) => {
                self.report("Waiting for you".to_owned());
                self.marks.add(approval.clone());
            }
            Event::ApprovalEnded { id } => self.marks.remove(*id),
            _ => {}
        }
        if self.abilities.has_plugin {
            let event = serde_json::to_value(event).unwrap_or_default();
            self.client.send_notification::<AgentEvent>(event).await;
        } else if let Some((kind, text)) = self.message(event) {
            // Several lines would make Neovim wait for a key.
            let line = printable(&text).split_whitespace().collect::<Vec<_>>().join(" ");
            self.client
                .show_message(kind, format!("Agent: {}", shorten(&line, LONGEST_MESSAGE)))
                .await;
        }
    }

    fn report(&self, message: String) {
        if let Some(progress) = &self.progress {
            progress.report(message);
        }
    }

    fn message(&mut self, event: Event) -> Option<(MessageType, String)> {
        match event {
            Event::Text { delta } => self.reply += &delta,
            Event::ReplyEnded { kept: false } | Event::ToolStarted { .. } | Event::User { .. } => {
                self.reply.clear()
            }
            Event::Approval(approval) => {
                return Some((
                    MessageType::Warning,
                    format!("{} (answer with a code action)", approval.title),
                ));
            }
            Event::Unsent { text } => {
                return Some((MessageType::Warning, format!("Not sent: {text}")));
            }
            Event::Notice { level: Level::Info, text } => return Some((MessageType::Info, text)),
            Event::Notice { level: Level::Warning, text } => {
                return Some((MessageType::Warning, text));
            }
            Event::Notice { level: Level::Error, text } => return Some((MessageType::Error, text)),
            Event::TurnEnded(ending) => {
                return Some(match (ending.reason, ending.message) {
                    (Reason::Cancelled, _) => (MessageType::Info, "Cancelled.".to_owned()),
                    (_, Some(message)) => (MessageType::Error, message),
                    (_, None) if self.reply.trim().is_empty() => {
                        (MessageType::Info, "Done.".to_owned())
                    }
                    (_, None) => (MessageType::Info, std::mem::take(&mut self.reply)),
                });
            }
            _ => {}
        }
        None
    }
}
