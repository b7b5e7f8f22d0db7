//! Worktrees that git makes, in Tandem's data folder.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use super::{Maker, Worktree};
use crate::services::Services;

/// Git's own locks fail rather than wait.
static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn text(
    services: &Services,
    folder: &Path,
    arguments: &[&str],
) -> Result<String, String> {
    let output = services.ports.machine.git(folder, arguments).await?;
    Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
}

pub async fn head(services: &Services, folder: &Path) -> Result<String, String> {
    text(services, folder, &["rev-parse", "--verify", "HEAD"]).await
}

pub async fn create(services: &Services, name: &str) -> Result<Worktree, String> {
    let (root, workspace) = (services.workspace.root(), &services.workspace);
    let needs = |cause| {
        format!(
            "A worktree needs a git repository with a commit, or a WorktreeCreate hook. {cause}"
        )
    };
    let top = text(services, &root, &["rev-parse", "--show-toplevel"]).await.map_err(needs)?;
    let base = head(services, &root).await.map_err(needs)?;
    let unique = format!("{name}-{:06x}", RandomState::new().hash_one(name) >> 40);
    let path = services.ports.store.plans_folder().with_file_name("worktrees").join(&unique);
    let resolve = |path: &Path| workspace.resolve(path).map_err(|error| error.to_string());
    let (path, original, branch) =
        (resolve(&path)?, resolve(top.as_ref())?, format!("tandem/{unique}"));
    let _turn = ONE_AT_A_TIME.lock().await;
    text(
        services,
        &root,
        &["worktree", "add", "--quiet", "-b", &branch, &path.to_string_lossy(), &base],
    )
    .await?;
    Ok(Worktree {
        name: name.to_owned(),
        path,
        original,
        base: Some(base),
        maker: Maker::Git { branch },
        is_edited: false,
    })
}

/// From the top of the worktree, committed or not.
pub async fn changed_files(
    services: &Services,
    tree: &Worktree,
    base: &str,
) -> Result<BTreeSet<String>, String> {
    let tracked =
        text(services, &tree.path, &["diff", "--name-only", "--no-renames", "-z", base, "--"])
            .await?;
    let new =
        text(services, &tree.path, &["ls-files", "--others", "--exclude-standard", "-z"]).await?;
    Ok(tracked
        .split_terminator('\0')
        .chain(new.split_terminator('\0'))
        .map(str::to_owned)
        .collect())
}

pub async fn ignored(services: &Services, tree: &Worktree) -> Result<Vec<String>, String> {
    let arguments =
        ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
    Ok(text(services, &tree.path, &arguments)
        .await?
        .split_terminator('\0')
        .map(str::to_owned)
        .collect())
}

pub async fn remove_if_unchanged(
    services: &Services,
    tree: &Worktree,
    branch: &str,
) -> Result<bool, String> {
    let (base, branch) = (tree.base.as_deref().unwrap_or_default(), format!("refs/heads/{branch}"));
    let status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    let commits = text(services, &tree.path, &["rev-parse", "HEAD", &branch]).await?;
    if commits.lines().any(|commit| commit != base)
        || !text(services, &tree.path, &status).await?.is_empty()
        // They are taken for the output of builds, unless the edit tools have been at work.
        || (tree.is_edited && !ignored(services, tree).await?.is_empty())
    {
        return Ok(false);
    }
    let _turn = ONE_AT_A_TIME.lock().await;
    // Neither is forced, so git too refuses if there is work after all.
    text(services, &tree.original, &["worktree", "remove", &tree.path.to_string_lossy()]).await?;
    let _ = text(services, &tree.original, &["update-ref", "-d", &branch, base]).await;
    Ok(true)
}
