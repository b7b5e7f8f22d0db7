//! Whether such an agent may start, and its own questions for the person.

use std::path::PathBuf;

use serde_json::json;
use tandem_policy::{Call, Effect, Mode, Verdict};

use crate::permissions::{self, offer_always, remember};
use crate::ports::remote::Question;
use crate::turn::Turn;
use crate::{Answer, Approval, ApprovalKind};

/// As if the agent's parent ran it, outside the sandbox.
pub async fn may_start(turn: &Turn, line: &str, folder: PathBuf) -> Result<(), String> {
    let Turn { services, session, .. } = turn;
    let parent = session.helper().map_or(session, |helper| &helper.parent);
    if parent.agent().is_some() && !parent.has_tool("Bash") {
        return Err("The agent that started it may run no commands.".to_owned());
    }
    permissions::refresh(services).await;
    let command = tandem_policy::Command { text: line.to_owned(), folder, leaves_sandbox: true };
    let (input, effects) = (json!({"command": line}), vec![Effect::Run(command)]);
    let call = Call { tool: "Bash".to_owned(), input, effects };
    let judgement = services.judge_for(parent, &call).await;
    let why = Vec::from_iter(judgement.deciding().map(ToString::to_string)).join("\n");
    let modes = [services.mode(), services.mode_for(parent, Some(&call))];
    match judgement.verdict() {
        Verdict::Allow => return Ok(()),
        Verdict::Ask if !modes.contains(&Mode::DontAsk) => {}
        _ => return Err(format!("Denied. {why}")),
    }
    let mut approval = Approval::new(ApprovalKind::Command, &format!("Run: {line}"));
    approval.explain("It starts an agent that has its own permissions, outside the sandbox.");
    approval.explain(&why);
    approval.offer("allow", "Allow");
    offer_always(services, &mut approval, &judgement.suggestions);
    let answer = turn.open(approval).answer().await;
    match answer {
        Answer::Chose(choice) => {
            remember(services, session.root(), &choice, &judgement.suggestions)
        }
        Answer::Unattended => return Err(format!("No one is there to approve it. {why}")),
        Answer::Denied(Some(words)) => return Err(format!("The person denied it: {words}")),
        _ => return Err("The person denied it.".to_owned()),
    }
    Ok(())
}

/// No rule of ours can judge what happens there, so only the person allows it.
pub async fn ask(turn: &Turn, Question { title, detail, choices, mut answer }: Question) {
    let Turn { services, session, cancel, .. } = turn;
    let modes = [services.mode(), services.mode_for(session, None)];
    if cancel.is_cancelled() || modes.iter().any(|mode| matches!(mode, Mode::Plan | Mode::DontAsk))
    {
        return;
    }
    let id = |index| if index == 0 { "allow".to_owned() } else { format!("allow-{index}") };
    let mut approval = Approval::new(ApprovalKind::Access, &title);
    if !detail.is_empty() {
        approval.explain(&detail);
    }
    choices.iter().enumerate().for_each(|(index, label)| approval.offer(&id(index), label));
    let mut ticket = turn.open(approval);
    let given = tokio::select! {
        given = ticket.answer() => given,
        () = answer.closed() => return,
    };
    if let Some(index) = (0..choices.len()).find(|index| given == Answer::Chose(id(*index))) {
        let _ = answer.send(index);
    }
}
