//! Any approval as a permission request.

use std::sync::Arc;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, Diff, ElicitationAction, ElicitationContentValue,
    ElicitationFormMode, ElicitationSchema, ElicitationSessionScope, PermissionOption,
    PermissionOptionKind as Kind, RequestPermissionOutcome, RequestPermissionRequest,
    ToolCallContent, ToolCallUpdate,
};
use tandem_agent::{Answer, Approval, ApprovalKind, Choice, ProposalView};

use super::client::Client;
use super::markdown;

const DENY: &str = "deny";
const WRITE: &str = "write";
const FIELD: &str = "answer";

/// All that the person needs to decide.
pub fn content(
    client: &Client,
    approval: &Approval,
    proposal: Option<ProposalView>,
) -> Vec<ToolCallContent> {
    let mut content = Vec::from_iter(approval.plan.clone().map(ToolCallContent::from));
    match proposal {
        Some(proposal) => content.extend(proposal.files.into_iter().map(|file| {
            let before = Some(file.before).filter(|text| !text.is_empty());
            Diff::new(client.name(file.path), file.after).old_text(before).into()
        })),
        None => {
            content.extend(approval.diff.iter().map(|diff| markdown::block("diff", diff).into()))
        }
    }
    // A client may take the title for Markdown, in which a part of a command can vanish.
    let is_repeated = approval.detail.as_ref().is_some_and(|detail| detail.starts_with("Run: "));
    if approval.kind == ApprovalKind::Command && !is_repeated {
        content.push(markdown::block("", &approval.title).into());
    }
    content.extend(approval.detail.iter().map(|detail| markdown::plain(detail).into()));
    content
}

/// `None` if the client has cancelled the turn, or is gone.
pub async fn ask(client: Arc<Client>, approval: Approval, card: ToolCallUpdate) -> Option<Answer> {
    let has_forms = client.abilities.elicitation.as_ref().is_some_and(|can| can.form.is_some());
    let mut options: Vec<_> = approval.choices.iter().map(option).collect();
    if approval.free_text && has_forms {
        options.push(PermissionOption::new(WRITE, "Write an answer", Kind::AllowOnce));
    }
    options.push(PermissionOption::new(DENY, "Deny", Kind::RejectOnce));
    let request = RequestPermissionRequest::new(client.session.clone(), card, options);
    let answer = async {
        let response = client.connection.send_request(request).block_task().await?;
        let RequestPermissionOutcome::Selected(selected) = response.outcome else {
            return Ok(None);
        };
        let id = selected.option_id.to_string();
        Ok::<_, Error>(Some(if approval.choices.iter().any(|choice| choice.id == id) {
            Answer::Chose(id)
        } else if id == WRITE && approval.free_text {
            written(&client, &approval.title).await?.map_or(Answer::Denied(None), Answer::Wrote)
        } else {
            Answer::Denied(None)
        }))
    };
    answer.await.unwrap_or_else(|error| (!client.is_gone(&error)).then_some(Answer::Unattended))
}

fn option(Choice { id, label, .. }: &Choice) -> PermissionOption {
    let kind = if label.starts_with("Always allow") { Kind::AllowAlways } else { Kind::AllowOnce };
    PermissionOption::new(id.clone(), label, kind)
}

/// A permission request takes no text, but a form does.
async fn written(client: &Client, question: &str) -> Result<Option<String>, Error> {
    let scope = ElicitationSessionScope::new(client.session.clone());
    let form = ElicitationFormMode::new(scope, ElicitationSchema::new().string(FIELD, true));
    let request = CreateElicitationRequest::new(form, question);
    let response = client.connection.send_request(request).block_task().await?;
    let ElicitationAction::Accept(filled) = response.action else { return Ok(None) };
    Ok(match filled.content.unwrap_or_default().remove(FIELD) {
        Some(ElicitationContentValue::String(text)) => Some(text),
        _ => None,
    })
}
