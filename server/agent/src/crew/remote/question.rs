//! Such an agent's own questions for the person.

use tandem_policy::Mode;

use crate::ports::remote::Question;
use crate::turn::Turn;
use crate::{Answer, Approval, ApprovalKind};

/// No rule of ours can judge what happens there, so only the person allows it.
pub async fn ask(turn: &Turn, Question { title, detail, choices, mut answer }: Question) {
    let Turn { services, session, cancel, .. } = turn;
    let is_planning = services.mode_for(session, None) == Mode::Plan;
    if cancel.is_cancelled() || is_planning || !services.may_ask(session) {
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
