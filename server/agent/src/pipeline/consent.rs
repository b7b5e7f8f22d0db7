//! Asks the person for what a call needs: permission, and before a command, saving.

use std::path::Path;

use tandem_policy::{Effect, Grant};

use crate::SaveBeforeCommands::{Always, Ask, Never};
use crate::turn::Turn;
use crate::workspace::{Snapshot, Standing, Workspace};
use crate::{Answer, Approval, ApprovalKind, lock};

/// Times to try saving buffers that keep changing under the person's hands.
const SAVE_ATTEMPTS: usize = 20;

/// Returns notes for the call's result, or why the call must not run. Edits ask in their own way.
pub async fn obtain(turn: &Turn, effects: &[Effect]) -> Result<Vec<String>, String> {
    let policy = turn.services.policy(&turn.session);
    let asked: Vec<_> = effects.iter().filter(|effect| !policy.allows(effect)).cloned().collect();
    let command = effects.iter().find_map(|effect| match effect {
        Effect::Run(command) => Some(command),
        _ => None,
    });
    if let Some(effect) = asked.last() {
        let mut approval = match effect {
            Effect::Run(command) => {
                Approval::new(ApprovalKind::Command, &format!("Run: {command}"))
            }
            Effect::Read(path) | Effect::Write(path) => Approval::new(
                ApprovalKind::Access,
                &format!("Read {}", name(&turn.services.workspace, path)),
            ),
        };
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

pub fn name(workspace: &Workspace, path: &Path) -> String {
    match workspace.is_in_project(path) {
        true => workspace.label(path),
        false => format!("{}, outside the project", path.display()),
    }
}

/// The id of the choice, or what to tell the model if there was none.
pub fn chosen(answer: Answer) -> Result<String, String> {
    match answer {
        Answer::Chose(choice) => Ok(choice),
        Answer::Denied(Some(comment)) => {
            Err(format!("The person denied this call, and said: {comment}"))
        }
        Answer::Unattended => {
            Err("Denied: this call needs approval, and no one is there to give it. \
            Do what you can without it, and say what is left."
                .to_owned())
        }
        _ => Err("The person denied this call.".to_owned()),
    }
}

pub fn always_label(grant: &Grant) -> String {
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
    let choice = chosen(turn.services.approvals.ask(approval).await)?;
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
        _ if !turn.session.seen.has(&buffer.path) => None,
        Standing::Typed => Some(buffer),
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
    let differs = |buffer: &Snapshot| {
        !saved.iter().any(|saved| saved.id == buffer.id) && workspace.is_in_project(&buffer.path)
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
