//! Brings the disk up to the buffers before a command, asking where they hold the person's typing.

use super::{Failure, consent};
use crate::SaveBeforeCommands::{Always, Ask, Never};
use crate::services::Services;
use crate::turn::Turn;
use crate::workspace::{Snapshot, Standing, Workspace};
use crate::{Approval, ApprovalKind, lock};

/// Times to try saving buffers that keep changing under the person's hands.
const SAVE_ATTEMPTS: usize = 20;

/// Lets a command's own approval ask about saving too. False if there is nothing to ask.
pub(super) async fn offer_with_command(turn: &Turn, approval: &mut Approval) -> bool {
    let unsaved = needing_consent(turn).await;
    let asks = !unsaved.is_empty() && *lock(&turn.save_before_commands) == Ask;
    if asks {
        offer_saving(turn, approval, &unsaved, true);
    }
    asks
}

/// A choice about saving holds for the turn.
pub(super) fn note_choice(turn: &Turn, choice: &str) {
    match choice {
        "save" => *lock(&turn.save_before_commands) = Always,
        "nosave" => *lock(&turn.save_before_commands) = Never,
        _ => {}
    }
}

/// The unsaved buffers that the agent has worked with and may not, or cannot, save unasked.
async fn needing_consent(turn: &Turn) -> Vec<Snapshot> {
    let workspace = &turn.services.workspace;
    // No command reads the plan.
    let plan = lock(&turn.session.conversation).plan_file.clone();
    let needs = |(buffer, standing): (Snapshot, Standing)| match standing {
        _ if plan.as_ref() == Some(&buffer.path) => None,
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
pub(super) async fn save_before(turn: &Turn, command: &str) -> Result<Vec<String>, Failure> {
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
            let mut ticket = turn.open(approval);
            tokio::select! {
                answer = ticket.answer() => note_choice(turn, &consent::chosen(answer)?),
                () = workspace.buffers.until_unmodified(&to_save) => {}
            }
            continue;
        }
        let unsaved = workspace.unsaved().await;
        let own = unsaved.iter().filter(|(_, standing)| *standing == Standing::Edited);
        to_save.extend(own.filter(|_| workspace.can_save()).map(|(buffer, _)| buffer.clone()));
        match workspace.save(&to_save).await {
            Ok(()) => return Ok(differences(&turn.services, unsaved, &to_save)),
            Err(error) if error.buffer_moved => failure = error.message,
            Err(error) => return Err(format!("The command did not run. {}", error.message).into()),
        }
    }
    Err(format!("The command did not run: the buffers kept changing. {failure}").into())
}

fn differences(
    services: &Services,
    unsaved: Vec<(Snapshot, Standing)>,
    saved: &[Snapshot],
) -> Vec<String> {
    let differs = |buffer: &Snapshot| {
        !saved.iter().any(|saved| saved.id == buffer.id) && services.counts_as_project(&buffer.path)
    };
    let left: Vec<_> = unsaved.into_iter().map(|(buffer, _)| buffer).filter(differs).collect();
    let note = || {
        format!(
            "(Unsaved in the editor, so the command saw other text: {})",
            names(&services.workspace, &left)
        )
    };
    Vec::from_iter((!left.is_empty()).then(note))
}

fn names(workspace: &Workspace, buffers: &[Snapshot]) -> String {
    buffers.iter().map(|buffer| workspace.label(&buffer.path)).collect::<Vec<_>>().join(", ")
}
