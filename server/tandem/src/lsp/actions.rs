//! Code actions: for approvals, unreviewed hunks, the chat file, `agent:` comments and selections.

use serde_json::{Value, json};
use tandem_agent::workspace::Snapshot;
use tandem_agent::{Approval, ApprovalKind, count, reference};
use tower_lsp_server::gen_lsp_types::*;

use super::server::Server;
use super::{comments, convert};

#[derive(Default)]
struct Actions(Vec<CodeAction>);

impl Actions {
    /// They have no kind, so no editor applies one on save.
    fn add(
        &mut self,
        label: impl std::fmt::Display,
        command: &str,
        arguments: Value,
    ) -> &mut CodeAction {
        let title = format!("Agent: {label}");
        let (command, arguments) =
            (format!("tandem.{command}"), serde_json::from_value(arguments).ok());
        let command = Some(Command { title: title.clone(), tooltip: None, command, arguments });
        self.0.push_mut(CodeAction { title, command, ..Default::default() })
    }
}

impl Server {
    pub fn code_actions(&self, params: &CodeActionParams) -> Vec<CodeActionResponse> {
        let mut actions = Actions::default();
        let buffer = self.agent.workspace().buffers.get(params.text_document.uri.as_str());
        let line = buffer.as_ref().map_or(0, |buffer| convert::line(buffer, params.range.start));
        let is_trust = |approval: &Approval| approval.kind == ApprovalKind::Trust;
        let (trust, pending): (Vec<_>, Vec<_>) =
            self.agent.approvals().into_iter().partition(is_trust);
        let is_waiting = !pending.is_empty();
        let is_chat = buffer.as_ref().is_some_and(|buffer| buffer.path == self.chat.path);
        if is_chat && self.chat.draft(&self.agent).is_some() {
            actions.add("Send", "send", json!([]));
            for approval in &pending {
                let label = if approval.free_text {
                    "Send as the answer"
                } else {
                    "Deny with this comment"
                };
                actions.add(label, "send", json!([approval.id]));
            }
        }
        for approval in &pending {
            self.answers(&mut actions, approval, pending.len() > 1, buffer.as_ref(), line);
        }
        if let Some(buffer) = buffer.filter(|buffer| !self.places.holds(&buffer.path)) {
            self.verdicts(&mut actions, &buffer, line);
            self.for_comments(&mut actions, &buffer, line);
            // They would only be in the way of an answer.
            if !is_waiting {
                self.inline(&mut actions, &buffer, params, line);
            }
        }
        let is_asked_for = params.context.trigger_kind == Some(CodeActionTriggerKind::Invoked);
        if self.is_working && is_chat {
            actions.add("Cancel the turn", "cancel", json!([]));
        } else if is_asked_for && !self.abilities.has_plugin && !is_chat && !is_waiting {
            actions.add("Open the chat", "chat", json!([]));
        }
        // Last, where no habit picks it.
        for approval in &trust {
            self.answers(&mut actions, approval, is_waiting, None, line);
        }
        actions.0.into_iter().map(CodeActionResponse::CodeAction).collect()
    }

    fn answers(
        &self,
        actions: &mut Actions,
        approval: &Approval,
        is_one_of_many: bool,
        buffer: Option<&Snapshot>,
        line: usize,
    ) {
        let id = approval.id;
        let mut add = |label: &str, command, arguments| match is_one_of_many {
            true => _ = actions.add(format!("{label} ({})", approval.title), command, arguments),
            false => _ = actions.add(label, command, arguments),
        };
        let prefix = if approval.kind == ApprovalKind::Question { "Answer: " } else { "" };
        for choice in &approval.choices {
            add(&format!("{prefix}{}", choice.label), "approve", json!([id, choice.id]));
        }
        add("Deny", "reject", json!([id]));
        if approval.kind == ApprovalKind::Plan {
            add("Open the plan", "prompt", json!(["/plan open"]));
        }
        if approval.diff.is_some() {
            add("Show diff", "showDiff", json!([id]));
        }
        if approval.kind != ApprovalKind::Edit {
            return;
        }
        if approval.places.len() > 1 && !self.hand_edits.has(id) {
            let files = self.agent.proposal(id).map(|proposal| proposal.files).unwrap_or_default();
            let here =
                files.iter().filter(|file| buffer.is_some_and(|buffer| buffer.path == *file.path));
            let mut hunks = here.flat_map(|file| &file.hunks);
            if let Some(hunk) =
                hunks.find(|hunk| (hunk.line..hunk.line + hunk.old.len().max(1)).contains(&line))
            {
                add("Allow this hunk", "hunk", json!([id, hunk.id, true]));
                add("Deny this hunk", "hunk", json!([id, hunk.id, false]));
            }
        }
        add("Change the proposal by hand", "editProposal", json!([id]));
    }

    fn verdicts(&self, actions: &mut Actions, buffer: &Snapshot, line: usize) {
        let Some(hunk) = self.marks.unreviewed(&buffer.path).iter().find(|hunk| hunk.is_at(line))
        else {
            return;
        };
        let scopes = [
            ("this change", json!({"uri": buffer.id, "hunk": hunk.id})),
            ("all changes in this file", json!({"uri": buffer.id})),
            ("all changes of this turn", json!({"turn": hunk.turn})),
        ];
        for (scope, selector) in scopes {
            actions.add(format!("Keep {scope}"), "keep", json!([selector]));
            actions.add(format!("Revert {scope}"), "revert", json!([selector]));
        }
    }

    fn for_comments(&self, actions: &mut Actions, buffer: &Snapshot, line: usize) {
        let Some(comment) = comments::at(buffer, line) else { return };
        let label = self.agent.workspace().label(&buffer.path);
        actions.add("Send this comment", "prompt", comments::prompt(buffer, &label, &[comment]));
        let all = comments::all(buffer);
        if all.len() > 1 {
            let label_all = format!("Send all {} in this file", count(all.len(), "comment"));
            actions.add(label_all, "prompt", comments::prompt(buffer, &label, &all));
        }
    }

    fn inline(
        &self,
        actions: &mut Actions,
        buffer: &Snapshot,
        params: &CodeActionParams,
        line: usize,
    ) {
        let is_others = |diagnostic: &&Diagnostic| diagnostic.source.as_deref() != Some("tandem");
        let diagnostics: Vec<_> = params.context.diagnostics.iter().filter(is_others).collect();
        let selected = convert::lines(Some(buffer), params.range);
        if selected.is_none()
            && diagnostics.is_empty()
            && params.context.trigger_kind != Some(CodeActionTriggerKind::Invoked)
        {
            return;
        }
        let place = reference(
            &self.agent.workspace().label(&buffer.path),
            selected.or(Some(line..line + 1)),
        );
        let options = json!({"active": {"uri": buffer.id}, "diagnostics": diagnostics});
        let prompt = |command: &str| json!([format!("/{command} {place}"), options]);
        let fix = actions.add("Fix", "prompt", prompt("fix"));
        fix.kind = (!diagnostics.is_empty()).then_some(CodeActionKind::QuickFix);
        actions.add("Explain", "prompt", prompt("explain"));
        actions.add("Edit with an instruction", "draft", json!([format!("/edit {place} ")]));
        actions.add("Write tests", "prompt", prompt("tests"));
        actions.add("Document", "prompt", prompt("document"));
        actions.add("Add to chat", "draft", json!([format!("{place} ")]));
    }
}
