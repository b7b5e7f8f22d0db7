//! Pending approvals as diagnostics and code actions.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use tandem_agent::workspace::{Buffers, Snapshot};
use tandem_agent::{Approval, ApprovalKind};
use tandem_text::Position as Place;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::*;

use super::convert;

/// The diagnostics of the pending approvals.
#[derive(Default)]
pub struct Marks {
    pending: BTreeMap<u64, Mark>,
    published: HashMap<Uri, Vec<Diagnostic>>,
}

struct Mark {
    approval: Approval,
    /// The place to be edited, which follows the person's typing.
    anchor: Option<(Snapshot, usize)>,
}

/// The document last used, and the line last seen in it.
pub struct Focus {
    pub uri: Uri,
    pub line: u32,
}

impl Marks {
    pub fn add(&mut self, approval: Approval) {
        self.pending.insert(approval.id, Mark { approval, anchor: None });
    }

    pub fn remove(&mut self, id: u64) {
        self.pending.remove(&id);
    }

    /// Brings the editor's diagnostics up to date. `everywhere` shows an edit's approval in the
    /// document last used too, for editors that have no other way to show it.
    pub async fn publish(
        &mut self,
        client: &Client,
        buffers: &Buffers,
        focus: Option<&Focus>,
        everywhere: bool,
    ) {
        if self.pending.is_empty() && self.published.is_empty() {
            return;
        }
        let focused =
            focus.and_then(|focus| Some((buffers.get(focus.uri.as_str())?, focus.line as usize)));
        let focused = focused.or_else(|| Some((buffers.all().into_iter().next()?, 0)));
        let mut wanted = HashMap::<Uri, Vec<Diagnostic>>::new();
        for mark in self.pending.values_mut() {
            let target = mark.follow(buffers);
            let is_elsewhere = |(other, _): &(Snapshot, usize)| {
                target.as_ref().is_none_or(|(buffer, _)| everywhere && buffer.id != other.id)
            };
            for (buffer, line) in
                focused.clone().filter(is_elsewhere).into_iter().chain(target.clone())
            {
                wanted.entry(convert::uri(&buffer)).or_default().push(diagnostic(
                    &mark.approval,
                    &buffer,
                    line,
                ));
            }
        }
        for uri in self.published.keys().filter(|uri| !wanted.contains_key(uri)) {
            client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for (uri, diagnostics) in
            wanted.iter().filter(|(uri, new)| self.published.get(uri) != Some(new))
        {
            client.publish_diagnostics(uri.clone(), diagnostics.clone(), None).await;
        }
        self.published = wanted;
    }
}

impl Mark {
    /// The buffer to be edited, if it is open, and the line.
    fn follow(&mut self, buffers: &Buffers) -> Option<(Snapshot, usize)> {
        let now = buffers.at(self.approval.path.as_ref()?)?;
        let moved =
            self.anchor.as_ref().and_then(|(then, at)| Some(now.changes_since(then)?.map(*at)));
        let first = Place { line: self.approval.line.unwrap_or(0), column: 0 };
        let offset = moved.unwrap_or_else(|| now.coordinates.offset(&now.text, first));
        self.anchor = Some((now.clone(), offset));
        let line = now.coordinates.position(&now.text, offset).line;
        Some((now, line))
    }
}

fn diagnostic(approval: &Approval, buffer: &Snapshot, line: usize) -> Diagnostic {
    // A text that ends with a line break has no line after it in most editors.
    let last = buffer.coordinates.position(&buffer.text, buffer.text.len_bytes().saturating_sub(1));
    let offset = |column| {
        buffer.coordinates.offset(&buffer.text, Place { line: line.min(last.line), column })
    };
    let detail = approval.detail.as_ref().map(|detail| format!("\n{detail}")).unwrap_or_default();
    Diagnostic {
        range: convert::range(buffer, &(offset(0)..offset(usize::MAX))),
        severity: Some(DiagnosticSeverity::Warning),
        source: Some("tandem".to_owned()),
        message: Message::String(format!("Agent: {}{detail}", approval.title)),
        data: Some(json!({"approval": approval.id})),
        ..Default::default()
    }
}

/// With several approvals pending, each title says which one it answers.
pub fn code_actions(pending: &[Approval]) -> Vec<CodeActionResponse> {
    let mut actions = Vec::new();
    for approval in pending {
        let mut add = |label: &str, command: &str, arguments: Vec<Value>| {
            let title = match pending.len() {
                1 => format!("Agent: {label}"),
                _ => format!("Agent: {label} ({})", approval.title),
            };
            let command = Command {
                title: title.clone(),
                tooltip: None,
                command: command.into(),
                arguments: Some(arguments),
            };
            // Not a quick fix, which some editors apply on save.
            actions.push(CodeActionResponse::CodeAction(CodeAction {
                title,
                command: Some(command),
                ..Default::default()
            }));
        };
        let prefix = if approval.kind == ApprovalKind::Question { "Answer: " } else { "" };
        for choice in &approval.choices {
            add(
                &format!("{prefix}{}", choice.label),
                "tandem.approve",
                vec![json!(approval.id), json!(choice.id)],
            );
        }
        add("Deny", "tandem.reject", vec![json!(approval.id)]);
        if approval.diff.is_some() {
            add("Show diff", "tandem.showDiff", vec![json!(approval.id)]);
        }
    }
    actions
}
