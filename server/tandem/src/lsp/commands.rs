//! `workspace/executeCommand`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tandem_agent::{
    Answer, Approval, ApprovalKind, Attachment, Comment, Event, Prompt, Selector, Verdict,
    WhichTurn,
};
use tower_lsp_server::gen_lsp_types::{ExecuteCommandParams, Message};

use super::convert;
use super::extensions::{Place, PromptOptions, ReviewSelector, TurnChoice};
use super::server::Server;

pub const COMMANDS: [&str; 13] = [
    "tandem.prompt",
    "tandem.chat",
    "tandem.cancel",
    "tandem.approve",
    "tandem.reject",
    "tandem.showDiff",
    "tandem.editProposal",
    "tandem.keep",
    "tandem.revert",
    "tandem.send",
    "tandem.draft",
    "tandem.hunk",
    "tandem.amend",
];

struct Arguments(Vec<Value>);

impl Arguments {
    fn get<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>, String> {
        let value = self.0.get(index).unwrap_or(&Value::Null);
        Option::deserialize(value)
            .map_err(|error| format!("Argument {} is wrong: {error}.", index + 1))
    }

    fn need<T: DeserializeOwned>(&self, index: usize) -> Result<T, String> {
        self.get(index)?.ok_or_else(|| format!("Argument {} is missing.", index + 1))
    }

    /// Lua has one value for an empty list and an empty table.
    fn options<T: DeserializeOwned + Default>(&self, index: usize) -> Result<T, String> {
        match self.0.get(index) {
            Some(Value::Array(list)) if list.is_empty() => Ok(T::default()),
            _ => Ok(self.get(index)?.unwrap_or_default()),
        }
    }
}

impl Server {
    pub async fn execute(&mut self, params: ExecuteCommandParams) -> Result<Value, String> {
        let arguments = Arguments(params.arguments.unwrap_or_default());
        match params.command.as_str() {
            "tandem.prompt" => {
                self.prompt(arguments.get(0)?.unwrap_or_default(), arguments.options(1)?)?
            }
            "tandem.cancel" => self.agent.cancel(),
            "tandem.approve" => {
                let approval = self.approval(&arguments)?;
                let first = approval.choices.first().map(|choice| choice.id.clone());
                let choice = arguments.get(1)?.or(first).map(Answer::Chose);
                let answer = arguments.get(2)?.map(Answer::Wrote).or(choice);
                self.amend_from_copies(approval.id)?;
                self.agent.answer(
                    approval.id,
                    answer.ok_or("This question needs an answer in words.")?,
                )?;
            }
            "tandem.reject" => self
                .agent
                .answer(self.approval(&arguments)?.id, Answer::Denied(arguments.get(1)?))?,
            "tandem.hunk" => {
                let answer = Answer::Hunk { id: arguments.need(1)?, accept: arguments.need(2)? };
                self.agent.answer(arguments.need(0)?, answer)?;
            }
            "tandem.amend" => {
                let (revision, path, text) =
                    (arguments.need(1)?, arguments.need(2)?, arguments.need(3)?);
                self.agent.answer(arguments.need(0)?, Answer::Amended { revision, path, text })?;
            }
            "tandem.keep" => self.agent.review(Verdict::Keep, selector(arguments.options(0)?)?),
            "tandem.revert" => self.agent.review(Verdict::Revert, selector(arguments.options(0)?)?),
            "tandem.send" => self.send_draft(&arguments)?,
            "tandem.draft" => {
                self.relay(Event::Draft { text: arguments.need(0)? }).await;
                if !self.abilities.has_plugin {
                    return self.open_chat();
                }
            }
            "tandem.chat" if self.abilities.has_plugin => {
                self.relay(Event::Draft { text: String::new() }).await
            }
            "tandem.chat" => return self.open_chat(),
            "tandem.showDiff" => return self.show_diff(self.approval(&arguments)?).await,
            "tandem.editProposal" => return self.edit_proposal(self.approval(&arguments)?).await,
            other => return Err(format!("{other} is not a command.")),
        }
        Ok(Value::Null)
    }

