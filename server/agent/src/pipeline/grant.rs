//! Whether a skill or an agent may be used, with all that it grants.

use serde_json::{Value, json};
use tandem_policy::{Call, Cause, Mode, Verdict};

use super::Failure;
use super::consent::{self, Question};
use crate::turn::Turn;
use crate::{Answer, Approval, ApprovalKind};

pub async fn may_use_skill(
    turn: &Turn,
    name: &str,
    arguments: &str,
    grants: Vec<String>,
) -> Result<(), String> {
    may_use(turn, "Skill", name, json!({"skill": name, "args": arguments}), grants).await
}

pub async fn may_use_agent(turn: &Turn, name: &str, grants: Vec<String>) -> Result<(), String> {
    may_use(turn, "Agent", name, json!({"subagent_type": name}), grants).await
}

/// Only a rule that names it, or `bypassPermissions`, spares the question about `grants`.
async fn may_use(
    turn: &Turn,
    tool: &str,
    name: &str,
    input: Value,
    grants: Vec<String>,
) -> Result<(), String> {
    let (call, kind) =
        (Call { tool: tool.to_owned(), input, effects: Vec::new() }, tool.to_lowercase());
    let judgement = turn.services.judge_for(&turn.session, &call).await;
    let has_rule = judgement.deciding().any(|finding| matches!(finding.cause, Cause::Rule(_)));
    let (mode, rule) = (turn.services.mode_for(&turn.session, None), format!("{tool}({name})"));
    match judgement.verdict() {
        Verdict::Deny => return Err(consent::denial(&judgement, "").into_text()),
        Verdict::Allow if has_rule || mode == Mode::BypassPermissions => return Ok(()),
        _ if grants.is_empty() => return Ok(()),
        _ => {}
    }
    let list: String = grants.iter().map(|grant| format!("\n- {grant}")).collect();
    let unattended =
        format!("The {kind} {name} needs an approval, or the allow rule {rule}, for:{list}");
    let question = Question {
        reasons: vec![format!("For as long as it lasts:{list}")],
        suggestions: Vec::from_iter((!has_rule).then_some(rule)),
    };
    let mut approval = Approval::new(ApprovalKind::Access, &format!("Use the {kind} {name}"));
    approval.offer("allow", "Allow");
    question.complete(turn, &mut approval);
    match turn.ask(approval).await {
        Answer::Unattended => Err(unattended),
        answer => question.settle(turn, answer).map(drop).map_err(Failure::into_text),
    }
}
