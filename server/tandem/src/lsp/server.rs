//! The one task that owns the documents and talks to the editor about the agent.

use std::mem;
use std::path::PathBuf;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture, Shared};
use tandem_agent::workspace::Buffers;
use tandem_agent::{Agent, ApprovalKind, Event};
use tandem_host::Places;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::*;

use super::capabilities::Abilities;
use super::chat::Chat;
use super::convert;
use super::extensions::{AgentEvent, Text};
use super::handlers::Input;
use super::marks::{Focus, Marks};
use super::messages::Messages;
use super::progress::Progress;
use super::start::{Connection, start};
use super::views::HandEdits;
use crate::platform;

const PROMPT_LANGUAGE: &str = "tandem-prompt";

type Closing = Shared<BoxFuture<'static, ()>>;

pub struct Server {
    pub client: Client,
    pub abilities: Abilities,
    pub places: Places,
    pub editor_process: Option<u32>,
    pub agent: Agent,
    pub events: UnboundedReceiver<Event>,
    pub closing: Option<Closing>,
    /// Events wait until the editor has finished `initialize`, and stop at `shutdown`.
    pub is_listening: bool,
    pub is_working: bool,
    pub focus: Option<Focus>,
    /// The document last used that is not one of Tandem's own.
    pub last_file: Option<Uri>,
    /// Files that were changed without being opened. Helix does that just before it opens one, if
    /// the person types while the server starts, so the warning waits for their next command.
    pub unopened: Vec<PathBuf>,
    /// Buffers in which a plugin's user writes a prompt.
    pub prompts: Buffers,
    pub marks: Marks,
    pub progress: Option<Progress>,
    pub turns: u64,
    // These three stand in for a plugin.
    pub chat: Chat,
    pub hand_edits: HandEdits,
    pub messages: Messages,
}

/// Returns when `ending` comes or the editor's process is gone, and the agent has closed.
pub async fn run(
    connection: Connection,
    mut inputs: UnboundedReceiver<Input>,
    mut ending: oneshot::Receiver<()>,
) {
    let mut server = tokio::select! {
        server = initialize(&connection, &mut inputs) => server,
        _ = &mut ending => return,
    };
    // The pipes close when an editor dies, unless a child of its own holds them.
    let editor_ended = OptionFuture::from(server.editor_process.map(platform::ended));
    tokio::select! {
        () = serve(&mut server, inputs) => {}
        Some(()) = editor_ended => {}
        _ = ending => {}
    }
    server.close().await;
}

async fn initialize(connection: &Connection, inputs: &mut UnboundedReceiver<Input>) -> Server {
    loop {
        let Some(Input::Initialize(params, reply)) = inputs.recv().await else { continue };
        match start(connection, *params) {
            Ok(server) => {
                let _ = reply.send(Ok(server.abilities.offer()));
                return server;
            }
            Err(cause) => drop(reply.send(Err(cause))),
        }
    }
}

async fn serve(server: &mut Server, mut inputs: UnboundedReceiver<Input>) {
    loop {
        tokio::select! {
            Some(input) = inputs.recv() => server.handle(input).await,
            Some(event) = server.events.recv(), if server.is_listening => server.relay(event).await,
            () = server.chat.written() => {}
        }
        let Server { marks, chat, client, agent, focus, abilities, .. } = server;
        marks
            .publish(client, &agent.workspace().buffers, focus.as_ref(), abilities.has_plugin)
            .await;
        chat.write(agent);
    }
}