    fn prompt(&mut self, text: String, options: PromptOptions) -> Result<(), String> {
        let PromptOptions { queue, active, attach, comments, diagnostics, images } = options;
        if text.trim().is_empty() && comments.is_empty() {
            return Err("The first argument must be the prompt's text.".to_owned());
        }
        if let Some(Some(Place { uri, range })) = &active {
            self.focus_on(uri, range.map(|range| range.start.line));
        }
        let last_used = self.last_file.clone().map(|uri| Place { uri, range: None });
        let attachment = |place: Place| {
            let buffer = self.agent.workspace().buffers.get(place.uri.as_str());
            let lines = place.range.and_then(|range| convert::lines(buffer.as_ref(), range));
            Some(Attachment { path: convert::path(&place.uri)?, lines, buffer })
        };
        let comments = comments.into_iter().map(|comment| {
            let cursor = comment.place.range.map(|range| range.start.line as usize);
            let mut place = attachment(comment.place).ok_or("A comment must be on a file.")?;
            place.lines = place.lines.or(cursor.map(|line| line..line + 1));
            Ok::<_, String>(Comment { place, text: comment.text })
        });
        let problems = diagnostics.into_iter().map(|diagnostic| {
            let (Message::String(text)
            | Message::MarkupContent(tower_lsp_server::gen_lsp_types::MarkupContent {
                value: text,
                ..
            })) = diagnostic.message;
            format!("line {}: {text}", u64::from(diagnostic.range.start.line) + 1)
        });
        let prompt = Prompt {
            text,
            queue,
            images,
            active: active.unwrap_or(last_used).and_then(attachment),
            attached: attach.into_iter().filter_map(attachment).collect(),
            comments: comments.collect::<Result<_, _>>()?,
            problems: problems.collect(),
            ..Prompt::default()
        };
        prompt.images.iter().try_for_each(tandem_model::Image::check)?;
        prompt.check_size()?;
        self.agent.submit(prompt);
        Ok(())
    }

    fn send_draft(&mut self, arguments: &Arguments) -> Result<(), String> {
        let draft = self
            .chat
            .draft(&self.agent)
            .ok_or("Write a prompt at the top of the chat file first.")?;
        let text = draft.trim().to_owned();
        match arguments.get::<u64>(0)?.map(|_| self.approval(arguments)).transpose()? {
            Some(question) if question.free_text => {
                self.agent.answer(question.id, Answer::Wrote(text))?
            }
            Some(approval) => self.agent.answer(approval.id, Answer::Denied(Some(text)))?,
            None => self.prompt(text, PromptOptions::default())?,
        }
        self.chat.remove_draft(draft);
        Ok(())
    }

    /// The approval that the first argument names, or else the oldest.
    fn approval(&self, arguments: &Arguments) -> Result<Approval, String> {
        let mut pending = self.agent.approvals().into_iter();
        match arguments.get::<u64>(0)? {
            Some(id) => pending
                .find(|approval| approval.id == id)
                .ok_or("That approval is no longer pending."),
            // A key that is pressed once too often must not trust the folder.
            None => pending
                .find(|approval| approval.kind != ApprovalKind::Trust)
                .ok_or("No approval is pending."),
        }
        .map_err(str::to_owned)
    }
}

/// A part that cannot be used is an error, since leaving it out would choose more.
fn selector(ReviewSelector { uri, hunk, line, turn }: ReviewSelector) -> Result<Selector, String> {
    let path = uri.map(|uri| convert::path(&uri).ok_or("That is not a file.")).transpose()?;
    if path.is_none() && (hunk.is_some() || line.is_some()) {
        return Err("A hunk or a line needs its file's uri.".to_owned());
    }
    let turn = turn.map(|turn| match turn {
        TurnChoice::Last => WhichTurn::Last,
        TurnChoice::Number(number) => WhichTurn::Number(number),
    });
    Ok(Selector { path, hunk, line, turn })
}
