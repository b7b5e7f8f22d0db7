//! A server's questions, put to hooks and then to the person as approvals.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tandem_text::{first_line, shorten};

use super::form::{Field, NOTHING};
use crate::hooks::{Firing, HookEvent, lifecycle};
use crate::ports::mcp::{Caller, Elicitation, Elicited};
use crate::services::Services;
use crate::session::Session;
use crate::{Answer, Approval, ApprovalKind, Event};

const LONGEST_MESSAGE: usize = 4000;

/// Shows the person what a server sends during one request.
pub struct Asker<'a> {
    pub services: &'a Arc<Services>,
    pub session: &'a Arc<Session>,
    pub server: &'a str,
    /// The tool call under which progress is shown.
    pub call_id: Option<&'a str>,
}

#[async_trait]
impl Caller for Asker<'_> {
    fn progress(&self, line: String) {
        if let Some(id) = self.call_id {
            self.session.events.send(Event::ToolOutput { id: id.to_owned(), delta: line + "\n" });
        }
    }

    async fn elicit(&self, question: Elicitation) -> Elicited {
        let asked = json!({
            "message": question.message,
            "url": question.url,
            "requested_schema": question.requested_schema,
        });
        let answer = match self.hook(HookEvent::Elicitation, &question, asked).await {
            Some(answer) => answer,
            None if !self.services.may_ask(self.session) => Elicited::Cancel,
            None => self.ask(&question).await.unwrap_or_else(|ending| ending),
        };
        self.hook(HookEvent::ElicitationResult, &question, json!(answer)).await.unwrap_or(answer)
    }
}

impl Asker<'_> {
    /// A hook's own answer.
    async fn hook(
        &self,
        event: HookEvent,
        question: &Elicitation,
        mut fields: Value,
    ) -> Option<Elicited> {
        fields["mcp_server_name"] = self.server.into();
        fields["mode"] = if question.url.is_some() { "url" } else { "form" }.into();
        fields["elicitation_id"] = json!(question.elicitation_id);
        let firing = Firing::of(self.services, self.session, event).about(self.server);
        let said = firing.fire(|| fields).await;
        said.block().map(|_| Elicited::Decline).or(said.elicited)
    }

    /// An error is how the person ended it early.
    async fn ask(&self, question: &Elicitation) -> Result<Elicited, Elicited> {
        let (server, message) = (self.server, shorten(&question.message, LONGEST_MESSAGE));
        lifecycle::notify(self.services, self.session, "elicitation_dialog", &message);
        let fields = Field::all(&question.requested_schema);
        if question.url.is_some() || fields.is_empty() {
            let title = format!("The MCP server {server} asks: {message}");
            let mut approval = Approval::new(ApprovalKind::Question, &title);
            if let Some(url) = &question.url {
                approval.explain(&format!("Open this in your browser, if you trust it:\n{url}"));
            }
            approval.offer("allow", if question.url.is_some() { "I have done it" } else { "Yes" });
            self.answer(approval).await?;
            return Ok(Elicited::Accept { content: question.url.is_none().then(Map::new) });
        }
        let (mut content, mut sends_now) = (Map::new(), false);
        for (at, field) in fields.iter().enumerate() {
            let mut value = field.default();
            if !sends_now {
                let (name, all) = (first_line(field.title(), 80), fields.len());
                let place = if all > 1 { format!(" ({}/{all})", at + 1) } else { String::new() };
                let title = format!("The MCP server {server} asks for {name}{place}");
                let mut approval = Approval::new(ApprovalKind::Question, &title);
                approval.explain(&message);
                field.help().inspect(|help| approval.explain(help));
                let may_send = at + 1 < all && fields[at..].iter().all(Field::may_skip);
                self.offer(&mut approval, field, may_send);
                (value, sends_now) = self.fill(field, approval).await?;
            }
            content.extend(value.map(|value| (field.name.to_owned(), value)));
        }
        Ok(Elicited::Accept { content: Some(content) })
    }

    /// Asks until the value will do. Also returns whether to send the form as it stands.
    async fn fill(
        &self,
        field: &Field<'_>,
        first: Approval,
    ) -> Result<(Option<Value>, bool), Elicited> {
        let mut approval = first.clone();
        loop {
            let mistake = match self.answer(approval).await? {
                Answer::Chose(id) if id == "send" || id == "skip" => {
                    return Ok((field.default(), id == "send"));
                }
                Answer::Chose(number) => return Ok((field.option(&number), false)),
                Answer::Wrote(text) => match field.read(&text) {
                    Ok(value) => return Ok((value, false)),
                    Err(mistake) => mistake,
                },
                _ => return Err(Elicited::Cancel),
            };
            approval = first.clone();
            approval.explain(&format!("That will not do: {mistake}."));
        }
    }

    fn offer(&self, approval: &mut Approval, field: &Field, may_send: bool) {
        approval.free_text = field.takes_text();
        // On a terminal, a number would pick a choice.
        if field.is_number() && self.services.ports.editor.is_none() {
            if field.may_skip() {
                approval.explain(&format!("{NOTHING} means: {}.", field.skip_label()));
            }
            return;
        }
        for (at, (_, label)) in field.options.iter().enumerate() {
            approval.offer(&(at + 1).to_string(), label);
        }
        if field.may_skip() {
            approval.offer("skip", &field.skip_label());
        }
        if may_send {
            approval.offer("send", "Send now, with the defaults for the rest");
        }
    }

    async fn answer(&self, approval: Approval) -> Result<Answer, Elicited> {
        match self.services.approvals.ask(approval).await {
            Answer::Denied(_) => Err(Elicited::Decline),
            Answer::Unattended => Err(Elicited::Cancel),
            answer => Ok(answer),
        }
    }
}
