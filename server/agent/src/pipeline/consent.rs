//! Asks the person for what a call needs: permission, and before a command, saving.

use std::path::Path;

use tandem_policy::{Effect, Grant, Policy};
use tandem_text::line_of;

use crate::SaveBeforeCommands::{Always, Ask, Never};
use crate::turn::Turn;
use crate::workspace::{Proposal, Snapshot, Standing, Workspace};
use crate::{Answer, Approval, ApprovalKind, lock};

/// Times to try saving buffers that keep changing under the person's hands.
const SAVE_ATTEMPTS: usize = 20;

type Edit<'a> = Option<&'a Result<Box<Proposal>, String>>;

/// Returns notes for the call's result, or why the call must not run.
pub async fn obtain(
    turn: &Turn,
    effects: &[Effect],
    edit: Edit<'_>,
) -> Result<Vec<String>, String> {
    let policy = turn.services.policy(&turn.session);
    let mut asked: Vec<_> = effects.iter().filter(|e| !policy.allows(e)).cloned().collect();
    if let Some(Err(failure)) = edit {
        // It will write nothing, but its error may quote the file.
        asked.retain(|effect| matches!(effect, Effect::Read(_)));
        if asked.is_empty() {
            return Err(failure.clone());
        }
    }
    let command = effects.iter().find_map(|effect| match effect {
        Effect::Run(command) => Some(command),
        _ => None,
    });
    if let Some(effect) = asked.last() {
        let mut approval = describe(&turn.services.workspace, &policy, effect, edit);
        let unsaved = if command.is_some() { needing_consent(turn).await } else { Vec::new() };
        if unsaved.is_empty() || *lock(&turn.save_before_commands) != Ask {
            approval.offer("allow", "Allow");
        } else {
            offer_saving(turn, &mut approval, &unsaved, true);
        }
        approval.offer("always", &always_label(&policy.suggest(effect)));
        if choose(turn, approval).await? == "always" {
            turn.services.always_allow(&turn.session, &asked);
        }
    }
    match command {
        Some(command) => save_before(turn, command).await,
        None => Ok(Vec::new()),
    }
}

fn describe(workspace: &Workspace, policy: &Policy, effect: &Effect, edit: Edit<'_>) -> Approval {
    let name = |path: &Path| match policy.in_project(path) {
        true => workspace.label(path),
        false => format!("{}, outside the project", path.display()),
    };
    match (effect, edit) {
        (Effect::Run(command), _) => {
            Approval::new(ApprovalKind::Command, &format!("Run: {command}"))
        }
        (_, Some(Ok(proposal))) => {
            let (file, diff) = (&proposal.file, proposal.diff(workspace));
            let verb = if file.exists() { "Edit" } else { "Create" };
            let title = format!("{verb} {} ({})", name(&file.path), diff.summary);
            Approval {
                diff: Some(diff.text),
                path: Some(file.path.clone()),
                line: Some(line_of(file.text(), proposal.changes.span().start)),
                ..Approval::new(ApprovalKind::Edit, &title)
            }
        }
        (Effect::Read(path) | Effect::Write(path), _) => {
            Approval::new(ApprovalKind::Access, &format!("Read {}", name(path)))
        }
    }
}

fn always_label(grant: &Grant) -> String {
    let what = match grant {
        Grant::EditsInProject => return "Always allow edits in this project".to_owned(),
        Grant::Exactly(Effect::Run(_)) => "this command",
        Grant::Exactly(Effect::Write(_)) => "edits to this file",
        Grant::ReadUnder(_) | Grant::Exactly(Effect::Read(_)) => "reading this",
    };
    format!("Always allow {what} in this conversation")
}

