use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tandem_policy::{Call, Mode, Verdict};
use tandem_text::printable;

use super::{Action, Context, Outcome, Tool};
use crate::hooks::{self, HookEvent};
use crate::page::Page;
use crate::permissions::Rules;
use crate::workspace::File;
use crate::{Answer, Approval, ApprovalKind, Event, lock, plan};

#[derive(Deserialize, JsonSchema)]
pub struct EnterPlanMode {}

#[derive(Deserialize, JsonSchema)]
pub struct ExitPlanMode {
    #[serde(default)]
    allowed_commands: Vec<String>,
}

impl Tool for EnterPlanMode {
    const NAME: &str = "EnterPlanMode";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            let (turn, services) = (&cx.turn, &cx.turn.services);
            let title = "Plan first, and change nothing until you have approved the plan?";
            let mut approval = Approval::new(ApprovalKind::Access, title);
            approval.offer("allow", "Allow: Enter plan mode");
            if services.mode() == Mode::Plan {
                return Err("Plan mode is already on.".to_owned());
            }
            match turn.cancel.run_until_cancelled(turn.ask(approval)).await {
                Some(Answer::Chose(_)) => services.set_mode(Mode::Plan)?,
                Some(Answer::Denied(Some(why))) => {
                    return Err(format!("The person declined: {why}"));
                }
                Some(Answer::Unattended) => {
                    return Err("No one is there to approve a plan. Go on without one.".to_owned());
                }
                _ => return Err("The person declined. Go on without a plan.".to_owned()),
            }
            Ok(Outcome::success("The person agreed.", "plan mode is on"))
        }))
    }
}

impl Tool for ExitPlanMode {
    const NAME: &str = "ExitPlanMode";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if cx.turn.services.mode() != Mode::Plan {
            return Err("Plan mode is not on, so there is nothing to leave.".to_owned());
        }
        let as_rule = |text: &String| match text.starts_with("Bash(") {
            true => text.clone(),
            false => format!("Bash({text})"),
        };
        let mut rules = Rules::allowing(self.allowed_commands.iter().map(as_rule).collect());
        rules.parse(&cx.turn.services)?;
        if cx.turn.services.settings().has_only_managed_rules {
            rules.allow.clear();
        }
        Ok(Action::run([], async move { present(&cx, rules).await }))
    }
}

async fn present(cx: &Context, rules: Rules) -> Result<Outcome, String> {
    let (services, session) = (&cx.turn.services, &cx.turn.session);
    let proposed = plan::read(services, session).await?;
    let answer = cx.turn.cancel.run_until_cancelled(decide(cx, &proposed, &rules)).await;
    let file = plan::read(services, session).await?;
    let label = services.workspace.label(&file.path);
    let (ok, mut content) = match answer {
        Some(Answer::Chose(choice)) => {
            rules.add_to(services, session)?;
            // The person may have chosen another mode meanwhile.
            if choice == "edits" || services.mode() == Mode::Plan {
                let earlier = lock(&services.modes).before_plan;
                let mode = if choice == "edits" { Mode::AcceptEdits } else { earlier };
                services.set_mode(mode).or_else(|_| services.set_mode(Mode::Default))?;
            }
            (true, "The person approved the plan. Carry it out.".to_owned())
        }
        Some(Answer::Unattended) => {
            return Err(format!(
                "No one is there to approve the plan. It stays in {label}. End by summing it up."
            ));
        }
        Some(Answer::Denied(Some(comment))) => {
            (false, format!("The person sent the plan back, and said: {comment}"))
        }
        _ => (false, "The person has not approved the plan. Plan mode is still on.".to_owned()),
    };
    let mut read = None;
    if !session.seen.knows_whole(&file) {
        content +=
            &format!("\nThe plan now reads, with their changes:\n{}", file.text().trim_end());
        read = Some((file.path.clone(), file.version.clone(), Page::of(file.text(), None)));
    }
    let summary = if ok { "approved" } else { "sent back" };
    Ok(Outcome { ok, read, ..Outcome::success(content, summary) })
}

async fn decide(cx: &Context, file: &File, rules: &Rules) -> Answer {
    let (turn, path) = (&cx.turn, file.path.to_string_lossy());
    let input = json!({"plan": file.text(), "planFilePath": path, "allowed_commands": rules.allow});
    let call = Call { tool: ExitPlanMode::NAME.to_owned(), input, effects: Vec::new() };
    let said =
        hooks::tool::fire(turn, HookEvent::PermissionRequest, &cx.call_id, &call, json!({})).await;
    match (said.block(), said.permission) {
        (Some(reason), _) => return Answer::Denied(Some(reason)),
        (_, Some((Verdict::Allow, _))) => return Answer::Chose("allow".to_owned()),
        _ => {}
    }
    let mut approval = Approval {
        plan: Some(printable(file.text())),
        places: vec![(file.path.clone(), 0)],
        ..Approval::new(ApprovalKind::Plan, "Carry out this plan?")
    };
    for rule in &rules.allow {
        approval.explain(&format!("Approving also allows {rule} in this conversation."));
    }
    let earlier = lock(&turn.services.modes).before_plan;
    approval.offer("allow", &format!("Allow: Approve the plan, and go on in {earlier}"));
    if earlier != Mode::AcceptEdits {
        approval.offer("edits", "Allow: Approve the plan, and go on in acceptEdits");
    }
    // What the person writes from now on, such as comments on its lines, is about the plan.
    let steered = turn.services.inbox.new_steering();
    turn.services.events.send(Event::Open { path: path.into(), focus: false });
    let mut ticket = turn.open(approval);
    tokio::select! {
        answer = ticket.answer() => answer,
        () = steered => Answer::Denied(None),
    }
}
