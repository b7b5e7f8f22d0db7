//! Whether a skill may be used, with all that it grants.

use serde_json::json;
use tandem_policy::{Call, Cause, Mode, Verdict};

use super::Failure;
use super::consent::{self, Question};
use crate::turn::Turn;
use crate::{Answer, Approval, ApprovalKind};

/// Only a rule that names the skill, or `bypassPermissions`, spares the question about `grants`.
pub async fn may_use_skill(
    turn: &Turn,
    name: &str,
    arguments: &str,
    grants: Vec<String>,
) -> Result<(), String> {
    let input = json!({"skill": name, "args": arguments});
    let call = Call { tool: "Skill".to_owned(), input, effects: Vec::new() };
    let judgement = turn.services.judge_for(&turn.session, &call).await;
    let has_rule = judgement.deciding().any(|finding| matches!(finding.cause, Cause::Rule(_)));
    let (mode, rule) = (turn.services.mode_for(&turn.session, None), format!("Skill({name})"));
    match judgement.verdict() {
        Verdict::Deny => return Err(consent::denial(&judgement, "").into_text()),
        Verdict::Allow if has_rule || mode == Mode::BypassPermissions => return Ok(()),
        _ if grants.is_empty() => return Ok(()),
        _ => {}
    }
    let list: String = grants.iter().map(|grant| format!("\n- {grant}")).collect();
    let unattended =
        format!("The skill {name} needs an approval, or the allow rule {rule}, for:{list}");
    if mode == Mode::DontAsk {
        return Err(unattended);
    }
    let question = Question {
        reasons: vec![format!("For as long as it lasts:{list}")],
        suggestions: Vec::from_iter((!has_rule).then_some(rule)),
    };
    let mut approval = Approval::new(ApprovalKind::Access, &format!("Use the skill {name}"));
    approval.offer("allow", "Allow");
    question.complete(turn, &mut approval);
    let answer = turn.open(approval).answer().await;
    match answer {
        Answer::Unattended => Err(unattended),
        answer => question.settle(turn, answer).map(drop).map_err(Failure::into_text),
    }
}
