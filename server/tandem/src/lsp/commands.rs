//! `workspace/executeCommand`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tandem_agent::{Answer, Approval, Attachment, Prompt};
use tower_lsp_server::gen_lsp_types::{ExecuteCommandParams, Range, ShowDocumentParams, Uri};

use super::approvals::Focus;
use super::convert;
use super::extensions::{ApprovalId, ShowDiff};
use super::server::Server;

pub const COMMANDS: [&str; 5] =
    ["tandem.prompt", "tandem.cancel", "tandem.approve", "tandem.reject", "tandem.showDiff"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct PromptOptions {
    queue: bool,
    active: Option<Place>,
    attach: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    uri: Uri,
    range: Option<Range>,
}

struct Arguments(Vec<Value>);

impl Arguments {
    fn get<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>, String> {
        let value = self.0.get(index).unwrap_or(&Value::Null);
        Option::deserialize(value)
            .map_err(|error| format!("Argument {} is wrong: {error}.", index + 1))
    }
}

impl Server {
    pub async fn execute(&mut self, params: ExecuteCommandParams) -> Result<(), String> {
        let arguments = Arguments(params.arguments.unwrap_or_default());
        match params.command.as_str() {
            "tandem.prompt" => self.prompt(&arguments),
            "tandem.cancel" => {
                self.agent.cancel();
                Ok(())
            }
            "tandem.approve" => {
                let approval = self.approval(&arguments)?;
                let first = approval.choices.first().map(|choice| choice.id.clone());
                let choice = arguments.get(1)?.or(first).map(Answer::Chose);
                let answer = arguments.get(2)?.map(Answer::Wrote).or(choice);
                self.agent
                    .answer(approval.id, answer.ok_or("This question needs an answer in words.")?)
            }
            "tandem.reject" => {
                self.agent.answer(self.approval(&arguments)?.id, Answer::Denied(arguments.get(1)?))
            }
            "tandem.showDiff" => self.show_diff(self.approval(&arguments)?).await,
            other => Err(format!("{other} is not a command.")),
        }
    }

    fn prompt(&mut self, arguments: &Arguments) -> Result<(), String> {
        let text = arguments.get::<String>(0)?.filter(|text| !text.trim().is_empty());
        let text = text.ok_or("The first argument must be the prompt's text.")?;
        let options: PromptOptions = arguments.get(1)?.unwrap_or_default();
        if let Some(Place { uri, range }) = &options.active {
            self.focus_on(uri, range.map(|range| range.start.line));
        }
        let last_used =
            self.focus.as_ref().map(|Focus { uri, .. }| Place { uri: uri.clone(), range: None });
        let attachment = |place: Place| {
            let buffer = self.agent.workspace().buffers.get(place.uri.as_str());
            let lines = place.range.and_then(|range| convert::lines(buffer.as_ref(), range));
            Some(Attachment { path: convert::path(&place.uri)?, lines, buffer })
        };
        self.agent.submit(Prompt {
            text,
            queue: options.queue,
            active: options.active.or(last_used).and_then(attachment),
            attached: options.attach.into_iter().filter_map(attachment).collect(),
        });
        Ok(())
    }

    /// The approval that the first argument names, or else the oldest.
    fn approval(&self, arguments: &Arguments) -> Result<Approval, String> {
        let mut pending = self.agent.approvals().into_iter();
        match arguments.get::<u64>(0)? {
            Some(id) => pending
                .find(|approval| approval.id == id)
                .ok_or("That approval is no longer pending."),
            None => pending.next().ok_or("No approval is pending."),
        }
        .map_err(str::to_owned)
    }

    async fn show_diff(&self, approval: Approval) -> Result<(), String> {
        let diff = approval.diff.ok_or("This approval has no diff.")?;
        if self.abilities.has_plugin {
            self.client.send_notification::<ShowDiff>(ApprovalId { id: approval.id }).await;
            return Ok(());
        }
        // A name of its own, because editors do not reload a file that they have open.
        let name = format!("proposal-{}-{}.diff", std::process::id(), approval.id);
        let path = self
            .places
            .view(&self.agent.workspace().root(), &name, &diff)
            .map_err(|e| e.to_string())?;
        let uri = Uri::from_file_path(&path)
            .map_err(|()| format!("The diff is in {}.", path.display()))?;
        let client = self.client.clone();
        tokio::spawn(async move {
            let params =
                ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
            if !client.show_document(params).await.unwrap_or(false) {
                let kind = tower_lsp_server::gen_lsp_types::MessageType::Info;
                client
                    .show_message(kind, format!("Agent: the diff is in {}", path.display()))
                    .await;
            }
        });
        Ok(())
    }
}
