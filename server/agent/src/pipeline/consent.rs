//! Puts a call to the person, and words a denial for the model.

use std::path::Path;

use serde_json::json;
use tandem_policy::{Call, Cause, Effect, Finding, Judgement, Target, Verdict};

use super::{Failure, saving};
use crate::permissions::{offer_always, remember};
use crate::turn::Turn;
use crate::workspace::Workspace;
use crate::{Answer, Approval, ApprovalKind, Level};

const MOST_REASONS: usize = 12;

pub(super) struct Question {
    /// Why it is asked, where the title does not say it all.
    pub reasons: Vec<String>,
    /// The rules that "Always allow" would add.
    pub suggestions: Vec<String>,
}

impl Question {
    pub fn of(judgement: &Judgement) -> Self {
        let is_plain = |finding: &Finding| {
            matches!(finding.cause, Cause::Mode(_) | Cause::OutsideProject | Cause::OnlyReads)
        };
        let asked: Vec<_> =
            judgement.findings.iter().filter(|f| f.verdict == Verdict::Ask).collect();
        // An edit reads its file too, and that is no part of its own.
        let is_asked = |subject: &str| asked.iter().any(|f| f.subject == subject);
        let has_free_parts = judgement.findings.iter().any(|f| {
            f.verdict == Verdict::Allow
                && matches!(f.cause, Cause::OnlyReads | Cause::Rule(_))
                && !is_asked(&f.subject)
        });
        let says_more = has_free_parts || !asked.iter().copied().all(is_plain);
        let reasons = asked.iter().filter(|_| says_more).take(MOST_REASONS);
        Self {
            reasons: reasons.map(|finding| format!("Asks for {finding}")).collect(),
            suggestions: judgement.suggestions.clone(),
        }
    }

    /// After the plain "Allow".
    pub fn complete(&self, turn: &Turn, approval: &mut Approval) {
        self.reasons.iter().for_each(|reason| approval.explain(reason));
        offer_always(&turn.services, approval, &self.suggestions);
    }

    /// The id of the choice. An "Always allow" has been acted on.
    pub fn settle(&self, turn: &Turn, answer: Answer) -> Result<String, Failure> {
        let choice = chosen(answer).map_err(|failure| match failure {
            Failure::Denied(text) if turn.services.ports.editor.is_none() => {
                Failure::Denied([&[text], &self.reasons[..]].concat().join("\n"))
            }
            failure => failure,
        })?;
        remember(&turn.services, turn.session.root(), &choice, &self.suggestions);
        Ok(choice)
    }
}

pub(super) async fn ask(turn: &Turn, call: &Call, question: Question) -> Result<(), Failure> {
    let (kind, title) = match call.effects.last() {
        Some(Effect::Run(command)) => (ApprovalKind::Command, format!("Run: {}", command.text)),
        Some(Effect::Read(target) | Effect::Write(target)) => {
            (ApprovalKind::Access, format!("Read {}", name(&turn.services.workspace, &target.real)))
        }
        Some(Effect::Reach(_)) if let Some(url) = call.input["url"].as_str() => {
            (ApprovalKind::Access, format!("Fetch {url}"))
        }
        Some(Effect::Search) if let Some(query) = call.input["query"].as_str() => {
            (ApprovalKind::Access, format!("Search the web for: {query}"))
        }
        _ => (ApprovalKind::Access, format!("Use {}: {}", call.tool, call.input)),
    };
    let mut approval = Approval::new(kind, &title);
    if !(kind == ApprovalKind::Command && saving::offer_with_command(turn, &mut approval).await) {
        approval.offer("allow", "Allow");
    }
    question.complete(turn, &mut approval);
    let answer = turn.ask(approval).await;
    saving::note_choice(turn, &question.settle(turn, answer)?);
    Ok(())
}

/// Whether a file that a prompt names may go along. A prompt may hold pasted or piped text, so it
/// gets no more than a `Read` would. If the person `picked` the file, it may lie anywhere.
pub async fn may_attach(turn: &Turn, target: Target, picked: bool) -> bool {
    let (services, label) = (&turn.services, turn.services.workspace.label(&target.named));
    let call = Call { tool: "Read".into(), input: json!({}), effects: vec![Effect::Read(target)] };
    let judgement = services.judge_for(&turn.session, &call).await;
    let is_allowed = match judgement.verdict() {
        Verdict::Allow => true,
        Verdict::Ask if picked && !judgement.deciding().any(|f| f.cause.needs_person()) => true,
        Verdict::Ask if services.may_ask(&turn.session) => {
            ask(turn, &call, Question::of(&judgement)).await.is_ok()
        }
        _ => false,
    };
    if let Some(finding) = judgement.deciding().next().filter(|_| !is_allowed) {
        let text = format!("{label} was not attached: it {}.", finding.cause);
        services.events.notice(Level::Warning, text);
    }
    is_allowed
}

pub(super) fn denial(judgement: &Judgement, remark: &str) -> Failure {
    let findings = judgement.deciding().filter(|finding| finding.verdict != Verdict::Allow);
    let findings: Vec<_> = findings.take(MOST_REASONS).map(Finding::to_string).collect();
    Failure::Denied(format!("Denied. {}\n{remark}", findings.join("\n")).trim_end().to_owned())
}

/// The id of the choice, or what to tell the model if there was none.
pub(super) fn chosen(answer: Answer) -> Result<String, Failure> {
    Err(Failure::Denied(match answer {
        Answer::Chose(choice) => return Ok(choice),
        Answer::Denied(Some(comment)) => {
            format!("The person denied this call, and said: {comment}")
        }
        Answer::Unattended => "Denied: this call needs approval, and no one is there to give it. \
            Do what you can without it, and say what is left."
            .to_owned(),
        _ => "The person denied this call.".to_owned(),
    }))
}

pub(super) fn name(workspace: &Workspace, path: &Path) -> String {
    match workspace.is_in_project(path) {
        true => workspace.label(path),
        false => format!("{}, outside the project", path.display()),
    }
}