/// Returns the id of the choice. A choice about saving holds for the turn.
async fn choose(turn: &Turn, approval: Approval) -> Result<String, String> {
    let choice = match turn.services.approvals.ask(approval).await {
        Answer::Chose(choice) => choice,
        Answer::Denied(Some(comment)) | Answer::Wrote(comment) => {
            return Err(format!("The person denied this call, and said: {comment}"));
        }
        Answer::Denied(None) => return Err("The person denied this call.".to_owned()),
        Answer::Unattended => {
            return Err(
                "Denied: this call needs approval, and no one is there to give it. Do what \
                you can without it, and say what is left."
                    .to_owned(),
            );
        }
    };
    match choice.as_str() {
        "save" => *lock(&turn.save_before_commands) = Always,
        "nosave" => *lock(&turn.save_before_commands) = Never,
        _ => {}
    }
    Ok(choice)
}

/// The unsaved buffers that the agent has worked with and may not, or cannot, save unasked.
async fn needing_consent(turn: &Turn) -> Vec<Snapshot> {
    let workspace = &turn.services.workspace;
    let needs = |(buffer, standing): (Snapshot, Standing)| match standing {
        Standing::Typed if turn.session.seen.has(&buffer.path) => Some(buffer),
        Standing::Edited if !workspace.can_save() => Some(buffer),
        _ => None,
    };
    workspace.unsaved().await.into_iter().filter_map(needs).collect()
}

fn offer_saving(turn: &Turn, approval: &mut Approval, unsaved: &[Snapshot], may_wait: bool) {
    let workspace = &turn.services.workspace;
    approval.explain(&format!("Unsaved: {}", names(workspace, unsaved)));
    if workspace.can_save() {
        approval.offer("save", "Allow: Save and run");
    } else if may_wait {
        approval.offer("save", "Allow: Run once I have saved");
    }
    approval.offer("nosave", "Allow: Run without saving");
}

/// Brings the disk as close to the buffers as the person allows, and says where it still differs.
async fn save_before(turn: &Turn, command: &str) -> Result<Vec<String>, String> {
    let workspace = &turn.services.workspace;
    let mut failure = String::new();
    for _ in 0..SAVE_ATTEMPTS {
        let mut to_save = needing_consent(turn).await;
        let setting = *lock(&turn.save_before_commands);
        if setting == Never {
            to_save.clear();
        } else if !to_save.is_empty() && (setting == Ask || !workspace.can_save()) {
            let title = format!("Save {} before running: {command}", names(workspace, &to_save));
            let mut approval = Approval::new(ApprovalKind::Save, &title);
            offer_saving(turn, &mut approval, &to_save, false);
            tokio::select! {
                choice = choose(turn, approval) => drop(choice?),
                () = workspace.buffers.until_unmodified(&to_save) => {}
            }
            continue;
        }
        let unsaved = workspace.unsaved().await;
        let own = unsaved.iter().filter(|(_, standing)| *standing == Standing::Edited);
        to_save.extend(own.filter(|_| workspace.can_save()).map(|(buffer, _)| buffer.clone()));
        match workspace.save(&to_save).await {
            Ok(()) => return Ok(differences(workspace, unsaved, &to_save)),
            Err(error) if error.buffer_moved => failure = error.message,
            Err(error) => return Err(format!("The command did not run. {}", error.message)),
        }
    }
    Err(format!("The command did not run: the buffers kept changing. {failure}"))
}

fn differences(
    workspace: &Workspace,
    unsaved: Vec<(Snapshot, Standing)>,
    saved: &[Snapshot],
) -> Vec<String> {
    let roots = workspace.roots();
    let differs = |buffer: &Snapshot| {
        !saved.iter().any(|saved| saved.id == buffer.id)
            && roots.iter().any(|root| buffer.path.starts_with(root))
    };
    let left: Vec<_> = unsaved.into_iter().map(|(buffer, _)| buffer).filter(differs).collect();
    let note = || {
        format!(
            "(Unsaved in the editor, so the command saw other text: {})",
            names(workspace, &left)
        )
    };
    Vec::from_iter((!left.is_empty()).then(note))
}

fn names(workspace: &Workspace, buffers: &[Snapshot]) -> String {
    buffers.iter().map(|buffer| workspace.label(&buffer.path)).collect::<Vec<_>>().join(", ")
}