impl Server {
    async fn handle(&mut self, input: Input) {
        let (workspace, habits) = (self.agent.workspace(), self.abilities.habits);
        self.marks.may_have_moved |= matches!(
            input,
            Input::Opened(_) | Input::Changed(_) | Input::Saved(_) | Input::Closed(_)
        );
        match input {
            Input::Initialize(_, reply) => drop(reply.send(Err("Already initialized.".to_owned()))),
            Input::Initialized => self.is_listening = true,
            Input::Opened(DidOpenTextDocumentParams { text_document: item }) => {
                if item.language_id.to_string() == PROMPT_LANGUAGE {
                    self.prompts.open_scratch(item.uri.as_str(), item.version, &item.text, habits);
                } else if let Some(path) = convert::path(&item.uri) {
                    let id = item.uri.as_str();
                    workspace.open(id, path.clone(), item.version, &item.text, habits).await;
                    self.adopt_chat(&path);
                    self.focus_on(&item.uri, None);
                }
            }
            Input::Changed(params) => self.change(params),
            Input::Lost(uri, cause) => self.lose_and_report(&uri, &cause),
            Input::Saved(uri) => {
                workspace.saved(uri.as_str()).await;
                self.agent.refresh_settings();
            }
            Input::Closed(uri) => {
                workspace.buffers.close(uri.as_str());
                self.prompts.close(uri.as_str());
                self.focus.take_if(|focus| focus.uri == uri);
                self.last_file.take_if(|last| *last == uri);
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
            Input::CodeActions(params, reply) => {
                let _ = reply.send(Ok(self.code_actions(&params)));
                self.focus_on(&params.text_document.uri, None);
            }
            Input::Completion(at, reply) => self.complete(&at, reply),
            Input::Complete(Text { text }, reply) => {
                let completions = self.agent.complete(text);
                tokio::spawn(async move { reply.send(Ok(completions.await)) });
            }
            Input::Proposal(params, reply) => {
                let proposal = self.agent.proposal(params.id);
                let _ =
                    reply.send(proposal.ok_or("That proposal is no longer pending.".to_owned()));
            }
            Input::Baseline(params, reply) => {
                let Some(path) = convert::path(&params.uri) else {
                    return drop(reply.send(Err("That is not a file.".to_owned())));
                };
                let baseline = self.agent.baseline(path, params.turn);
                tokio::spawn(async move { reply.send(baseline.await.map(|text| Text { text })) });
            }
            Input::Command(params, reply) => {
                for path in mem::take(&mut self.unopened) {
                    workspace.report_lost(&path, "the editor sent a change, but never its text");
                }
                let outcome = self.execute(params).await;
                let outcome = outcome.map_err(|cause| tandem_agent::safe_to_show(&cause));
                // Helix only logs an error that comes as an answer.
                if let (Err(cause), false) = (&outcome, self.abilities.has_plugin) {
                    self.client.show_message(MessageType::Error, format!("Agent: {cause}")).await;
                }
                let _ = reply.send(outcome);
            }
            Input::Flush(reply) => drop(reply.send(Ok(()))),
            Input::Shutdown(reply) => {
                (self.is_listening, self.progress) = (false, None);
                tokio::spawn(self.close().map(|()| reply.send(Ok(()))));
            }
        }
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let (version, uri) =
            (params.text_document.version, params.text_document.text_document_identifier.uri);
        let changes: Vec<_> = params.content_changes.into_iter().map(convert::change).collect();
        if self.prompts.get(uri.as_str()).is_some() {
            self.prompts.change(uri.as_str(), version, changes);
            return;
        }
        let line = changes.last().and_then(|change| Some(change.range.as_ref()?.start.line as u32));
        let buffers = &self.agent.workspace().buffers;
        match buffers.get(uri.as_str()) {
            None => {
                let path = self.lose(&uri);
                self.unopened.extend(path);
            }
            Some(buffer) if version < buffer.version => {
                self.lose_and_report(&uri, "the editor sent its changes out of order")
            }
            Some(_) if buffers.change(uri.as_str(), version, changes) => self.focus_on(&uri, line),
            Some(_) => {}
        }
    }

    /// The document's file, if it was not lost already.
    fn lose(&mut self, uri: &Uri) -> Option<PathBuf> {
        self.marks.may_have_moved = true;
        convert::path(uri).filter(|path| self.agent.workspace().lose(uri.as_str(), path.clone()))
    }

    fn lose_and_report(&mut self, uri: &Uri, cause: &str) {
        if let Some(path) = self.lose(uri) {
            self.agent.workspace().report_lost(&path, cause);
        }
    }

    /// Closes the agent once, however often it is called.
    fn close(&mut self) -> Closing {
        self.agent.cancel();
        self.closing.get_or_insert_with(|| self.agent.close().boxed().shared()).clone()
    }

    pub fn focus_on(&mut self, uri: &Uri, line: Option<u32>) {
        let Some(buffer) = self.agent.workspace().buffers.get(uri.as_str()) else { return };
        self.marks.may_have_moved |=
            self.focus.as_ref().is_none_or(|old| old.uri != *uri || line.is_some());
        let earlier = self.focus.take().filter(|focus| focus.uri == *uri).map(|focus| focus.line);
        self.focus = Some(Focus { uri: uri.clone(), line: line.or(earlier).unwrap_or(0) });
        if !self.places.holds(&buffer.path) {
            self.last_file = Some(uri.clone());
        }
    }

    pub async fn relay(&mut self, event: Event) {
        let event = event.printable();
        match &event {
            Event::TurnStarted => {
                (self.turns, self.is_working) = (self.turns + 1, true);
                let begin = || Progress::begin(self.client.clone(), self.turns);
                self.progress = self.abilities.shows_progress.then(begin);
            }
            Event::TurnEnded(_) => (self.progress, self.is_working) = (None, false),
            Event::ToolStarted { name, title, .. } => self.report(format!("{name} {title}")),
            Event::Activity { text } => self.report(text.clone()),
            Event::Approval(approval) => {
                if approval.kind != ApprovalKind::Trust {
                    self.report("Waiting for you".to_owned());
                }
                self.marks.add(approval.clone());
            }
            Event::ApprovalEnded { id } => {
                self.marks.remove(*id);
                self.hand_edits.forget(*id);
            }
            Event::Open { focus: false, .. } if self.abilities.always_takes_focus => {}
            Event::Open { path, focus } if !self.abilities.has_plugin => {
                self.reveal(path.as_ref(), None, *focus)
            }
            Event::Changes(changes) => self.marks.set_unreviewed(changes),
            _ => {}
        }
        if self.abilities.has_plugin {
            for event in event.with_history() {
                let event = serde_json::to_value(event).unwrap_or_default();
                self.client.send_notification::<AgentEvent>(event).await;
            }
        } else {
            self.chat.note(&event);
            if let Some((kind, text)) = self.messages.of(&event, self.chat.is_open(&self.agent)) {
                self.client.show_message(kind, text).await;
            }
        }
    }

    fn report(&self, message: String) {
        if let Some(progress) = &self.progress {
            progress.report(message);
        }
    }
}
