//! Worktrees that the person's hooks make, as for another version control system.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde_json::json;

use super::{Maker, Worktree, git};
use crate::hooks::HookEvent;
use crate::ports::Scope;
use crate::services::Services;
use crate::turn::Turn;

/// `None` if there is no such hook.
pub async fn create(turn: &Turn, name: &str) -> Result<Option<Worktree>, String> {
    let (services, firing) = (&turn.services, turn.firing(HookEvent::WorktreeCreate));
    let due = firing.matching().await;
    if due.is_empty() {
        return Ok(None);
    }
    let said = turn.cancel.run_until_cancelled(firing.run(due, || json!({"name": name}))).await;
    let said = said.ok_or("Cancelled by the person.")?;
    if let Some(reason) = said.block() {
        return Err(format!("Blocked by a hook: {reason}"));
    }
    let named = said.last_line.ok_or("The WorktreeCreate hook printed no folder.")?;
    let (original, path) = (services.workspace.root(), services.workspace.resolve(&named).ok());
    let path = path
        .filter(|path| services.ports.disk.stamp(path).is_some() && !original.starts_with(path));
    let path = path.ok_or_else(|| {
        format!("The WorktreeCreate hook printed {named}, which is no folder of its own.")
    })?;
    let is_checkout = services.ports.disk.stamp(&path.join(".git")).is_some();
    let base = git::head(services, &path).await.ok().filter(|_| is_checkout);
    let maker = Maker::Hook { stamp: stamp(services, &path).await? };
    Ok(Some(Worktree { name: name.to_owned(), path, original, base, maker, is_edited: false }))
}

pub async fn remove_if_unchanged(turn: &Turn, tree: &Worktree, first: u64) -> Result<bool, String> {
    let services = &turn.services;
    if stamp(services, &tree.path).await? != first {
        return Ok(false);
    }
    let fields = || json!({"worktree_path": tree.path.to_string_lossy()});
    turn.firing(HookEvent::WorktreeRemove).fire(fields).await;
    let is_gone = services.ports.disk.stamp(&tree.path).is_none();
    is_gone.then_some(true).ok_or_else(|| "no WorktreeRemove hook did that.".to_owned())
}

async fn stamp(services: &Services, folder: &Path) -> Result<u64, String> {
    let scope = Scope {
        root: folder.to_owned(),
        glob: None,
        overlay: Vec::new(),
        screen: Default::default(),
    };
    let files = services.ports.search.files(scope).await.map_err(|error| error.to_string())?;
    let mut hasher = DefaultHasher::new();
    // A folder's own stamp shows a new file that searches pass over.
    let folders = files.iter().filter_map(|file| file.parent()).chain([folder]);
    for path in files.iter().map(|file| file.as_path()).chain(folders) {
        (path, services.ports.disk.stamp(path)).hash(&mut hasher);
    }
    Ok(hasher.finish())
}
